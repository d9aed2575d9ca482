#include "ir/transform/gaps.h"

#include <algorithm>

#include "ir/analysis/index_space.h"
#include "ir/analysis/storage.h"
#include "ir/traverse.h"

namespace systole {
namespace {

/// The reduction as one over the terms before a gap and one over those after it, or null if it has no gap.
ExprPtr on_both_sides_of_gap(const System& system, const Site& site) {
  const Expr& reduction = *site.expr;
  std::vector<Guard> others = conjuncts_of(reduction.guard);
  const auto gap = std::ranges::find_if(others, [&](const Guard& conjunct) {
    const auto is_bound = [&](const Guard& side) { return is_bound_on(side, reduction.indices.back()); };
    return conjunct.kind == Guard::Kind::Any && conjunct.operands.size() == 2 &&
           std::ranges::all_of(conjunct.operands, is_bound);
  });
  if (gap == others.end()) return nullptr;
  const std::vector<Guard> sides = gap->operands;
  others.erase(gap);
  if (!IndexSpace(system, site_of_operand(site, 0).indices).is_empty(site.domain && sides[0] && sides[1]))
    return nullptr;
  std::vector<ExprPtr> parts;
  for (const Guard& side : sides) {
    auto part = std::make_shared<Expr>(reduction);
    part->guard = side;
    for (const Guard& other : others) part->guard = std::move(part->guard) && other;
    parts.push_back(std::move(part));
  }
  return reduction_step(reduction, parts[0], parts[1]);
}

/// The expression where the test has that value, without the branches that are then never taken.
ExprPtr given_that(const ExprPtr& expr, const Guard& test, bool value) {
  return rewrite(expr, [&](const ExprPtr& node) {
    // It stays a test, so that the reads which it rules out are still known to be ruled out.
    if (node->kind == Expr::Kind::Test && node->guard == test)
      return make_test(value ? Guard::always() : Guard::never());
    if (!is_lazy(*node) || node->operands[0]->kind != Expr::Kind::Test) return node;
    const bool holds = node->operands[0]->guard.is_always();
    if (!holds && !node->operands[0]->guard.is_never()) return node;
    if (node->op == Op::Select) return node->operands[holds ? 1 : 2];
    return node->operands[holds == (node->op == Op::And) ? 1 : 0];
  });
}

/// The reduction as one on each side of a diagonal that its term tests for, as in `j < i ? … : …`, or else null.
ExprPtr on_both_sides_of_test(const System& system, const Expr& reduction) {
  const IndexId index = reduction.indices.back();
  if (!is_large(system.indices[index].range.extent())) return nullptr;
  const Expr* test = nullptr;
  any_node(reduction, [&](const Expr& node) {
    const bool is_diagonal = node.kind == Expr::Kind::Test && node.guard.kind == Guard::Kind::NonNegative &&
                             is_bound_on(node.guard, index) && node.guard.value.indices.size() == 2;
    if (is_diagonal) test = &node;
    return is_diagonal;
  });
  if (!test) return nullptr;
  std::vector<ExprPtr> parts;
  for (const bool value : {true, false}) {
    auto part = std::make_shared<Expr>(reduction);
    part->guard = reduction.guard && (value ? test->guard : !test->guard);
    part->operands = {given_that(reduction.operands[0], test->guard, value)};
    if (!same(*part->operands[0], *make_constant(identity_of(reduction.op, reduction.type)))) parts.push_back(part);
  }
  return parts.empty() ? nullptr : parts.size() == 1 ? parts[0] : reduction_step(reduction, parts[0], parts[1]);
}

}  // namespace

System split_reductions_at_gaps(System system, const PassOptions& options) {
  for (Equation& equation : system.equations) {
    if (options.keep_elements || !contains(*equation.value, Expr::Kind::Reduce)) continue;
    equation.value = rewrite_sites(equation, [&](const Site& site) {
      const Expr& node = *site.expr;
      const bool may_split = node.kind == Expr::Kind::Reduce && node.overflow == Overflow::Wraps &&
                             !operation(node.op).is(Operation::Lazy) && (is_exact(node.type) || !options.strict_fp);
      if (!may_split || contains(node, Expr::Kind::Pick) || contains(*node.operands[0], Expr::Kind::Reduce))
        return site.expr;
      ExprPtr parts = on_both_sides_of_gap(system, site);
      if (!parts) parts = on_both_sides_of_test(system, node);
      return parts ? parts : site.expr;
    });
  }
  return system;
}

}  // namespace systole
