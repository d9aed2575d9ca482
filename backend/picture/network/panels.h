// A page of drawings of one size, each under a caption.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/picture/canvas/svg.h"

namespace systole::picture {

struct Panel {
  std::string caption;  ///< May be empty.
  Svg drawing;
};

/// The whole SVG file: the title, the panels in rows, and any footnote.
std::string page_of(const std::string& title, const std::vector<Panel>& panels, std::string_view footnote = {});

/// Throws an Error if a picture of the network would have too many nodes, links and switches.
void require_drawable(const std::string& network, int64_t shapes);

}  // namespace systole::picture
