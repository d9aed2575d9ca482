#include "backend/native/stationary/idle_steps.h"

#include <algorithm>

#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

/// The node without the operands that its constant ones make needless.
ExprPtr folded(const ExprPtr& node) {
  if (node->kind != Expr::Kind::Apply) return node;
  const std::vector<ExprPtr>& operands = node->operands;
  const bool is_bool = node->type == Type::Bool;
  const Op op = is_bool && node->op == Op::BitAnd ? Op::And : is_bool && node->op == Op::BitOr ? Op::Or : node->op;
  for (size_t side = 0; side < operands.size(); ++side) {
    const Expr& known = *operands[side];
    if (known.kind != Expr::Kind::Constant || !is_exact(known.type)) continue;
    const int64_t value = known.constant.integer;
    if (op == Op::Select) return side == 0 ? operands[value != 0 ? 1 : 2] : node;
    if (op == Op::Not) return make_constant(Scalar::wrapped(Type::Bool, value == 0));
    if (op == Op::Convert && value == 0 && is_exact(node->type)) return make_constant(Scalar::zero(node->type));
    if (operation(op).reduction.empty()) continue;
    if (value == identity_of(op, node->type).integer) return operands[1 - side];
    if (op == Op::And || op == Op::Or || (op == Op::Mul && value == 0)) return operands[side];
  }
  return node;
}

/// The step where a `bool` operand has that value.
ExprPtr assuming(const ExprPtr& step, int operand, bool value) {
  return rewrite(step, [&](const ExprPtr& node) {
    const bool is_it = Placeholder::of(*node) == Placeholder{Placeholder::Kind::Operand, operand};
    return is_it ? make_constant(Scalar::wrapped(Type::Bool, value)) : folded(node);
  });
}

bool changes_nothing(const Nest& nest, int operand, bool value) {
  for (int number = 0; number < std::ssize(nest.accumulators); ++number) {
    const ExprPtr step = assuming(nest.accumulators[number].next, operand, value);
    if (Placeholder::of(*step) != Placeholder{Placeholder::Kind::Before, number}) return false;
  }
  return true;
}

}  // namespace

void skip_idle_steps(Tiling& tiling) {
  Nest& nest = tiling.nest;
  // A part may have to fail even where its value is not needed, and a test may be what makes a read safe.
  const auto must_run = [](const Accumulator& it) {
    return can_fail(*it.next) || contains(*it.next, Expr::Kind::Test);
  };
  const auto may_fail = [](const Operand& operand) { return can_fail(*operand.value); };
  if (tiling.rows > 1 || tiling.steps_in_blocks || tiling.dot_product ||
      std::ranges::any_of(nest.accumulators, must_run) || std::ranges::any_of(tiling.operands, may_fail) ||
      nest.stores_each_step())
    return;
  for (int number = 0; number < std::ssize(tiling.operands); ++number) {
    const Operand& operand = tiling.operands[number];
    if (operand.side != Operand::Side::Row || operand.value->type != Type::Bool) continue;
    for (const bool idle : {false, true}) {
      if (!changes_nothing(nest, number, idle)) continue;
      tiling.step_condition = {number, !idle};
      for (Accumulator& accumulator : nest.accumulators) accumulator.next = assuming(accumulator.next, number, !idle);
      return;
    }
  }
}

}  // namespace systole::native::stationary
