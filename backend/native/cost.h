// The one cost model. A shape says how it would run a group's points, and the model turns that into cycles.
#pragma once

#include <limits>

#include "backend/lowering/target.h"
#include "backend/native/plan.h"

namespace systole::native {

/// Independent vectors that keep two pipelines of four cycles' latency busy.
constexpr int vectors_in_flight = 8;

/// How a kernel runs the points of the equations that have the most of them, at some sizes.
struct Execution {
  double lanes = 1;  ///< The points that one instruction works on. Idle lanes don't count.
  /// Where a point waits for the one before it, how many such chains of vectors run at once.
  double chains = std::numeric_limits<double>::infinity();
  double in_memory = 1;       ///< The share of a point's reads and writes that registers don't serve.
  double scattered = 0;       ///< The values that a point moves between memory and a lane on their own.
  double streamed_bytes = 0;  ///< That a point moves to or from beyond the core's own caches.
  double overhead = 0;        ///< A point's share of the cycles that it takes to start loops and calls.
};

/// The share of accesses that a register tile leaves to memory.
constexpr double tile_accesses = 0.25;

class CostModel {
 public:
  CostModel(const System& system, const Group& group, const Target& target);

  /// Roughly the cycles that a point takes.
  double cycles(const Execution& execution) const;

  /// The lanes of the widest type that the equations compute.
  int lanes() const { return lanes_; }
  /// That a point moves if each step of a recurrence sweeps all its variables from end to end.
  double streamed_bytes() const { return streamed_bytes_; }
  /// Across the narrowest band that holds the points, if there is one.
  double band_width(const Sizes& sizes) const;
  /// The equations that have the most large indices, and of those the most indices.
  const std::vector<size_t>& deepest() const { return deepest_; }

 private:
  std::vector<size_t> deepest_;
  std::vector<Affine> band_widths_;
  int lanes_;
  double streamed_bytes_ = 0;
  double operations_ = 0;
  double accesses_ = 0;
  double latency_ = 0;  ///< From a read of the group's own values to the result.
};

/// The cycles of a processor's time that the expression's operations take, for one value or one vector.
double operation_cycles(const Expr& expr);

/// An extent at some sizes, and at least 1.
double extent_at(const Piecewise& extent, const Sizes& sizes);

}  // namespace systole::native
