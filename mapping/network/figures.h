// The figures by which networks are compared.
#pragma once

#include <cstdint>
#include <string>

#include "mapping/network/bisection.h"
#include "mapping/network/network.h"

namespace systole {

/// In a switched network a node has one port, the diameter is the links on the way from an input to an output, and the
/// bisection is the transfers that can go at once from one half of the nodes to the other.
struct NetworkFigures {
  std::string name;
  int nodes = 0;
  int degree = 0;  ///< The largest of any node.
  int diameter = 0;
  int64_t links = 0;
  Bisection bisection;

  bool is_switched = false;
  int stages = 0;
  int64_t switches = 0;  ///< Taps of a bus, crosspoints of a crossbar, or 2×2 switches.
};

/// A static network's figures are measured on its graph.
NetworkFigures measure(const AnyNetwork& network);

}  // namespace systole
