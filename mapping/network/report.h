// Networks' figures and routes as text, CSV and JSON.
#pragma once

#include <string>
#include <vector>

#include "mapping/network/figures.h"
#include "mapping/network/routing.h"
#include "mapping/network/switching.h"

namespace systole {

std::string to_text(const NetworkFigures& figures);
std::string to_json(const NetworkFigures& figures);

/// A table that compares networks.
std::string to_text(const std::vector<NetworkFigures>& networks);
std::string to_json(const std::vector<NetworkFigures>& networks);
std::string to_csv(const std::vector<NetworkFigures>& networks);

/// One line, which the text begins with.
std::string headline(const Network& network, const Routing& routing);
std::string to_text(const Network& network, const Routing& routing);
std::string to_json(const Network& network, const Routing& routing);

std::string headline(const SwitchedNetwork& network, const Switching& switching);
std::string to_text(const SwitchedNetwork& network, const Switching& switching);
std::string to_json(const SwitchedNetwork& network, const Switching& switching);

}  // namespace systole
