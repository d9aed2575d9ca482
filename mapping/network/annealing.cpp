// The search for a placement where no construction gives every channel a link of its own.
#include <algorithm>
#include <cmath>
#include <random>

#include "mapping/network/distances.h"
#include "mapping/network/placement.h"
#include "runtime/interrupt.h"
#include "runtime/limits.h"

namespace systole {
namespace {

constexpr int temperatures = 50;
constexpr int64_t moves_for_each_pe = 4000;

class Annealer {
 public:
  Annealer(const PeGraph& graph, const Network& network, Placement start)
      : network_(network), partners_(graph.pes.size()), placement_(std::move(start)), tenant_(network.nodes(), -1) {
    for (const auto& [from, to] : graph.channels) {
      partners_[from].push_back(to);
      partners_[to].push_back(from);
    }
    for (int pe = 0; pe < std::ssize(placement_); ++pe) tenant_[placement_[pe]] = pe;
    Distances distances(network);
    for (Node node = 0; node < network.nodes(); ++node) {
      const std::vector<int>& row = distances.from(node);
      distance_.insert(distance_.end(), row.begin(), row.end());
    }
  }

  Placement run() {
    const int64_t pes = std::ssize(placement_);
    const int64_t moves = std::min(moves_for_each_pe * pes, limits::annealing_moves) / temperatures;
    int64_t cost = 0;
    for (int pe = 0; pe < pes; ++pe) cost += cost_at(pe);
    cost /= 2;
    const double hottest = 2.0 * static_cast<double>(cost) / static_cast<double>(pes);
    std::pair best(cost, placement_);
    for (int round = 0; round < temperatures; ++round) {
      check_interrupt();
      const double temperature = hottest * std::pow(0.92, round);
      for (int64_t move = 0; move < moves; ++move) cost += try_move(temperature);
      if (cost < best.first) best = {cost, placement_};
    }
    return best.second;
  }

 private:
  /// Squares, since the longest channel sets the pace.
  int64_t cost_at(int pe) const {
    if (pe < 0) return 0;
    int64_t cost = 0;
    for (const int partner : partners_[pe]) {
      const int64_t length = distance_[static_cast<size_t>(placement_[pe]) * network_.nodes() + placement_[partner]];
      cost += length * length;
    }
    return cost;
  }

  int any_of(const std::vector<int>& items) { return items[random_() % items.size()]; }

  void exchange(Node a, Node b) {
    std::swap(tenant_[a], tenant_[b]);
    for (const Node node : {a, b})
      if (tenant_[node] >= 0) placement_[tenant_[node]] = node;
  }

  /// Moves a PE to a node near one of its partners, in exchange for what is there. Returns the change in cost.
  int64_t try_move(double temperature) {
    const auto pe = static_cast<int>(random_() % placement_.size());
    if (partners_[pe].empty()) return 0;
    const Node home = placement_[pe];
    Node target = placement_[any_of(partners_[pe])];
    for (auto hops = random_() % 3; hops > 0; --hops) target = any_of(network_.neighbours[target]);
    const int other = tenant_[target];
    const int64_t before = cost_at(pe) + cost_at(other);
    exchange(home, target);
    const int64_t change = cost_at(pe) + cost_at(other) - before;
    if (change <= 0 ||
        static_cast<double>(random_()) < std::mt19937::max() * std::exp(-static_cast<double>(change) / temperature))
      return change;
    exchange(home, target);
    return 0;
  }

  const Network& network_;
  std::vector<std::vector<int>> partners_;
  std::vector<uint16_t> distance_;
  Placement placement_;
  std::vector<int> tenant_;  ///< The PE on each node, or -1.
  std::mt19937 random_{1};
};

}  // namespace

Placement annealed(const PeGraph& graph, const Network& network, Placement start) {
  return Annealer(graph, network, std::move(start)).run();
}

}  // namespace systole
