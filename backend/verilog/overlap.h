// Lets a problem begin while the one before it is still in the array.
//
// The Step starts again after each *period*, whether or not a problem follows. With an open size the period follows
// that size, and is so long that a problem is over by the end of the next period.
#pragma once

#include "backend/verilog/storage.h"

namespace systole::verilog {

struct Chip;

struct Overlap {
  std::optional<ParamId> param;  ///< The open size, if there is one.
  int64_t stride = 1;            ///< The cycles of a step.
  Affine steps;                  ///< Of a period,
  int64_t fewest = 2;            ///< unless these are more.
  int64_t shortest = 0;          ///< A problem of a smaller size waits until the array is empty.
  Affine last_cycle;             ///< Of a problem.
  /// The cycles in which the PEs' alarms are those of a problem, once each has been delayed to the latest PE's time.
  Range alarms;

  Net period(const Nets& sizes) const { return stride * max(Coordinates{{}, sizes}.number(steps), fewest); }
};

/// If the chip's one array makes one pass and keeps nothing in memory: gives its Step the range of the longest period.
/// The geometry stays true.
std::optional<Overlap> overlap_problems(Chip& chip);

}  // namespace systole::verilog
