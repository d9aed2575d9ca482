// The statements of a tiled group that register tiles can run.
#pragma once

#include "backend/native/stationary/tiling.h"
#include "backend/native/tiled/placement.h"

namespace systole::native::tiled {

/// Statements that run as one register tile in a box that they fill, or that only their slant crosses. The first
/// updates a value in place, which stays in a register. Any others pass theirs from row to row, as a rotation does.
struct Update {
  std::vector<size_t> statements;
  stationary::Tiling tiling;
  std::optional<stationary::Tiling> of_few_rows;  ///< For a box in which packing wouldn't pay.
  /// The first statement's domain is both: at most one edge that is the same at all steps, and the other bounds.
  Guard slant;
  Guard bounds;
};

/// The points of a statement whose successors along each coordinate are its points too.
Guard inside_of(const Placement& placement, size_t statement);

std::vector<Update> find_updates(const Request& request, const Placement& placement, const Layouts& layouts);

}  // namespace systole::native::tiled
