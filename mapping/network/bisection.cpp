#include "mapping/network/bisection.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "mapping/network/distances.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using Kind = Network::Kind;

/// Orders the nodes; a cut separates the lower half from the upper.
using Height = std::function<double(Node)>;

int64_t links_across(const Network& network, const Height& height) {
  std::vector<std::pair<double, Node>> order;
  order.reserve(network.nodes());
  for (Node node = 0; node < network.nodes(); ++node) order.emplace_back(height(node), node);
  std::ranges::sort(order);
  std::vector<bool> is_upper(order.size());
  for (size_t at = order.size() / 2; at < order.size(); ++at) is_upper[order[at].second] = true;
  int64_t links = 0;
  for (size_t at = 0; at < order.size() / 2; ++at)
    for (const Node neighbour : network.neighbours[order[at].second]) links += is_upper[neighbour];
  return links;
}

/// The imaginary part of Σ bitⱼ·ωʲ, for an n-th root of unity ω. A shuffle turns that sum about the origin and an
/// exchange moves it sideways, so few links cross the real axis.
double height_in_complex_plane(Node node, int bits) {
  double height = 0;
  for (int bit = 0; bit < bits; ++bit) height += (node >> bit & 1) * std::sin(2 * std::numbers::pi * bit / bits);
  return std::round(height * 1e6);
}

std::vector<Height> heights_for(const Network& network) {
  const int rows = network.rows;
  const int columns = network.columns;
  if (network.kind == Kind::Tree) return {[](Node node) { return (node + 1.5) / std::bit_floor(node + 1U); }};
  if (network.kind == Kind::Star) return {[](Node node) { return -node; }};
  if (network.kind == Kind::Pm2i) return {[](Node node) { return node % 2; }};
  if (network.kind == Kind::Shuffle)
    return {[=](Node node) { return height_in_complex_plane(node, address_bits(columns)); }};
  // With an odd side the cut has a jog, which on a hexagonal grid is cheaper one way round than the other.
  return {[](Node node) { return node; }, [=](Node node) { return node - 2 * (node % columns); },
          [=](Node node) { return node % columns; },
          [=](Node node) { return node % columns * rows - (node - node % columns) / static_cast<double>(columns); }};
}

bool has_known_best_cut(const Network& network) {
  return network.kind != Kind::Hex && network.kind != Kind::Illiac && network.kind != Kind::Pm2i &&
         network.kind != Kind::Shuffle;
}

class Search {
 public:
  Search(const Network& network, int64_t known) : nodes_(network.nodes()), best_(known) {
    // Renumbered breadth first, so that links are cut, and the bound bites, early.
    Distances distances(network);
    distances.from(0);
    const std::vector<Node>& order = distances.visited();
    for (const Node node : order) {
      uint64_t mask = 0;
      for (int other = 0; other < nodes_; ++other) mask |= uint64_t{network.joins(node, order[other])} << other;
      neighbours_.push_back(mask);
    }
  }

  Bisection run() {
    extend(1, 1, 0, 0);
    return {best_, steps_ <= limits::bisection_steps};
  }

 private:
  /// The nodes before `next` are in the sets `left` and `right`, with `cut` links between them.
  void extend(int next, uint64_t left, uint64_t right, int cut) {
    if (std::max(std::popcount(left), std::popcount(right)) > (nodes_ + 1) / 2) return;
    if (++steps_ > limits::bisection_steps) return;
    int bound = cut;
    for (int node = next; node < nodes_ && bound < best_; ++node)
      bound += std::min(std::popcount(neighbours_[node] & left), std::popcount(neighbours_[node] & right));
    if (bound >= best_) return;
    if (next == nodes_) {
      best_ = cut;
      return;
    }
    const uint64_t bit = uint64_t{1} << next;
    extend(next + 1, left | bit, right, cut + std::popcount(neighbours_[next] & right));
    extend(next + 1, left, right | bit, cut + std::popcount(neighbours_[next] & left));
  }

  int nodes_;
  std::vector<uint64_t> neighbours_;
  int64_t best_;
  int64_t steps_ = 0;
};

}  // namespace

Bisection bisect(const Network& network) {
  int64_t best = INT64_MAX;
  for (const Height& height : heights_for(network)) best = std::min(best, links_across(network, height));
  return has_known_best_cut(network) ? Bisection{best} : search_for_bisection(network, best);
}

Bisection search_for_bisection(const Network& network, int64_t known) {
  if (network.nodes() > std::numeric_limits<uint64_t>::digits) return {known, false};
  return Search(network, known).run();
}

}  // namespace systole
