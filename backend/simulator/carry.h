// Moves values between PEs by way of a Carrier.
#pragma once

#include "backend/simulator/simulator.h"
#include "backend/simulator/state.h"

namespace systole::simulator {

/// Hands the carrier what the PEs sent in the cycle that has just been run, and puts what it delivers on the links.
void carry(const Floorplan& plan, State& state, const Carrier& carrier, size_t stage, int64_t cycle);

}  // namespace systole::simulator
