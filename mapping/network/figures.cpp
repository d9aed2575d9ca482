#include "mapping/network/figures.h"

#include <algorithm>

#include "mapping/network/distances.h"

namespace systole {
namespace {

/// The greatest eccentricity. Each search bounds that of every other node by the triangle inequality, so few are needed
/// if they start in turn from a node that may be outermost and from one that may be central.
int diameter_of(const Network& network) {
  Distances distances(network);
  if (network.is_symmetric()) return std::ranges::max(distances.from(0));
  std::vector<int> least(network.nodes(), 0);
  std::vector<int> most(network.nodes(), network.nodes());
  int diameter = 0;
  for (bool outermost = true; std::ranges::max(most) > diameter; outermost = !outermost) {
    const auto origin = static_cast<Node>(outermost ? std::ranges::max_element(most) - most.begin()
                                                    : std::ranges::min_element(least) - least.begin());
    const std::vector<int>& distance = distances.from(origin);
    const int eccentricity = std::ranges::max(distance);
    diameter = std::max(diameter, eccentricity);
    for (Node node = 0; node < network.nodes(); ++node) {
      least[node] = std::max({least[node], distance[node], eccentricity - distance[node]});
      most[node] = std::min(most[node], eccentricity + distance[node]);
    }
    least[origin] = network.nodes();  // Searching from it again would tell nothing.
  }
  return diameter;
}

NetworkFigures figures_of(const Network& network) {
  NetworkFigures figures{
      .name = network.name, .nodes = network.nodes(), .diameter = diameter_of(network), .bisection = bisect(network)};
  for (const std::vector<Node>& neighbours : network.neighbours) {
    figures.degree = std::max(figures.degree, static_cast<int>(neighbours.size()));
    figures.links += std::ssize(neighbours);
  }
  figures.links /= 2;
  return figures;
}

NetworkFigures figures_of(const SwitchedNetwork& network) {
  const int64_t ports = network.ports;
  NetworkFigures figures{.name = network.name, .nodes = network.ports, .degree = 1, .is_switched = true};
  if (network.kind == SwitchedNetwork::Kind::Bus) {
    figures.diameter = 1;
    figures.links = 1;
    figures.bisection = {std::min<int64_t>(1, ports / 2)};
    figures.switches = ports;
    return figures;
  }
  figures.stages = network.is_multistage() ? network.stages() : 1;
  figures.diameter = figures.stages + 1;
  figures.links = ports * (figures.stages + 1);
  figures.bisection = {ports / 2};
  figures.switches = network.is_multistage() ? ports / 2 * figures.stages : ports * ports;
  return figures;
}

}  // namespace

NetworkFigures measure(const AnyNetwork& network) {
  return std::visit([](const auto& known) { return figures_of(known); }, network);
}

}  // namespace systole
