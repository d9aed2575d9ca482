// What the tiled shape decides once its statements are placed: where values are held, and how a box is run.
#pragma once

#include "backend/native/tiled/updates.h"

namespace systole::native::tiled {

struct Schedule {
  Placement placement;  ///< Its dependences include those that come from using a place in memory again.
  Layouts layouts;
  std::vector<VariableId> in_working_arrays;
  /// The working arrays that have no memory of their own, and the arrays whose places they use.
  std::map<VariableId, VariableId> guests;

  /// A small box is run by loops over the shared coordinates. In them each statement in turn has its own loops over
  /// the other coordinates, the lane coordinate innermost.
  std::vector<IndexId> shared_loops;
  std::vector<IndexId> own_loops;
  std::vector<size_t> order;
  std::vector<int> lanes;          ///< By statement.
  std::vector<bool> crosses_rows;  ///< By statement: whether some of its lanes lie apart in memory.
  /// For each statement that only copies what another has just written, that other, which stores to both places.
  std::map<size_t, size_t> copies;

  std::vector<Update> updates;
  /// For each coordinate, the pairs of points that a dependence joins and that differ along it, or a few more.
  std::map<IndexId, Guard> carried;
  /// The same for each dependence between statements that no one update holds, along any coordinate or none.
  std::vector<Ordering> crossings;
  std::vector<bool> is_flat;  ///< By statement: whether it lies on a face of the space.
  Guard box;                  ///< Round every statement.
  Guard main_box;             ///< Round the first.
};

std::variant<Schedule, Refusal> schedule(const Request& request, Placement placement);

}  // namespace systole::native::tiled
