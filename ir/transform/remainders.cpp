#include "ir/transform/remainders.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/polyhedra.h"
#include "ir/lattice.h"
#include "ir/transform/choices.h"
#include "ir/traverse.h"

namespace systole {
namespace {

/// A dividend may stay within this many multiples of its divisor, on either side of 0.
constexpr int64_t most_multiples = 4;
constexpr size_t most_cases = 64;

/// The value of an integer expression at some points.
struct Case {
  Guard points;
  Affine value;
};
/// They cover the site. None stands for an expression that isn't affine in parts.
using Cases = std::vector<Case>;

bool has_subscript_with(const Expr& read, std::initializer_list<Op> ops) {
  const bool is_checked = read.kind == Expr::Kind::Lookup || read.kind == Expr::Kind::Pick;
  return is_checked && any_node(read, [&](const Expr& it) {
           return it.kind == Expr::Kind::Apply && std::ranges::count(ops, it.op) > 0;
         });
}

class SiteCases {
 public:
  SiteCases(const System& system, const Site& site) : system_(system), site_(site), space_(system, site.indices) {}

  ExprPtr as_reads() const {
    const Expr& node = *site_.expr;
    const bool is_pick = node.kind == Expr::Kind::Pick;
    std::vector<std::pair<Guard, std::vector<Affine>>> combinations(1);
    for (const ExprPtr& operand : std::span(node.operands).subspan(is_pick ? 1 : 0))
      if (!extend(combinations, cases_of(*operand))) return site_.expr;
    std::vector<Choice> choices;
    for (const auto& [points, values] : combinations) {
      std::vector<Affine> subscripts = is_pick ? node.affine : values;
      for (Affine& subscript : subscripts)
        if (is_pick) subscript = subscript.substitute(substitution(node.chosen, values));
      if (!space_.implies(site_.domain && points, exists(node.variable, subscripts))) return site_.expr;
      choices.push_back({points, make_read(node.variable, node.type, subscripts, node.span)});
    }
    return chosen_among(space_, site_.domain, choices);
  }

  /// For a Read. Each quotient that has only a few values gets a case for each, as that of `(i+1) % 512` has.
  ExprPtr without_quotients() const {
    const Expr& read = *site_.expr;
    std::vector<std::pair<Guard, std::vector<Affine>>> combinations(1);
    for (const Affine& subscript : read.affine) {
      Affine linear = subscript;
      linear.quotients.clear();
      Cases cases = subscript.quotients.size() == 1 ? values_of(subscript.quotients.front(), linear) : Cases{};
      if (cases.empty()) cases = {{{}, subscript}};
      if (!extend(combinations, cases)) return site_.expr;
    }
    std::vector<Choice> choices;
    choices.reserve(combinations.size());
    for (const auto& [points, subscripts] : combinations)
      choices.push_back({points, make_read(read.variable, read.type, subscripts, read.span)});
    return chosen_among(space_, site_.domain, choices);
  }

 private:
  /// Adds a subscript to each combination of the others. Returns whether there are some, and few enough.
  static bool extend(std::vector<std::pair<Guard, std::vector<Affine>>>& combinations, const Cases& cases) {
    for (const auto& [points, values] : std::exchange(combinations, {}))
      for (const Case& one : cases) combinations.emplace_back(points && one.points, values).second.push_back(one.value);
    return !combinations.empty() && combinations.size() <= most_cases;
  }

  Cases values_of(const Affine::Quotient& quotient, const Affine& rest) const {
    if (!quotient.numerator.is_linear()) return {};
    Cases cases = combined(Op::Mod, {}, quotient.numerator, Affine::number(quotient.divisor));
    for (Case& one : cases)
      one.value = rest + quotient.coefficient * ((quotient.numerator - one.value).constant / quotient.divisor);
    return cases;
  }

  Guard exists(VariableId id, const std::vector<Affine>& subscripts) const {
    const Variable& variable = system_.variables[id];
    if (variable.is_given()) return variable.contains(subscripts);
    return to_guard(defined_elements(system_, id), first_indices(variable.rank)).substitute(by_position(subscripts));
  }

