// The self-checking bench, and the files of hexadecimal words that it reads and writes.
#pragma once

#include "backend/verilog/chip.h"
#include "backend/verilog/verilog.h"

namespace systole::verilog {

/// `NAME_tb.v` and its stimuli, for a chip whose top module has been written.
VerilogFiles write_bench(const Chip& chip, const Stimuli& stimuli);

/// The file to which the bench writes an output.
std::string output_file(const Memory& memory);

}  // namespace systole::verilog
