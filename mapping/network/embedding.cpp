#include "mapping/network/embedding.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "runtime/error.h"
#include "runtime/limits.h"

namespace systole {
namespace {

/// The routes over each wire.
class Loads {
 public:
  int of(Node from, Node to) const {
    const auto found = loads_.find(wire_between(from, to));
    return found == loads_.end() ? 0 : found->second;
  }

  void add(const Path& route, int count) {
    for (size_t hop = 1; hop < route.size(); ++hop) loads_[wire_between(route[hop - 1], route[hop])] += count;
  }

  int heaviest() const {
    int most = 0;
    for (const auto& [wire, load] : loads_) most = std::max(most, load);
    return most;
  }

 private:
  std::unordered_map<int64_t, int> loads_;
};

class Chooser {
 public:
  Chooser(const PeGraph& graph, const Network& network) : graph_(graph), distances_(network) {}

  /// Tries the placement with the network's own routes, which keep a regular pattern regular, and then with each route
  /// in turn moved to the idlest links.
  void consider(const Placement& placement) {
    Embedding embedding{.placement = placement};
    Loads loads;
    int64_t hops = 0;
    for (const auto& [from, to] : graph_.channels) {
      const Path& route = embedding.routes.emplace_back(distances_.shortest_path(placement[from], placement[to]));
      embedding.dilation = std::max(embedding.dilation, static_cast<int>(route.size()) - 1);
      if (best_ && embedding.dilation > best_->slowdown()) return;
      require_few_hops(hops += std::ssize(route));
      loads.add(route, 1);
    }
    keep_if_better(embedding, loads);
    if (best_->slowdown() <= embedding.dilation && best_->congestion <= 1) return;
    for (Path& route : embedding.routes) {
      loads.add(route, -1);
      route = distances_.shortest_path(route.front(), route.back(), std::bind_front(&Loads::of, &loads));
      loads.add(route, 1);
    }
    keep_if_better(embedding, loads);
  }

  bool is_perfect() const { return best_ && best_->slowdown() == 1; }
  const Embedding& best() const { return *best_; }

 private:
  void keep_if_better(Embedding& embedding, const Loads& loads) {
    embedding.congestion = loads.heaviest();
    if (best_ && embedding.congestion > best_->slowdown()) return;
    embedding.timetable = send_packets(embedding.routes);
    const auto cost = [](const Embedding& one) { return std::tuple(one.slowdown(), one.dilation, one.congestion); };
    if (!best_ || cost(embedding) < cost(*best_)) best_ = embedding;
  }

  const PeGraph& graph_;
  Distances distances_;
  std::optional<Embedding> best_;
};

}  // namespace

Embedding embed(const PeGraph& graph, const Network& network) {
  ensure(std::ssize(graph.pes) <= network.nodes(), "an array is folded to fit its network");
  Chooser chooser(graph, network);
  for (const Placement& placement : regular_placements(graph, network))
    if (!chooser.is_perfect()) chooser.consider(placement);
  if (!chooser.is_perfect() && network.nodes() <= limits::annealed_nodes)
    chooser.consider(annealed(graph, network, chooser.best().placement));
  return chooser.best();
}

}  // namespace systole
