// Finds the spans of cycles in which the PEs' counters needn't be looked at, because no guard changes.
#pragma once

#include "backend/simulator/floorplan.h"

namespace systole::simulator {

/// Watches the sites first..last-1. A span is *quiet* if each guard keeps its value in each of their PEs, and every
/// port that works there moves through memory at its constant slope.
class Lookahead {
 public:
  Lookahead(const Floorplan& plan, int64_t first, int64_t last);

  int64_t first() const { return first_; }
  int64_t last() const { return last_; }

  /// Whether the comparisons have to be made in this cycle; if not, the last ones made still give every guard's value.
  /// It is asked for each cycle in turn.
  bool is_due(int64_t cycle) {
    if (cycle < quiet_until_) return false;
    if (cycle >= next_look_) look_ahead(cycle);
    return true;
  }

 private:
  void look_ahead(int64_t cycle);
  bool is_quiet(Interval cycles) const;

  const Floorplan& plan_;
  int64_t first_;
  int64_t last_;
  Bounds positions_;
  int64_t shortest_span_;  ///< That saves more than it costs to find.
  int64_t quiet_until_ = 0;
  int64_t next_look_ = 0;
};

}  // namespace systole::simulator
