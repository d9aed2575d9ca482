// One array as a drawing: its PEs, its links, and the data that stands at its edges.
#pragma once

#include "backend/picture/canvas/svg.h"
#include "backend/picture/layout.h"

namespace systole::picture {

/// The colour of a variable in every picture of the design.
Colour colour_of(const Design& design, std::string_view variable);

/// An array with empty PEs and no data, for a script to draw on.
///
/// With P a PE's place in `list_pes`, that PE is the group with the id `sS-pe-P` and the class `pe`, where S is the
/// stage; its first shape is its outline. Link L into it, if it ever carries a value there, is `sS-link-L-P`, of the
/// class `link`.
struct BareArray {
  Layout layout;
  Svg svg;
};

/// Each PE has room for a box of the size `content`. Throws an Error with a hint past limits::drawn_pes.
BareArray draw_bare_array(const Design& design, size_t stage, Point content);

}  // namespace systole::picture
