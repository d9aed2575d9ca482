// The operations of the language as logic that gives the same bits.
#pragma once

#include "backend/verilog/coordinates.h"
#include "ir/system.h"

namespace systole::verilog {

struct Outcome {
  Net value;
  Net stops;  ///< The result doesn't fit, or the divisor is zero, and the operation is one that Stops.
};

Net constant_of(const Scalar& value);

/// Of an Apply, with no registers. Each operand is within its type's range, and so is the result.
Outcome operator_logic(const Expr& node, const Nets& operands);

/// A maximum or a minimum, and the values of which it is one.
struct Extreme {
  Op op;
  Net value;
  Nets among;
};
/// That of two others of integers. It compares their own operands, and so needn't wait for their comparisons.
Extreme extreme_of(const Extreme& a, const Extreme& b);

/// Whether the logic is so large that it reads better as a module of its own.
bool is_large(const Expr& node, int64_t latency);

/// Roughly the look-up tables that it takes, for operands of those widths.
int64_t area_of(const Expr& node, const Nets& operands);

}  // namespace systole::verilog
