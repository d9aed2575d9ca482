// The passes that native code runs before it gives integers their types.
#pragma once

#include "ir/system.h"

namespace systole {

/// The same results, with short reductions written out, short subscripts split off and clamped reads made affine.
/// Elements no longer have the source's names.
System unrolled_for_native_code(const System& system);

}  // namespace systole
