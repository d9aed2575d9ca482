// The comment at the head of a design: its equations, its arrays and the protocol of its ports.
#pragma once

#include "backend/verilog/chip.h"

namespace systole::verilog {

std::string write_preamble(const System& system, const Chip& chip);

}  // namespace systole::verilog
