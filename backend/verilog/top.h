// The top module: its ports, the sequencer, the memories with their streams, and the stages.
#pragma once

#include "backend/verilog/chip.h"

namespace systole::verilog {

/// Adds the modules that it instantiates to the chip's parts.
std::string write_top(Chip& chip);

}  // namespace systole::verilog
