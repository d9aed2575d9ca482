#include "driver/commands/network_flag.h"

#include <fmt/format.h>

namespace systole {

Flag network_flag() {
  return {"--network", "NETWORK",
          "Places the PEs on the nodes of a machine, such as torus:4x4, folded if they must be"};
}

std::optional<Network> network_of(const Job& job) {
  const std::optional<std::string> name = job.arguments().text("--network");
  if (!name) return std::nullopt;
  AnyNetwork network = parse_network(*name);
  if (const auto* switched = std::get_if<SwitchedNetwork>(&network))
    throw Error(fmt::format("an array is placed on a static network, and {} is a switched one", switched->name))
        .help(fmt::format("for a link between every two nodes, use {}", nearest_network("complete", switched->ports)));
  return std::get<Network>(std::move(network));
}

}  // namespace systole
