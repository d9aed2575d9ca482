// The PEs of one array, with the links and the control between them.
#pragma once

#include "backend/verilog/stage.h"

namespace systole::verilog {

/// The stage's feeds have been written. Unless it is never, a probe tells when `shown` holds in each PE.
void write_grid(Code& code, Stage& stage, const Guard& shown);

}  // namespace systole::verilog
