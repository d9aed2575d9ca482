// A tiling in the words of `--explain`.
#pragma once

#include "backend/native/stationary/tiling.h"

namespace systole::native::stationary {

/// The register tile, the operands and the blocks, a line each.
std::vector<std::string> describe(const System& system, const Tiling& tiling);

/// `i and j`, leaving out the indices that have no name.
std::string list_names(const std::map<IndexId, std::string>& names, const std::vector<IndexId>& indices);

}  // namespace systole::native::stationary
