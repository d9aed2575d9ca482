// Short ways to name a network or a permutation in a test.
#pragma once

#include <fmt/format.h>

#include "mapping/network/permutation.h"
#include "tests/runtime/fails_with.h"

namespace systole {

inline Network static_network(const std::string& name) { return std::get<Network>(parse_network(name)); }
inline SwitchedNetwork switched_network(const std::string& name) {
  return std::get<SwitchedNetwork>(parse_network(name));
}

inline Permutation permutation(const std::string& text, int nodes) {
  std::vector<Diagnostic> warnings;
  return parse_permutation(text, nodes, warnings);
}

/// One static network of every kind, of about that size.
inline std::vector<Network> static_networks(int nodes) {
  std::vector<Network> networks;
  for (const std::string& kind : network_kinds())
    if (const AnyNetwork any = parse_network(nearest_network(kind, nodes)); std::holds_alternative<Network>(any))
      networks.push_back(std::get<Network>(any));
  return networks;
}

}  // namespace systole
