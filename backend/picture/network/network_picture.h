// Pictures of interconnection networks and of what moves through them.
// Each throws an Error if the picture would be too large to read.
#pragma once

#include <string>
#include <vector>

#include "mapping/network/array_on_network.h"
#include "mapping/network/routing.h"
#include "mapping/network/switching.h"

namespace systole::picture {

std::string to_svg(const Network& network);
std::string to_dot(const Network& network);
/// The network once for each step, with the packets that move in it.
std::string to_svg(const Network& network, const Routing& routing);
/// The network once for each stage and each step of a cycle, with the PEs on their nodes and the packets that move.
std::string to_svg(const Network& network, const Design& design);

std::string to_svg(const SwitchedNetwork& network);
std::string to_dot(const SwitchedNetwork& network);
/// The network once for each pass, with its switches set.
std::string to_svg(const SwitchedNetwork& network, const Permutation& permutation, const Switching& switching);

}  // namespace systole::picture
