// How an expression names the values that its kernel holds in registers.
#pragma once

#include "ir/system.h"

namespace systole::native {

/// A leaf of a step's expression whose value is in a register.
struct Placeholder {
  enum class Kind {
    Before,   ///< An accumulator before this step.
    After,    ///< An earlier accumulator after this step.
    Operand,  ///< One that the kernel evaluates ahead, such as a tile's operand.
  };

  Kind kind = Kind::Before;
  int number = 0;

  ExprPtr as_expr(Type type) const { return make_supplied({static_cast<int>(kind), number}, type); }
  static std::optional<Placeholder> of(const Expr& expr) {
    if (expr.kind != Expr::Kind::Read || expr.variable >= 0) return std::nullopt;
    return Placeholder{static_cast<Kind>(expr.supplied.list), expr.supplied.position};
  }
  bool operator==(const Placeholder&) const = default;
};

}  // namespace systole::native
