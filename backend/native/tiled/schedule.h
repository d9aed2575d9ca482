// What the tiled shape decides once its statements are placed: where values are held, and how a box is run.
#pragma once

#include "backend/native/tiled/updates.h"

namespace systole::native::tiled {

struct Schedule {
  Placement placement;  ///< Its dependences include those that come from using a place in memory again.
  stationary::Layouts layouts;
  std::vector<VariableId> in_working_arrays;

  /// A small box is run by loops over the shared coordinates. In them each statement in turn has its own loops over
  /// the other coordinates, the lane coordinate innermost.
  std::vector<IndexId> shared_loops;
  std::vector<IndexId> own_loops;
  std::vector<size_t> order;
  std::vector<int> lanes;  ///< By statement.

  std::vector<Update> updates;
  /// For each coordinate, the pairs of points that a dependence joins and that differ along it, or a few more.
  std::map<IndexId, Guard> carried;
  Guard box;       ///< Round every statement.
  Guard main_box;  ///< Round the first.
};

std::variant<Schedule, Refusal> schedule(const Request& request, Placement placement);

}  // namespace systole::native::tiled
