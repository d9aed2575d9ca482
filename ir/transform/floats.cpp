#include "ir/transform/floats.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "ir/analysis/dependences.h"

namespace systole {
namespace {

void add_indices(const Affine& value, std::set<IndexId>& indices) {
  for (const auto& [index, factor] : value.indices) indices.insert(index);
  for (const Affine::Quotient& quotient : value.quotients) add_indices(quotient.numerator, indices);
}

std::set<IndexId> indices_in(const Expr& expr) {
  std::set<IndexId> indices;
  any_node(expr, [&](const Expr& node) {
    for (const Affine& value : node.affine) add_indices(value, indices);
    return false;
  });
  return indices;
}

bool is_long_sum(const Expr& node) {
  if (node.kind != Expr::Kind::Reduce || node.op != Op::Add || (node.type != Type::F32 && node.type != Type::C64))
    return false;
  const std::set<IndexId> used = indices_in(node);
  if (std::ranges::all_of(used, [&](IndexId index) { return std::ranges::count(node.indices, index) > 0; }))
    return true;
  const auto has_own_element = [&](const Expr& read) {
    return read.kind == Expr::Kind::Read && read.affine.size() >= used.size() && indices_in(read) == used;
  };
  return node.indices.size() > 1 && any_node(node, has_own_element);
}

ExprPtr in_single_precision(const ExprPtr& value) {
  const bool is_sum = value->kind == Expr::Kind::Reduce && value->op == Op::Add;
  if (!is_sum && (value->kind != Expr::Kind::Apply || value->op != Op::Mul))
    return make_apply(Op::Convert, Type::F32, {value}, value->span);
  auto wide = std::make_shared<Expr>(*value);
  wide->type = Type::F32;
  for (ExprPtr& operand : wide->operands)
    operand = is_sum ? in_single_precision(operand) : make_apply(Op::Convert, Type::F32, {operand}, operand->span);
  return wide;
}

bool is_extreme(const Expr& node) { return is_float(node.type) && (node.op == Op::Min || node.op == Op::Max); }

/// Whether the value is never NaN, if no element of the variables marked in `numbers` is.
bool is_number(const Expr& expr, const std::vector<bool>& numbers) {
  const auto operand = [&](const ExprPtr& it) { return is_number(*it, numbers); };
  if (is_exact(expr.type)) return true;
  if (expr.kind == Expr::Kind::Constant) return !std::isnan(std::abs(expr.constant.number));
  if (expr.kind == Expr::Kind::Read || expr.kind == Expr::Kind::Lookup) return numbers[expr.variable];
  if (is_extreme(expr)) return expr.kind == Expr::Kind::Reduce || std::ranges::any_of(expr.operands, operand);
  const bool passes_on = expr.op == Op::Select || expr.op == Op::Convert || expr.op == Op::Neg;
  return passes_on && std::ranges::all_of(expr.operands, operand);
}

/// How far back the latest of the recurrence's values is that the expression reads.
int64_t age_of(const ExprPtr& expr, const Equation& equation, const Group& group) {
  int64_t least = INT64_MAX;
  for (const ExprPtr& read : group.reads_in(expr))
    least = std::min(least, norm(uniform_distance(equation.subscripts, read->affine).value_or(Vector{INT32_MAX})));
  return least;
}

ExprPtr by_squaring(const ExprPtr& base, int exponent) {
  if (exponent == 1) return base;
  const ExprPtr root = by_squaring(base, exponent / 2);
  const ExprPtr square = make_apply(Op::Mul, base->type, {root, root}, base->span);
  return exponent % 2 == 0 ? square : make_apply(Op::Mul, base->type, {square, base}, base->span);
}

}  // namespace

System with_powers_as_products(System system) {
  constexpr int largest_exponent = 8;
  constexpr int most_nodes = 256;
  for (Equation& equation : system.equations) {
    equation.value = rewrite(equation.value, [](const ExprPtr& node) {
      if (node->kind != Expr::Kind::Apply || node->op != Op::Pow ||
          (node->type != Type::F32 && node->type != Type::F64))
        return node;
      const Expr& written = *node->operands[1];
      const Expr& exponent = written.op == Op::Convert ? *written.operands[0] : written;
      if (exponent.kind != Expr::Kind::Constant) return node;
      const double value =
          is_exact(exponent.type) ? static_cast<double>(exponent.constant.whole()) : exponent.constant.number.real();
      if (!(value >= 1 && value <= largest_exponent) || value != std::floor(value)) return node;
      int nodes = 0;
      const auto is_too_many = [&](const Expr& part) {
        return (nodes += static_cast<int>(value)) > most_nodes || !part.indices.empty() || !part.chosen.empty();
      };
      return any_node(*node->operands[0], is_too_many) ? node : by_squaring(node->operands[0], static_cast<int>(value));
    });
  }
  return system;
}

System with_recurrent_products_first(System system) {
  const auto is_product = [](const ExprPtr& it) { return it->kind == Expr::Kind::Apply && it->op == Op::Mul; };
  for (const Group& group : groups_of(system, variable_graph(system))) {
    for (const size_t at : group.equations) {
      Equation& equation = system.equations[at];
      if (!is_float(equation.value->type) || !group.is_read_by(*equation.value)) continue;
      const auto age = [&](const ExprPtr& expr) { return age_of(expr, equation, group); };
      equation.value = rewrite(equation.value, [&](const ExprPtr& node) {
        if (node->kind != Expr::Kind::Apply || !is_float(node->type) || (node->op != Op::Add && node->op != Op::Sub) ||
            !std::ranges::all_of(node->operands, is_product) || age(node->operands[0]) <= age(node->operands[1]))
          return node;
        std::vector<ExprPtr> factors = node->operands[1]->operands;
        ExprPtr& older = factors[age(factors[0]) < age(factors[1]) ? 1 : 0];
        if (node->op == Op::Sub) older = make_apply(Op::Neg, node->type, {older}, node->span);
        return make_apply(Op::Add, node->type,
                          {make_apply(Op::Mul, node->type, factors, node->span), node->operands[0]}, node->span);
      });
    }
  }
  return system;
}

System with_long_sums_widened(System system) {
  for (Equation& equation : system.equations) {
    equation.value = rewrite(equation.value, [](const ExprPtr& node) {
      if (node->kind == Expr::Kind::Reduce && node->op == Op::Add && is_half(node->type))
        return make_apply(Op::Convert, node->type, {in_single_precision(node)}, node->span);
      if (!is_long_sum(*node)) return node;
      auto wide = std::make_shared<Expr>(*node);
      wide->type = {node->type.kind, 2 * node->type.bits};
      wide->operands = {make_apply(Op::Convert, wide->type, node->operands, node->span)};
      return make_apply(Op::Convert, node->type, {wide}, node->span);
    });
  }
  return system;
}

System with_numbers_marked(System system, bool may_swap) {
  // No element depends on itself, so a recurrence may assume of its earlier elements what it proves of the next.
  std::vector<bool> numbers;
  for (const Variable& variable : system.variables) numbers.push_back(!variable.is_given());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Equation& equation : system.equations) {
      if (!numbers[equation.variable] || is_number(*equation.value, numbers)) continue;
      numbers[equation.variable] = false;
      changed = true;
    }
  }
  for (Equation& equation : system.equations) {
    equation.value = rewrite(equation.value, [&](const ExprPtr& node) -> ExprPtr {
      if (node->kind != Expr::Kind::Apply || !is_extreme(*node)) return node;
      auto marked = std::make_shared<Expr>(*node);
      if (may_swap && !is_number(*node->operands[0], numbers) && is_number(*node->operands[1], numbers))
        std::swap(marked->operands[0], marked->operands[1]);
      marked->first_is_number = is_number(*marked->operands[0], numbers);
      return marked;
    });
  }
  return system;
}

}  // namespace systole
