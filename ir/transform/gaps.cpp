#include "ir/transform/gaps.h"

#include <algorithm>

#include "ir/analysis/index_space.h"
#include "ir/traverse.h"

namespace systole {
namespace {

/// The reduction as one over the terms before a gap and one over those after it, or null if it has no gap.
ExprPtr on_both_sides(const System& system, const Site& site) {
  const Expr& reduction = *site.expr;
  if (contains(reduction, Expr::Kind::Pick) || contains(*reduction.operands[0], Expr::Kind::Reduce)) return nullptr;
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

}  // namespace

System split_reductions_at_gaps(System system, const PassOptions& options) {
  for (Equation& equation : system.equations) {
    if (options.keep_elements || !contains(*equation.value, Expr::Kind::Reduce)) continue;
    equation.value = rewrite_sites(equation, [&](const Site& site) {
      const Expr& node = *site.expr;
      const bool may_split = node.kind == Expr::Kind::Reduce && node.overflow == Overflow::Wraps &&
                             !operation(node.op).is(Operation::Lazy) && (is_exact(node.type) || !options.strict_fp);
      const ExprPtr parts = may_split ? on_both_sides(system, site) : nullptr;
      return parts ? parts : site.expr;
    });
  }
  return system;
}

}  // namespace systole
