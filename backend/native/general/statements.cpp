#include "backend/native/general/statements.h"

#include <algorithm>
#include <set>
#include "ir/analysis/index_space.h"
#include "ir/transform/reductions.h"

namespace systole::native {
namespace {

/// isl writes out the terms of a reduction that has so few at all sizes.
constexpr int64_t most_unrolled_terms = 4;

/// Gives the variable scratch memory, unless its home has room for all of it.
void place(Statements& statements, const Plan& plan, VariableId variable) {
  const Guard& kept = plan.homes[variable].kept;
  if (kept.is_always()) return;
  statements.homes[variable] = -1;
  if (kept.is_never()) return;

  System& system = statements.system;
  const Variable original = system.variables[variable];
  Equation copy{.variable = static_cast<VariableId>(system.variables.size()), .indices = first_indices(original.rank)};
  copy.subscripts = as_affines(copy.indices);
  copy.domain = kept && to_guard(defined_elements(plan.system, variable), copy.indices);
  copy.value = make_read(variable, original.type, copy.subscripts);
  system.variables.push_back(original);
  system.equations.push_back(std::move(copy));
  statements.homes.push_back(variable);
}

/// Whether a reduction waits for its own earlier results, and takes its terms from along the rows of matrices. Loops
/// that mix the terms of several results would leave the rows, and keep each running value in memory.
bool is_dot_product(const System& system, const Group& group, const std::vector<Group>& cycles,
                    const Equation& equation) {
  const Expr& reduction = *equation.value;
  if (reduction.indices.size() != 1 || contains(reduction, Expr::Kind::Pick)) return false;
  const IndexId index = reduction.indices.front();
  const auto has_it = [&](const Affine& subscript) { return subscript.uses(index); };
  const auto leaves_its_row = [&](const Expr& node) {
    return node.kind == Expr::Kind::Read && !node.affine.empty() &&
           (std::any_of(node.affine.begin(), node.affine.end() - 1, has_it) ||
            (group.defines(node.variable) && node.affine.size() > 2));
  };
  const auto is_bound = [&](const Guard& conjunct) { return !conjunct.uses(index) || is_bound_on(conjunct, index); };
  const auto is_its_cycle = [&](const Group& cycle) {
    return cycle.defines(equation.variable) && cycle.is_read_by(reduction);
  };
  const Guard terms = term_domain(equation);
  const Guard has_more = terms && terms.substitute({{index, Affine::index(index) + most_unrolled_terms}});
  return !any_node(reduction, leaves_its_row) && !IndexSpace(system, term_indices(equation)).is_empty(has_more) &&
         std::ranges::all_of(conjuncts_of(reduction.guard), is_bound) && std::ranges::any_of(cycles, is_its_cycle);
}

}  // namespace

Statements make_statements(const Plan& plan, const Group& group, Reductions reductions) {
  const System& whole = plan.system;
  Statements statements{{whole.source, whole.params, whole.allowed, whole.indices, whole.variables},
                        {},
                        {},
                        isl::union_set::empty(isl_context()),
                        isl::union_map::empty(isl_context())};
  System& system = statements.system;

  for (size_t variable = 0; variable < system.variables.size(); ++variable) statements.homes.push_back(variable);

  const std::vector<Group> cycles = groups_of(whole, variable_graph(whole));
  std::set<ExprPtr> accumulators;
  for (const size_t at : group.equations) {
    const Equation& equation = plan.system.equations[at];
    const bool reduces = equation.value->kind == Expr::Kind::Reduce;
    if (reduces && reductions == Reductions::Fastest && group.is_read_by(*equation.value) &&
        is_dot_product(whole, group, cycles, equation)) {
      statements.has_whole_reductions = true;
      system.equations.push_back(equation);
    } else if (reduces) {
      const auto [start, update, so_far] = reduce_in_place(equation);
      system.equations.insert(system.equations.end(), {start, update});
      accumulators.insert(so_far);
      if (depends_on_order(*equation.value)) statements.float_updates.insert(system.equations.size() - 1);
    } else {
      system.equations.push_back(equation);
    }
  }
  for (const VariableId variable : group.variables) place(statements, plan, variable);
  const auto recurs = [&](const Group& part) {
    return std::ranges::any_of(part.equations,
                               [&](size_t at) { return part.is_read_by(*whole.equations[at].value); }) &&
           group.defines(part.variables.front());
  };
  statements.gains_from_fusion = group.variables.size() == 1 ||
                                 std::ranges::count(statements.homes, VariableId(-1)) > 0 ||
                                 std::ranges::any_of(cycles, recurs);

  for (size_t at = 0; at < system.equations.size(); ++at) {
    statements.domain = statements.domain.unite(domain_of(system, at).coalesce());
    std::vector<isl::map>& accesses = statements.accesses.emplace_back(1, writes_of(system, at));
    for (const Site& site : reads_of(system.equations[at])) accesses.push_back(elements_read(system, at, site));
  }
  for (const Dependence& dependence : dependences_of(system.equations)) {
    const isl::map pairs = pairs_of(system, dependence);
    const bool is_update = dependence.source == dependence.sink && accumulators.contains(dependence.read.expr);
    const Expr& value = *system.equations[dependence.sink].value;
    if (is_update && reductions == Reductions::FreeExtremes && is_integer(value.type) &&
        (value.op == Op::Min || value.op == Op::Max))
      continue;
    add_to(statements.dependences, is_update ? pairs.intersect(lexicographic_order(pairs.space().domain())) : pairs);
  }
  statements.dependences = statements.dependences.coalesce();
  return statements;
}

}  // namespace systole::native
