#include "mapping/network/placement.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <set>

namespace systole {
namespace {

using Kind = Network::Kind;
using Position = PeGraph::Position;

/// The PEs' positions after a symmetry or a shear, in the least box from (0, 0).
struct Outline {
  std::vector<Position> pes;
  int rows = 0;
  int columns = 0;
};

Outline transformed(const PeGraph& graph, const std::function<Position(Position)>& transform) {
  Outline outline{.pes = graph.pes};
  std::ranges::transform(outline.pes, outline.pes.begin(), transform);
  const auto [top, bottom] = std::ranges::minmax(outline.pes, {}, &Position::row);
  const auto [left, right] = std::ranges::minmax(outline.pes, {}, &Position::column);
  for (Position& pe : outline.pes) pe = {pe.row - top.row, pe.column - left.column};
  outline.rows = bottom.row - top.row + 1;
  outline.columns = right.column - left.column + 1;
  return outline;
}

/// A shear chooses which two of a hexagonal array's three axes follow the network's.
std::vector<Outline> outlines_of(const PeGraph& graph) {
  const std::vector<std::function<Position(Position)>> shears{
      [](Position pe) { return pe; }, [](Position pe) { return Position{pe.row, pe.row - pe.column}; },
      [](Position pe) { return Position{pe.column - pe.row, pe.column}; }};
  std::vector<Outline> outlines;
  for (const auto& shear : shears) {
    outlines.push_back(transformed(graph, shear));
    outlines.push_back(transformed(graph, [&](Position pe) { return Position{shear(pe).column, shear(pe).row}; }));
  }
  return outlines;
}

int gray_code(int number) { return number ^ number >> 1; }

/// Along a line of that length, forwards in even turns and backwards in odd ones.
int to_and_fro(int offset, int turn, int length) { return turn % 2 == 0 ? offset : length - 1 - offset; }

void walk_tree(Node node, int nodes, bool on_entry, std::vector<Node>& order) {
  if (node >= nodes) return;
  if (on_entry) order.push_back(node);
  for (const Node child : {2 * node + 1, 2 * node + 2}) walk_tree(child, nodes, !on_entry, order);
  if (!on_entry) order.push_back(node);
}

/// The binary de Bruijn sequence that prefers ones. Each address follows from the last by a shuffle and at most one
/// exchange.
std::vector<Node> de_bruijn_walk(int nodes) {
  std::vector<Node> order{0};
  std::vector<bool> seen(nodes);
  seen[0] = true;
  while (std::ssize(order) < nodes) {
    const Node with_one = (2 * order.back() + 1) % nodes;
    order.push_back(seen[with_one] ? with_one - 1 : with_one);
    seen[order.back()] = true;
  }
  return order;
}

/// Every node once, each next to the one before if the network has such a path, and otherwise within three links.
std::vector<Node> tour_of(const Network& network) {
  if (network.kind == Kind::Shuffle) return de_bruijn_walk(network.nodes());
  std::vector<Node> order;
  if (network.kind == Kind::Tree) {
    walk_tree(0, network.nodes(), true, order);
    return order;
  }
  for (Node node = 0; node < network.nodes(); ++node) {
    const int row = node / network.columns;
    if (network.is_grid())
      order.push_back(row * network.columns + to_and_fro(node % network.columns, row, network.columns));
    else
      order.push_back(network.kind == Kind::Hypercube ? gray_code(node) : node);
  }
  return order;
}

class Builder {
 public:
  explicit Builder(const Network& network) : network_(network), tour_(tour_of(network)) {}

  void add_all(const Outline& outline) {
    if (network_.rows > 1) add_on_grid(outline);
    const int column_bits = std::bit_width(outline.columns - 1U);
    if (network_.kind == Kind::Hypercube)
      add(outline, [&](Position pe) { return gray_code(pe.row) << column_bits | gray_code(pe.column); });
    if (network_.kind == Kind::Pm2i) add(outline, [&](Position pe) { return pe.row << column_bits | pe.column; });
    add_along_tour(outline, [](Position pe) { return pe; });
    add_along_tour(outline,
                   [&](Position pe) { return Position{pe.row, to_and_fro(pe.column, pe.row, outline.columns)}; });
  }

  std::vector<Placement> finish() { return std::move(placements_); }

 private:
  void add_on_grid(const Outline& outline) {
    const int rows = network_.rows;
    const int columns = network_.columns;
    // As it is, and wrapped round where it is too large.
    add(outline, [&](Position pe) { return pe.row % rows * columns + pe.column % columns; });
    add(outline, [&](Position pe) { return (pe.row * columns + pe.column) % network_.nodes(); });
    // Folded like an accordion into strips as wide as the network, which interleave or lie one below another.
    const int strips = (outline.columns + columns - 1) / columns;
    const auto folded = [&](Position pe) { return to_and_fro(pe.column % columns, pe.column / columns, columns); };
    add(outline, [&](Position pe) { return (pe.row * strips + pe.column / columns) * columns + folded(pe); });
    add(outline, [&](Position pe) { return (pe.column / columns * outline.rows + pe.row) * columns + folded(pe); });
  }

  void add_along_tour(const Outline& outline, const std::function<Position(Position)>& rank) {
    std::vector<int> order(outline.pes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int pe) { return rank(outline.pes[pe]); });
    Placement placement(order.size());
    for (size_t at = 0; at < order.size(); ++at) placement[order[at]] = tour_[at];
    keep(std::move(placement));
  }

  /// Unless two PEs would share a node, or one would have none.
  void add(const Outline& outline, const std::function<Node(Position)>& node_of) {
    Placement placement;
    std::vector<bool> taken(network_.nodes());
    for (const Position& pe : outline.pes) {
      const Node node = node_of(pe);
      if (node >= network_.nodes() || taken[node]) return;
      taken[node] = true;
      placement.push_back(node);
    }
    keep(std::move(placement));
  }

  void keep(Placement placement) {
    if (std::ranges::count(placements_, placement) == 0) placements_.push_back(std::move(placement));
  }

  const Network& network_;
  std::vector<Node> tour_;
  std::vector<Placement> placements_;
};

}  // namespace

std::vector<Placement> regular_placements(const PeGraph& graph, const Network& network) {
  Builder builder(network);
  for (const Outline& outline : outlines_of(graph)) builder.add_all(outline);
  return builder.finish();
}

}  // namespace systole
