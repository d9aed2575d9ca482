#include "mapping/network/network.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>

#include "runtime/data/text.h"
#include "runtime/error.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using Kind = Network::Kind;

/// The sizes that a kind of network can have.
struct Sizing {
  std::string_view description;
  bool (*allows)(int nodes);
};

int square_root(int number) { return static_cast<int>(std::lround(std::sqrt(number))); }

constexpr Sizing any_size{"any number of nodes", [](int) { return true; }};
constexpr Sizing power_of_two{"2ⁿ nodes, at least 2",
                              [](int nodes) { return nodes > 1 && std::has_single_bit(0U + nodes); }};
constexpr Sizing full_tree{"2ʰ−1 nodes", [](int nodes) { return std::has_single_bit(1U + nodes); }};
constexpr Sizing square{"a square number of nodes",
                        [](int nodes) { return square_root(nodes) * square_root(nodes) == nodes; }};
static_assert(limits::complete_nodes == 4096, "the message names it");
constexpr Sizing few_enough{"at most 4096 nodes", [](int nodes) { return nodes <= limits::complete_nodes; }};

struct Family {
  std::string_view name;
  std::variant<Kind, SwitchedNetwork::Kind> kind;
  Sizing sizing;
};

constexpr std::array<Family, 17> families{{
    {"linear", Kind::Linear, any_size},
    {"ring", Kind::Ring, any_size},
    {"mesh", Kind::Mesh, any_size},
    {"torus", Kind::Torus, any_size},
    {"hex", Kind::Hex, any_size},
    {"star", Kind::Star, any_size},
    {"tree", Kind::Tree, full_tree},
    {"hypercube", Kind::Hypercube, power_of_two},
    {"complete", Kind::Complete, few_enough},
    {"illiac", Kind::Illiac, square},
    {"pm2i", Kind::Pm2i, power_of_two},
    {"shuffle", Kind::Shuffle, power_of_two},
    {"bus", SwitchedNetwork::Kind::Bus, any_size},
    {"crossbar", SwitchedNetwork::Kind::Crossbar, any_size},
    {"omega", SwitchedNetwork::Kind::Omega, power_of_two},
    {"cube", SwitchedNetwork::Kind::Cube, power_of_two},
    {"staran", SwitchedNetwork::Kind::Staran, power_of_two},
}};

// The wiring

/// Along the row first, so that routes go in dimension order.
std::vector<Node> grid_ends(const Network& grid, Node node) {
  constexpr std::array<std::pair<int, int>, 6> steps{{{1, 1}, {-1, -1}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}}};
  std::vector<Node> ends;
  for (const auto& [down, right] : std::span(steps).subspan(grid.kind == Kind::Hex ? 0 : 2)) {
    const int row = node / grid.columns + down;
    const int column = node % grid.columns + right;
    if (grid.kind == Kind::Torus || (row >= 0 && row < grid.rows && column >= 0 && column < grid.columns))
      ends.push_back((row + grid.rows) % grid.rows * grid.columns + (column + grid.columns) % grid.columns);
  }
  return ends;
}

std::vector<Node> circulant_ends(Node node, int nodes, const std::vector<int>& strides) {
  std::vector<Node> ends;
  for (const int stride : strides) ends.insert(ends.end(), {(node + stride) % nodes, (node - stride + nodes) % nodes});
  return ends;
}

/// From the highest down.
std::vector<int> powers_below(int nodes) {
  std::vector<int> powers;
  for (int power = nodes / 2; power > 0; power /= 2) powers.push_back(power);
  return powers;
}

