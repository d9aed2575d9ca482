#include "frontend/elaborate/own_type.h"

#include <array>

#include <algorithm>
#include <ranges>
#include <span>

#include "frontend/builtins.h"

namespace systole {
namespace {

using syntax::Node;

Demand of_type(Type type) {
  Demand demand;
  demand.add(type);
  return demand;
}

Demand of_operands(const Scope& scope, const Node& node, const Demand& around, size_t first = 0) {
  Demand demand;
  for (size_t at = first; at < node.operands.size(); ++at) demand.add(demand_of(scope, node.operands[at], around));
  return demand;
}

Demand of_call(const Scope& scope, const Node& node, const Demand& around) {
  const Function function = *function_of(node);
  if (is_conversion(function.op)) return of_type(function.target);
  Demand demand = demand_of(scope, node.operands[0], around);
  if (function.variadic) {
    demand.add(of_operands(scope, node, around, 1));
    return demand;
  }
  demand.add_arithmetic();
  const bool takes_part = function.op == Op::Abs || function.op == Op::Re || function.op == Op::Im;
  if (takes_part && is_complex(demand.type())) {
    demand.add(around);
    return of_type(part_of(demand.type()));
  }
  if (operation(function.op).is(Operation::Inexact)) demand.add_fraction();
  if (function.op == Op::Pow)
    if (const Demand exponent = of_operands(scope, node, around, 1); !is_exact(exponent.type())) demand.add(exponent);
  return demand;
}

Demand of_name(const Scope& scope, const Node& node) {
  const Symbol& symbol = scope.resolve(node);
  if (symbol.kind == Symbol::Kind::Variable) return of_type(scope.system.variables[symbol.id].type);
  if (symbol.kind == Symbol::Kind::Table) return scope.tables[symbol.id].demand;
  Demand demand;
  demand.add_index();
  return demand;
}

/// The operands whose values can become part of the node's own.
std::span<const Node> values_in(const Node& node) {
  return std::span(node.operands).subspan(node.kind == Node::Kind::Conditional ? 1 : 0);
}

/// True of anything but a const table with a fraction in it.
bool has_whole_entries(const Scope& scope, const Symbol& symbol) {
  return symbol.kind != Symbol::Kind::Table || std::ranges::all_of(scope.tables[symbol.id].entries, &Number::is_whole);
}

/// Whether all the leaves are indices, params and whole numbers; notes whether one is of the first two.
bool is_polynomial(const Scope& scope, const Node& node, bool& varies) {
  if (const std::optional<Number> number = scope.literal(node)) return number->is_whole() && !number->is_truth;
  if (node.is_bare_name()) {
    const Symbol::Kind kind = scope.resolve(node).kind;
    varies = true;
    return kind == Symbol::Kind::Index || kind == Symbol::Kind::Param;
  }
  const bool is_operator = node.kind == Node::Kind::Unary || node.kind == Node::Kind::Binary;
  if (!is_operator || node.text.find_first_of("+-*") != 0) return false;
  // The right operand of a long sum is the short one.
  return is_polynomial(scope, node.operands.back(), varies) &&
         (node.kind == Node::Kind::Unary || is_polynomial(scope, node.operands.front(), varies));
}

}  // namespace

bool is_logical(const Node& node) {
  if (node.kind == Node::Kind::Reduction) return node.text == "all" || node.text == "any";
  const bool is_operator = node.kind == Node::Kind::Unary || node.kind == Node::Kind::Binary;
  return node.kind == Node::Kind::Chain ||
         (is_operator && (node.text == "and" || node.text == "or" || node.text == "not"));
}

Demand demand_of(const Scope& scope, const Node& node, const Demand& around) {
  if (is_logical(node)) return of_type(Type::Bool);
  if (const std::optional<Number> number = scope.literal(node)) {
    Demand demand;
    demand.add(*number);
    return demand;
  }
  if (node.kind == Node::Kind::Reference) return is_call(node) ? of_call(scope, node, around) : of_name(scope, node);
  if (node.kind == Node::Kind::Conditional) return of_operands(scope, node, around, 1);
  if (gives_an_index(node)) {
    Demand demand;
    demand.add_index();
    return demand;
  }
  Demand demand = node.kind == Node::Kind::Reduction ? demand_of(scope, node.operands[1], around)
                                                     : of_operands(scope, node, around);
  static constexpr std::array<std::string_view, 6> keep_bool{"&", "|", "xor", "~", "min", "max"};
  if (std::ranges::find(keep_bool, node.text) == keep_bool.end()) demand.add_arithmetic();
  return demand;
}

bool gives_an_index(const Node& node) {
  const std::optional<Op> op = node.kind == Node::Kind::Reduction ? reduction_named(node.text) : std::nullopt;
  return op && operation(*op).is(Operation::Locates);
}

bool works_on_bits(const Node& node) {
  const bool is_operator = node.kind == Node::Kind::Unary || node.kind == Node::Kind::Binary;
  return is_operator && !is_logical(node) && !operation(operator_named(node.text)).takes(Type::F64);
}

bool has_quotient(const Scope& scope, const Node& node) {
  if (const std::optional<Number> number = scope.literal(node)) return !number->is_whole();
  if (is_logical(node) || works_on_bits(node) || gives_an_index(node)) return false;
  if (node.kind == Node::Kind::Reduction) return has_quotient(scope, node.operands[1]);
  if (node.kind == Node::Kind::Reference && !is_call(node)) return !has_whole_entries(scope, scope.resolve(node));
  if (node.kind == Node::Kind::Reference && is_conversion(function_of(node)->op)) return false;
  return node.text == "/" ||
         std::ranges::any_of(values_in(node), [&](const Node& operand) { return has_quotient(scope, operand); });
}

bool is_whole(const Scope& scope, const Node& node) {
  if (const std::optional<Number> number = scope.literal(node)) return number->is_whole();
  if (is_logical(node)) return true;
  if (node.kind == Node::Kind::Reduction || node.text == "/") return false;
  if (node.kind == Node::Kind::Reference && !is_call(node))
    return is_exact(of_name(scope, node).type()) && has_whole_entries(scope, scope.resolve(node));
  if (node.kind == Node::Kind::Reference) {
    const Function function = *function_of(node);
    if (is_conversion(function.op)) return is_exact(function.target);
    if (!operation(function.op).takes(Type::I64)) return false;
  }
  if (works_on_bits(node)) return is_exact(demand_of(scope, node).type());
  // The right operand of a long sum is the short one.
  return std::ranges::all_of(values_in(node) | std::views::reverse,
                             [&](const Node& operand) { return is_whole(scope, operand); });
}

bool is_index_arithmetic(const Scope& scope, const Node& node) {
  bool varies = false;
  return is_polynomial(scope, node, varies) && varies;
}

}  // namespace systole
