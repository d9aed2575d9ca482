// Subscripts that wrap round, as `(i-1) % n` does, or that stop or turn at an edge.
#pragma once

#include "ir/system.h"

namespace systole {

/// Makes such reads affine, with a case for each multiple of the divisor that the dividend passes:
///
///     c[(i-1) % n]    becomes    i == 0 ? c[i+n-1] : c[i-1]
///
/// A read stays as it is, and is checked at run time, if it needs more than a few cases or might miss the variable.
System with_remainders_as_cases(System system);

/// The same for subscripts such as `max(i-1, 1)`, `abs(i-2)` and `i < n ? i+1 : 1`, and for remainders by constants.
System with_clamps_as_cases(System system);

}  // namespace systole
