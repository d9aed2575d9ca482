// Permutations of a network's nodes, by name or as a list.
#pragma once

#include <string>
#include <vector>

#include "mapping/network/network.h"
#include "runtime/error.h"

namespace systole {

/// The destination of each source.
using Permutation = std::vector<Node>;

/// Reads a name such as `shift:3` or `bit-reversal`, a list such as `[3,0,1,2]`, or the data file that holds a list.
/// Throws an Error unless that is a permutation of so many nodes.
Permutation parse_permutation(const std::string& text, int nodes, std::vector<Diagnostic>& warnings);

/// The names as a user writes them: `shift:K`, `shuffle`.
std::vector<std::string> permutation_names();

}  // namespace systole
