// Inputs that lie across every index along which a reduction's results could be put side by side.
#pragma once

#include "ir/transform/passes.h"

namespace systole {

/// In `y[t,f] = sum[k,c](w[f,k,c] * x[t+k,c])` neither t nor f runs along memory. Every t reads all of w, so this gives
/// it a copy in the order [k,c,f]. A reduction over one index is left to the register tile, which packs it by blocks.
System transpose_shared_inputs(System system, const PassOptions& options = {});

}  // namespace systole
