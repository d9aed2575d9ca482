// Rewrites of float arithmetic that make native code more accurate or faster.
#pragma once

#include "ir/system.h"

namespace systole {

/// Adds up in double precision those single-precision sums that may have very many terms and are bound by memory: the
/// ones with a single result, and the ones over several indices that use no element twice. Every sum of 16-bit floats,
/// with the products that are its terms, is done in single precision. It changes their rounding.
System with_long_sums_widened(System system);

/// Sets Expr::first_is_number wherever that can be proved. With `may_swap` it also exchanges the operands to that end,
/// which can change the sign of a zero.
System with_numbers_marked(System system, bool may_swap);

/// Takes whole powers up to the eighth by repeated squaring, which vectors can do.
System with_powers_as_products(System system);

/// Of two products in a sum only the first is fused with it. This puts first the one that a recurrence waits for:
/// `a*x[t] + b*y[t-1]` becomes `b*y[t-1] + a*x[t]`, and a step takes the time of one instruction.
System with_recurrent_products_first(System system);

}  // namespace systole
