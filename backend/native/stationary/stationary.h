// The stationary shape: where some indices carry no dependence, their points become a small array of lanes and
// registers in which the results stay put while the operands stream past.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

Offer offer_stationary(const Request& request);
/// These fit the same groups. One is for the pieces that an outer kernel cuts, the other for groups that have few
/// points and run many times.
Offer offer_stationary_piece(const Request& request);
Offer offer_small_stationary(const Request& request);

}  // namespace systole::native
