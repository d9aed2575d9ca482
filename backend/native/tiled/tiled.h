// The tiled shape, for triangular and piecewise domains in which a running value is updated from others that the same
// equations compute, as in a factorisation.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

Offer offer_tiled(const Request& request);

}  // namespace systole::native
