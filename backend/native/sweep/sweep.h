// The sweep shape: reductions with their own index along the lanes, and the equations that share their pass over
// memory.
#pragma once

#include "backend/native/shape.h"

namespace systole::native {

Offer offer_sweep(const Request& request);
/// The same on one thread, for work so small that starting on it counts.
Offer offer_small_sweep(const Request& request);

/// One reduction as a dot product for each result, which suits a few long ones. It takes no scratch memory. Null unless
/// the terms lie along memory and may be regrouped.
std::unique_ptr<Kernel> make_dot_products(const Request& request);

}  // namespace systole::native
