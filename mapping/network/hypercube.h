// The ways to route a permutation on a hypercube. The last three are Zhiyong Liu's, and no packet waits in them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mapping/network/bit_matrix.h"
#include "mapping/network/distances.h"

namespace systole {

/// The path that each source means to take.
struct RoutePlan {
  std::vector<Path> paths;
  std::string choices;  ///< What the algorithm worked out for this permutation, in words; may be empty.
};

/// A step for each dimension in turn, which a packet crosses if its source and destination differ there.
RoutePlan plan_in_dimension_order(const Permutation& permutation, bool descending);

/// For a BPC permutation. At most 2n−1 steps, with one packet a node throughout.
RoutePlan plan_two_stage(const Permutation& permutation, const BitMatrix& matrix);

/// For an LC permutation. At most n steps, with one packet a node throughout.
RoutePlan plan_with_detours(const Permutation& permutation, const BitMatrix& matrix);
/// For each dimension, the one that a packet crosses instead if it needn't cross that.
std::vector<std::optional<int>> detours_for(BitMatrix matrix);

/// For an LC permutation. At most n steps, on shortest paths that share no link, as wormhole routing needs.
RoutePlan plan_in_sequence(const Permutation& permutation, const BitMatrix& matrix);
/// The dimensions in the order in which they are crossed.
std::vector<int> sequence_for(const BitMatrix& matrix);

}  // namespace systole
