// The bisection width: the fewest links between two halves of a network.
#pragma once

#include <cstdint>

#include "mapping/network/network.h"

namespace systole {

struct Bisection {
  int64_t links = 0;     ///< Counted across two actual halves, whose sizes differ by at most one.
  bool is_exact = true;  ///< Otherwise `links` is only an upper bound.
};

/// The best of the cuts that suit the kind of network. It is exact where such a cut is known to be the best, or where
/// the search below could finish.
Bisection bisect(const Network& network);

/// Branch and bound over all halves, for a cut of fewer links than `known`. It gives up on a large network.
Bisection search_for_bisection(const Network& network, int64_t known);

}  // namespace systole
