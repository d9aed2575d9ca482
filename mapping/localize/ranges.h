// The values that a prepared system's integers take, which become the widths of wires.
#pragma once

#include "mapping/localize/program.h"

namespace systole::mapping {

/// Of the variables of the system that the program was made from, and of the accumulators of its reductions.
std::vector<ValueRange> ranges_of(const PreparedSystem& program, const System& system,
                                  const std::optional<Sizes>& sizes);

}  // namespace systole::mapping
