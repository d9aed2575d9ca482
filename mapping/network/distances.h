// Shortest paths in a static network.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "mapping/network/network.h"

namespace systole {

/// A packet's node at each step. It repeats a node where the packet stays.
using Path = std::vector<Node>;

/// Breadth-first search, which costs only as much as it visits.
class Distances {
 public:
  explicit Distances(const Network& network);

  /// The distance of each node from `origin`, valid until the next call.
  const std::vector<int>& from(Node origin);

  /// The nodes that the last search reached, nearest first.
  const std::vector<Node>& visited() const { return visited_; }

  /// At each node it takes the link of least cost among those that lead closer, or the first of them.
  Path shortest_path(Node source, Node destination, const std::function<int(Node, Node)>& cost = {});

 private:
  void search(Node origin, std::optional<Node> goal);

  const Network& network_;
  std::vector<int> distance_;  ///< -1 where the search didn't reach.
  std::vector<Node> visited_;
};

}  // namespace systole
