#include "mapping/network/distances.h"

#include "runtime/interrupt.h"

namespace systole {

Distances::Distances(const Network& network) : network_(network), distance_(network.nodes(), -1) {}

void Distances::search(Node origin, std::optional<Node> goal) {
  check_interrupt();
  for (const Node node : visited_) distance_[node] = -1;
  visited_ = {origin};
  distance_[origin] = 0;
  for (size_t next = 0; next < visited_.size() && visited_.size() < distance_.size(); ++next) {
    if (goal && distance_[*goal] >= 0) return;
    const Node node = visited_[next];
    for (const Node neighbour : network_.neighbours[node]) {
      if (distance_[neighbour] >= 0) continue;
      distance_[neighbour] = distance_[node] + 1;
      visited_.push_back(neighbour);
    }
  }
}

const std::vector<int>& Distances::from(Node origin) {
  search(origin, std::nullopt);
  return distance_;
}

Path Distances::shortest_path(Node source, Node destination, const std::function<int(Node, Node)>& cost) {
  if (source == destination) return {source};
  if (network_.joins(source, destination)) return {source, destination};
  search(destination, source);
  Path path{source};
  for (Node node = source; distance_[node] > 1; node = path.back()) {
    std::optional<Node> best;
    for (const Node neighbour : network_.neighbours[node])
      if (distance_[neighbour] == distance_[node] - 1 && (!best || (cost && cost(node, neighbour) < cost(node, *best))))
        best = neighbour;
    path.push_back(*best);
  }
  path.push_back(destination);
  return path;
}

}  // namespace systole
