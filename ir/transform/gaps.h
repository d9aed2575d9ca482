// Reductions that leave out a term, as `sum[j if j != i](…)` does, or whose terms change at a diagonal.
#pragma once

#include "ir/transform/passes.h"

namespace systole {

/// Makes each two reductions, one for each side, whose terms then need no masks. Strict floats and checked
/// integers stay as they are.
System split_reductions_at_gaps(System system, const PassOptions& options = {});

}  // namespace systole
