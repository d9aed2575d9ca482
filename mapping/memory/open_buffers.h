// The port buffers of an array whose sizes are open.
#pragma once

#include "mapping/array/array.h"

namespace systole::mapping {

/// Gives each stage the windows and banks that it has at the bounds, with boxes that follow the sizes. Where a small
/// problem would make a window too short for the banks, or for values that pass through external memory, its counters
/// keep some more steps.
///
/// An input or output with no buffer at the bounds gets one for the whole run. That is so of a port that only smaller
/// sizes use, and of an input that an earlier stage loaded, since that stage may have less to load at those sizes.
void add_open_buffers(Design& design, const Design& at_bounds);

}  // namespace systole::mapping
