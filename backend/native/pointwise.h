// The pointwise shape: equations that neither reduce nor recur, as lines that run along memory.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

/// It takes convex domains, if every read moves by a few elements from one point of a line to the next.
Offer offer_pointwise(const Request& request);

/// Whether the equations have the same points and read each other only there, so that one loop can run them all.
bool can_share_lines(const Plan& plan, const Group& group);

}  // namespace systole::native
