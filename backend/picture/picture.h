// A Design as a picture. docs/pictures.md says how to read one.
#pragma once

#include "backend/picture/text_grid.h"

namespace systole {

struct PictureOptions {
  enum class Format { Text, Dot, Svg, Html };
  enum class View {
    Array,  ///< The PEs and links, the data at the edges, and the inside of each kind of PE.
    Graph,  ///< The dependence graph, with its time hyperplanes.
  };

  Format format = Format::Svg;
  View view = View::Array;
  picture::Terminal terminal;  ///< For text.
  std::string summary;         ///< Text that a web page shows below the pictures.
};

/// Draws every stage. Past limits::drawn_pes or limits::drawn_points it throws an Error with a hint, except that the
/// array as text, which goes with a summary of any size, then gives one line that says so.
std::string draw(const Design& design, const PictureOptions& options);

}  // namespace systole
