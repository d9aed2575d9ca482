// Routes a permutation on a static network, step by step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mapping/network/distances.h"
#include "mapping/network/permutation.h"

namespace systole {

struct Routing {
  std::string algorithm;
  std::string choices;            ///< As in RoutePlan.
  std::string permutation_class;  ///< On a hypercube, `BPC` or `LC` if it is one.
  int steps = 0;
  int64_t waits = 0;        ///< Only those that a busy link caused.
  std::vector<Path> paths;  ///< For each source, its node at step 0, 1, ... `steps`.
};

/// `shortest` on any network; on a hypercube also `descending`, `ascending`, `two-stage`, `detour` and `sequence`.
std::vector<std::string> routing_algorithms();

/// With no algorithm given, takes the best that applies: one without waits, and then the fewest steps.
/// Throws an Error if the algorithm isn't for this network, or the permutation is outside its class.
Routing route(const Network& network, const Permutation& permutation, const std::optional<std::string>& algorithm = {});

}  // namespace systole
