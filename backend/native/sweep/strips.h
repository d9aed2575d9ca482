// The loops of a sweep. A strip of a few rows takes all its passes while it is in the cache.
//
//   for each chunk of strips                     a task, with its own partial results of the columns and totals
//     for each strip, and each of its passes
//       for each inner index and block of columns
//         the columns that all rows and members share    several rows and vectors at once, unmasked
//         for each row and member: its other columns
//       each row's lanes are folded into its result
//   the partial results are combined, in order
#pragma once

#include "backend/native/sweep/members.h"

namespace systole::native::sweep {

struct Strips {
  Sweep sweep;
  std::map<IndexId, Axis> axes;  ///< Round all the members.
  int lanes = 1;
  int rows = 1;
  std::vector<int> vectors;  ///< Of each row, by pass.
  int64_t step_cycles = 1;   ///< Roughly what all members cost for one vector.
  Piecewise most_chunks;     ///< Where there are partial results.
  bool is_small = false;     ///< It is one chunk, on one thread.

  /// The partial results of each member that has them, in the members' order.
  std::vector<Scratch> scratch() const;
};

Strips choose_strips(const System& system, const Target& target, Sweep sweep);

void emit_strips(const Context& context, const Strips& strips);

}  // namespace systole::native::sweep
