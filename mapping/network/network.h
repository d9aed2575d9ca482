// Interconnection networks: the wires that a given machine has. docs/networks.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace systole {

/// Nodes are numbered from 0; those of a grid row by row.
using Node = int;

/// A static network: a connected graph whose links carry one packet each way in a step.
struct Network {
  enum class Kind { Linear, Ring, Mesh, Torus, Hex, Star, Tree, Hypercube, Complete, Illiac, Pm2i, Shuffle };

  Kind kind = Kind::Linear;
  std::string name;  ///< `mesh:4x4`
  int rows = 1;      ///< Of a grid or an Illiac network. The others count as one row.
  int columns = 1;
  /// Each node's neighbours, once each, in the order in which routes prefer them.
  std::vector<std::vector<Node>> neighbours;

  int nodes() const { return rows * columns; }
  bool is_grid() const { return kind == Kind::Mesh || kind == Kind::Torus || kind == Kind::Hex; }
  /// Whether it looks the same from every node.
  bool is_symmetric() const;
  bool joins(Node a, Node b) const;
};

/// A switched network, which connects inputs to outputs for one pass at a time.
struct SwitchedNetwork {
  enum class Kind { Bus, Crossbar, Omega, Cube, Staran };

  Kind kind = Kind::Bus;
  std::string name;
  int ports = 1;

  int nodes() const { return ports; }
  bool is_multistage() const { return kind != Kind::Bus && kind != Kind::Crossbar; }
  /// Of 2×2 switches; 0 for a bus or a crossbar.
  int stages() const;
};

using AnyNetwork = std::variant<Network, SwitchedNetwork>;

/// Builds `torus:4x4`, `omega:8` and their like. A grid may be given by its node count: `torus:32` is `torus:4x8`.
/// Throws an Error for an unknown kind, or a size that the kind can't have.
AnyNetwork parse_network(std::string_view text);

/// The names of the kinds, static ones first.
std::vector<std::string> network_kinds();

/// The name of the network of that kind whose size is nearest to `nodes`.
std::string nearest_network(std::string_view kind, int nodes);

/// The n of a network with 2ⁿ nodes.
int address_bits(int nodes);

/// The perfect shuffle: the address rotated left by one bit.
Node shuffled(Node node, int nodes);
Node unshuffled(Node node, int nodes);

}  // namespace systole
