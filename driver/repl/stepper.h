// :step, which goes through a simulation cycle by cycle and draws the array in the terminal.
#pragma once

#include "driver/command.h"

namespace systole {

/// It starts again from the first cycle whenever the program, the data or the mapping has changed.
Command step_command();

}  // namespace systole
