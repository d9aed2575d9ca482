// Ways to give each PE of an array a node of its own.
#pragma once

#include <vector>

#include "mapping/network/network.h"

namespace systole {

/// An array as a network sees it.
struct PeGraph {
  struct Position {
    int row = 0;
    int column = 0;
    auto operator<=>(const Position&) const = default;
  };
  /// All that one PE sends to one neighbour in a cycle.
  struct Channel {
    int from = 0;
    int to = 0;
    auto operator<=>(const Channel&) const = default;
  };

  std::vector<Position> pes;  ///< From (0, 0). A linear array is one row.
  std::vector<Channel> channels;

  auto operator<=>(const PeGraph&) const = default;
};

/// The node of each PE.
using Placement = std::vector<Node>;

/// The textbook constructions that fit: the grid itself, Gray codes, folds and snakes. There is always at least one.
/// The network must have a node for each PE.
std::vector<Placement> regular_placements(const PeGraph& graph, const Network& network);

/// Simulated annealing from `start`, towards short channels. It gives the same result every time.
Placement annealed(const PeGraph& graph, const Network& network, Placement start);

}  // namespace systole
