// The statements of a tiled group that register tiles can run.
#pragma once

#include "backend/native/stationary/tiling.h"
#include "backend/native/tiled/placement.h"

namespace systole::native::tiled {

/// Statements that run as one register tile in a box that they fill and have to themselves. The first updates a value
/// in place, which stays in a register. Any others pass theirs from row to row, as a rotation does.
struct Update {
  std::vector<size_t> statements;
  stationary::Tiling tiling;
};

std::vector<Update> find_updates(const Request& request, const Placement& placement,
                                 const stationary::Layouts& layouts);

}  // namespace systole::native::tiled
