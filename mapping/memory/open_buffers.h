// The port buffers of an array whose sizes are open.
#pragma once

#include "mapping/array/array.h"

namespace systole::mapping {

/// Gives a stage the windows and banks that it has at the bounds, with boxes that follow the sizes. Where a small
/// problem would make a window too short for the banks, or for values that pass through external memory, its counters
/// keep some more steps.
void add_open_buffers(Design& design, size_t stage, const Design& at_bounds);

}  // namespace systole::mapping
