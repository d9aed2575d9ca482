// Subscripts that have a few values at all sizes, such as the sections of a filter or the states of a model.
#pragma once

#include "ir/transform/passes.h"

namespace systole {

/// Gives a recurrence one variable for each value of its short subscripts, if values pass along them: `x[t,i]` for
/// i in 1..4 becomes `x_1[t]` to `x_4[t]`, which fit registers. The same goes for reductions that share a term too
/// large to store, as the components of a force do. No bit of a result changes.
System split_short_subscripts(System system, const PassOptions& options = {});

}  // namespace systole
