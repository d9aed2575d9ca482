// Which groups are better run as one kernel.
#pragma once

#include "ir/analysis/dependences.h"

namespace systole::native {

Group united(const Group& a, const Group& b);

enum class Fusion {
  InStep,  ///< All that the two read is a few steps back. Together they pass values on in registers.
  Sweeps,  ///< It may also be a few steps ahead, if other subscripts number independent lines.
};

/// Adds edges to the variables' graph that join each recurrence with the readers that keep to its lines: all that the
/// two read of each other and of themselves is at the same point, or near it along one subscript. Groups aren't joined
/// if a third has to run between them.
Digraph fuse(const System& system, Digraph needs, Fusion fusion);

/// That subscript, for a group of that kind with independent lines.
std::optional<size_t> swept_subscript(const System& system, const Group& group);
/// Whether such a group sweeps both ways.
bool turns_round(const System& system, const Group& group);

}  // namespace systole::native
