// The stationary shape: where some indices carry no dependence, their points become a small array of lanes and
// registers in which the results stay put while the operands stream past.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

Offer offer_stationary(const Request& request);
/// It fits the same groups, and is for those that have few points and run many times.
Offer offer_small_stationary(const Request& request);

}  // namespace systole::native
