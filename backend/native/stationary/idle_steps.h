// Steps that can be skipped, because a value that all the lanes share shows that they change nothing.
#pragma once

#include "backend/native/stationary/tiling.h"

namespace systole::native::stationary {

/// In a tile of one row, rewrites the step `held and (x or shared)` as `held and x`, to be taken only where `shared` is
/// false, and likewise with `and` and `or` exchanged. It sets Tiling::step_condition.
void skip_idle_steps(Tiling& tiling);

}  // namespace systole::native::stationary
