// The wavefront shape, for a table in which both indices carry a dependence: a skewed linear array across the lanes of
// several registers sweeps it in strips, and threads follow each other from strip to strip.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

Offer offer_wavefront(const Request& request);

}  // namespace systole::native
