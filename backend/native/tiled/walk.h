// The code of the tiled shape. It halves the space again and again, lower half first, until a box is empty, belongs to
// one update alone, or is small. Nearly all the work then lies in large boxes of the second kind, which run as register
// tiles. A box in which some coordinate carries no dependence is shared among threads along it.
#pragma once

#include "backend/native/tiled/schedule.h"

namespace systole::native::tiled {

/// A box is run point by point once no coordinate that matters has more values than this.
constexpr int small_extent = 8;

void emit_walk(const Context& context, const Schedule& schedule);

}  // namespace systole::native::tiled
