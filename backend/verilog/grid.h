// The PEs of one array, with the links and the control between them.
#pragma once

#include "backend/verilog/stage.h"

namespace systole::verilog {

/// The stage's feeds have been written. With `shows_busy`, a probe tells when each PE computes.
void write_grid(Code& code, Stage& stage, bool shows_busy);

}  // namespace systole::verilog
