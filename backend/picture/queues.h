// Where the elements of streams stand outside the array: the skew, as a picture.
#pragma once

#include "backend/picture/canvas/svg.h"
#include "backend/picture/edge_data.h"
#include "backend/picture/layout.h"

namespace systole::picture {

/// The elements of one stream that pass through one PE. Inputs are shown as they stand before the first cycle, and
/// outputs as they stand after the last.
struct Queue {
  struct Place {
    Point centre;
    Token token;
  };

  const Stream* stream = nullptr;
  size_t pe = 0;
  Segment door;               ///< The arrow into the PE or out of it.
  std::vector<Place> places;  ///< The nearest first. An ellipsis stands for elements that are left out.
  std::vector<Point> gaps;    ///< A point for each cycle with no element, if there is room.
};

constexpr Font element_font{.size = 18, .face = Font::Face::Maths};

/// The width that PEs need so that their queues fit side by side.
double width_for_queues(const Array& array, const std::vector<Stream>& streams);

/// No two labels overlap.
std::vector<Queue> place_queues(const Survey& survey, const Layout& layout, const std::vector<Stream>& streams);

}  // namespace systole::picture