std::vector<Node> every_node(int nodes) {
  std::vector<Node> all(nodes);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// The far ends of a node's links. They may repeat, be the node itself, or lie outside the network.
std::vector<Node> ends_of(const Network& network, Node node) {
  const int nodes = network.nodes();
  switch (network.kind) {
    case Kind::Linear:
      return {node + 1, node - 1};
    case Kind::Ring:
      return circulant_ends(node, nodes, {1});
    case Kind::Mesh:
    case Kind::Torus:
    case Kind::Hex:
      return grid_ends(network, node);
    case Kind::Star:
      return node == 0 ? every_node(nodes) : std::vector{0};
    case Kind::Tree:
      return {(node - 1) / 2, 2 * node + 1, 2 * node + 2};
    case Kind::Hypercube: {
      std::vector<Node> ends = powers_below(nodes);
      for (Node& end : ends) end ^= node;
      return ends;
    }
    case Kind::Complete:
      return every_node(nodes);
    case Kind::Illiac:
      return circulant_ends(node, nodes, {1, network.columns});
    case Kind::Pm2i:
      return circulant_ends(node, nodes, powers_below(nodes));
    case Kind::Shuffle:
      return {node ^ 1, shuffled(node, nodes), unshuffled(node, nodes)};
  }
  throw Bug("every kind of network has wires");
}

void wire(Network& network) {
  network.neighbours.resize(network.nodes());
  std::vector<Node> joined_to(network.nodes(), -1);
  for (Node node = 0; node < network.nodes(); ++node) {
    for (const Node end : ends_of(network, node)) {
      if (end < 0 || end >= network.nodes() || end == node || joined_to[end] == node) continue;
      joined_to[end] = node;
      network.neighbours[node].push_back(end);
    }
  }
}

// Names

const Family& family_named(std::string_view name) {
  const auto* found = std::ranges::find(families, name, &Family::name);
  if (found != families.end()) return *found;
  throw Error(fmt::format("unknown kind of network '{}'", data::excerpt(name)))
      .help(fmt::format("write KIND:SIZE, as in torus:4x4 or omega:8; the kinds are {}",
                        fmt::join(network_kinds(), ", ")));
}

/// `16` or `4x4`.
std::vector<int> parse_extents(std::string_view kind, std::string_view size) {
  const auto malformed = [&] {
    return Error(fmt::format("expected a size of 1 to {} nodes after '{}:'", limits::network_nodes, kind))
        .help(fmt::format("for example, {}", nearest_network(kind, 16)));
  };
  std::vector<int> extents;
  for (int64_t nodes = 1;;) {
    int extent = 0;
    size.remove_prefix(std::from_chars(size.data(), size.data() + size.size(), extent).ptr - size.data());
    nodes *= extent;
    if (nodes < 1 || nodes > limits::network_nodes) throw malformed();
    extents.push_back(extent);
    if (size.empty()) return extents;
    const std::string_view times = size.starts_with("×") ? "×" : "x";
    if (extents.size() == 2 || !size.starts_with(times)) throw malformed();
    size.remove_prefix(times.size());
  }
}

int rows_of_squarest_grid(int nodes) {
  int rows = static_cast<int>(std::sqrt(nodes));
  while (nodes % rows != 0) --rows;
  return rows;
}

bool is_grid(const Family& family) {
  const Kind* kind = std::get_if<Kind>(&family.kind);
  return kind != nullptr && Network{.kind = *kind}.is_grid();
}

}  // namespace

bool Network::is_symmetric() const {
  return std::ranges::count(
             std::array{Kind::Ring, Kind::Torus, Kind::Hypercube, Kind::Complete, Kind::Illiac, Kind::Pm2i}, kind) > 0;
}

bool Network::joins(Node a, Node b) const {
  if (kind == Kind::Complete) return a != b;
  if (neighbours[a].size() > neighbours[b].size()) std::swap(a, b);
  return std::ranges::count(neighbours[a], b) > 0;
}

int SwitchedNetwork::stages() const { return is_multistage() ? address_bits(ports) : 0; }

AnyNetwork parse_network(std::string_view text) {
  const std::string lower = data::lower_case(data::trimmed(text));
  const size_t colon = std::min(lower.find(':'), lower.size());
  const Family& family = family_named(lower.substr(0, colon));
  const std::vector<int> extents = parse_extents(family.name, lower.substr(std::min(colon + 1, lower.size())));
  const int nodes = extents.size() == 2 ? extents[0] * extents[1] : extents[0];
  if (extents.size() == 2 && !is_grid(family))
    throw Error(fmt::format("the size of '{}' is one number", family.name))
        .help(fmt::format("write {}", nearest_network(family.name, nodes)));
  if (!family.sizing.allows(nodes))
    throw Error(fmt::format("there is no {}: that network has {}", lower, family.sizing.description))
        .help(fmt::format("the nearest is {}", nearest_network(family.name, nodes)));

  const std::string name = fmt::format("{}:{}", family.name, nodes);
  if (const auto* kind = std::get_if<SwitchedNetwork::Kind>(&family.kind)) return SwitchedNetwork{*kind, name, nodes};
  Network network{.kind = std::get<Kind>(family.kind), .name = name};
  if (network.is_grid() || network.kind == Kind::Illiac)
    network.rows = extents.size() == 2 ? extents[0] : rows_of_squarest_grid(nodes);
  network.columns = nodes / network.rows;
  if (network.is_grid()) network.name = fmt::format("{}:{}x{}", family.name, network.rows, network.columns);
  wire(network);
  return network;
}

std::vector<std::string> network_kinds() {
  std::vector<std::string> names;
  names.reserve(families.size());
  for (const Family& family : families) names.emplace_back(family.name);
  return names;
}

std::string nearest_network(std::string_view kind, int nodes) {
  const Family& family = family_named(kind);
  for (int distance = 0;; ++distance) {
    for (const int size : {nodes - distance, nodes + distance}) {
      if (size < 1 || size > limits::network_nodes || !family.sizing.allows(size)) continue;
      if (!is_grid(family)) return fmt::format("{}:{}", kind, size);
      // A grid much longer than it is wide would be a poor likeness of its kind.
      const int rows = rows_of_squarest_grid(size);
      if (size / rows <= 2 * rows) return fmt::format("{}:{}x{}", kind, rows, size / rows);
    }
  }
}

int address_bits(int nodes) { return std::countr_zero(0U + nodes); }

Node shuffled(Node node, int nodes) { return 2 * node % nodes + 2 * node / nodes; }
Node unshuffled(Node node, int nodes) { return node / 2 + node % 2 * (nodes / 2); }

}  // namespace systole