  Cases cases_of(const Expr& expr) const {
    if (expr.kind == Expr::Kind::IndexValue) return {{{}, expr.affine[0]}};
    if (expr.kind == Expr::Kind::Constant && is_integer(expr.type) && expr.constant.whole() == expr.constant.integer)
      return {{{}, Affine::number(expr.constant.integer)}};
    if (expr.kind == Expr::Kind::Apply && expr.op == Op::Select) return chosen(expr);
    if (expr.kind != Expr::Kind::Apply || !is_integer(expr.type) ||
        (expr.overflow != Overflow::Exact && expr.op != Op::Min && expr.op != Op::Max))
      return {};
    Cases first = cases_of(*expr.operands[0]);
    if (expr.op == Op::Convert) return first;
    Cases found;
    if (expr.op == Op::Abs)
      for (const Case& a : first)
        std::ranges::move(combined(Op::Max, a.points, a.value, -a.value), std::back_inserter(found));
    if (expr.operands.size() != 2) return found;
    for (const Case& b : cases_of(*expr.operands[1])) {
      for (const Case& a : first) {
        const Cases more = combined(expr.op, a.points && b.points, a.value, b.value);
        if (more.empty() || found.size() > most_cases) return {};
        found.insert(found.end(), more.begin(), more.end());
      }
    }
    return found;
  }

  Cases chosen(const Expr& select) const {
    const Expr& test = *select.operands[0];
    if (test.kind != Expr::Kind::Test) return {};
    Cases found;
    for (const auto& [branch, points] : {std::pair(1, test.guard), {2, !test.guard}}) {
      const Cases cases = cases_of(*select.operands[branch]);
      if (cases.empty()) return {};
      for (const Case& one : cases) found.push_back({points && one.points, one.value});
    }
    return found;
  }

  Cases combined(Op op, const Guard& points, const Affine& a, const Affine& b) const {
    if (op == Op::Add) return {{points, a + b}};
    if (op == Op::Sub) return {{points, a - b}};
    if (op == Op::Mul && a.is_constant()) return {{points, a.constant * b}};
    if (op == Op::Mul && b.is_constant()) return {{points, b.constant * a}};
    if (op == Op::Min || op == Op::Max) {
      // A tie goes to the one that moves, so that only the points past the bound are a case apart.
      const auto& [moving, bound] = a.uses_indices() ? std::pair(a, b) : std::pair(b, a);
      const Guard is_within = op == Op::Min ? Guard::at_most(moving, bound) : Guard::at_most(bound, moving);
      Cases found{{points && !is_within, bound}, {points && is_within, moving}};
      std::erase_if(found, [&](const Case& one) { return space_.is_empty(site_.domain && one.points); });
      return found.empty() ? Cases{{Guard::never(), moving}} : found;
    }
    if (op != Op::Mod) return {};
    const Guard reached = site_.domain && points;
    if (!space_.implies(reached, Range{-most_multiples * b, (most_multiples + 1) * b - 1}.contains(a))) return {};
    // The case with no wrap comes last, where it needs no test.
    Cases found;
    for (int64_t multiple = -most_multiples; multiple <= most_multiples; ++multiple) {
      const Guard part = points && Range{{}, b - 1}.contains(a - multiple * b);
      if (multiple != 0 && !space_.is_empty(site_.domain && part)) found.push_back({part, a - multiple * b});
    }
    found.push_back({points && Range{{}, b - 1}.contains(a), a});
    return found;
  }

  const System& system_;
  const Site& site_;
  IndexSpace space_;
};

System with_cases_of(std::initializer_list<Op> ops, System system) {
  const auto has_cases = [&](const Expr& node) { return has_subscript_with(node, ops); };
  for (Equation& equation : system.equations) {
    if (!any_node(*equation.value, has_cases)) continue;
    equation.value = rewrite_sites(equation, [&](const Site& site) {
      return has_cases(*site.expr) ? SiteCases(system, site).as_reads() : site.expr;
    });
  }
  return system;
}

}  // namespace

System with_remainders_as_cases(System system) { return with_cases_of({Op::Mod}, std::move(system)); }

System with_clamps_as_cases(System system) {
  const auto has_quotient = [](const Expr& node) {
    return node.kind == Expr::Kind::Read && !std::ranges::all_of(node.affine, &Affine::is_linear);
  };
  for (Equation& equation : system.equations) {
    if (!any_node(*equation.value, has_quotient) || contains(*equation.value, Expr::Kind::Pick)) continue;
    equation.value = rewrite_sites(equation, [&](const Site& site) {
      return has_quotient(*site.expr) ? SiteCases(system, site).without_quotients() : site.expr;
    });
  }
  return with_cases_of({Op::Min, Op::Max, Op::Abs, Op::Select}, std::move(system));
}

}  // namespace systole
