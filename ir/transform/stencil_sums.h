// Reductions whose terms are few at all sizes, as those of a stencil are.
#pragma once

#include "ir/transform/passes.h"

namespace systole {

/// Writes out, in order, the terms of a reduction that has very few, or that runs over a small window, as in
/// `u[t,i] = sum[k in -2..2](w[k] * u[t-1,i+k])`. All of such a recurrence's reads then have constant distances, and
/// any other equation becomes one expression, with the entries of const tables in it. An integer `min` or `max` has to
/// wait until its terms have machine types.
System unroll_stencil_sums(System system, const PassOptions& options = {});

}  // namespace systole
