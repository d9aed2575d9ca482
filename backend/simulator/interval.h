// Bounds on an array's coordinates, and on affine values of them, over a block of PEs and a span of cycles.
#pragma once

#include "mapping/array.h"

namespace systole::simulator {

/// low..high, ends included.
struct Interval {
  int64_t low = 0;
  int64_t high = 0;

  bool is_point() const { return low == high; }
};

/// An interval for each axis, or for each coordinate.
using Bounds = std::vector<Interval>;

/// Holds every value taken within the bounds. Throws std::overflow_error if an end is beyond 64 bits.
Interval range_of(const Affine& value, const Bounds& bounds);

/// The whole box of an array's axes.
Bounds box_of(const Array& array);

/// What the odometers of some PEs show during some cycles.
struct Readings {
  Bounds coordinates;
  bool innermost_wraps = false;  ///< The counter that advances every cycle may start again from its first value.
};

Readings readings_of(const Array& array, const Bounds& positions, Interval cycles, int64_t lead);

/// The coordinate of the counter that advances every cycle.
IndexId innermost_counter(const Array& array);

}  // namespace systole::simulator
