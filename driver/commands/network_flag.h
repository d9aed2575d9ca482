// --network: the machine that an array is placed on.
#pragma once

#include "driver/job.h"
#include "mapping/network/network.h"

namespace systole {

Flag network_flag();

/// Throws an Error for a switched network.
std::optional<Network> network_of(const Job& job);

}  // namespace systole
