#include "backend/native/stationary/nest.h"

#include <algorithm>

#include "backend/native/stationary/recurrence.h"
#include "ir/analysis/index_space.h"
#include "ir/transform/reductions.h"
#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

/// An equation that reads nothing of its own group: a reduction, or else a single step at each point.
Nest nest_of_equation(const Plan& plan, const Equation& equation) {
  const Expr& value = *equation.value;
  const bool reduces = value.kind == Expr::Kind::Reduce;
  Nest nest{.parallel = equation.indices, .sequential = value.indices};
  for (const IndexId index : nest.indices()) nest.names[index] = plan.system.indices[index].name;

  const IndexSpace space(plan.system, nest.indices());
  const Guard steps = term_domain(equation);
  const Guard parallel_box = space.bounding_box(equation.domain, nest.parallel);
  nest.box = parallel_box && space.bounding_box(steps, nest.sequential);
  nest.points = space.simplified(equation.domain, parallel_box);
  nest.steps = space.simplified(steps, nest.box);

  if (reduces) {
    nest.accumulators = {{value.type, make_constant(identity_of(value.op, value.type)),
                          reduction_step(value, Placeholder{}.as_expr(value.type), value.operands[0])}};
    // Where points take different steps, the blocks of steps depend on how threads share the points.
    if (depends_on_order(value) && nest.steps.is_always()) nest.accumulators[0].regroups = value.op;
  } else {
    nest.accumulators = {{value.type, nullptr, equation.value}};
  }
  const Guard kept = plan.homes[equation.variable].kept.substitute(by_position(equation.subscripts));
  nest.stores = {
      {Store::When::AfterSteps, 0, equation.variable, equation.subscripts, space.simplified(kept, equation.domain)}};
  return nest;
}

}  // namespace

std::vector<IndexId> Nest::indices() const {
  std::vector<IndexId> all = parallel;
  all.insert(all.end(), sequential.begin(), sequential.end());
  return all;
}

bool Nest::stores_each_step() const { return std::ranges::count(stores, Store::When::AfterEachStep, &Store::when) > 0; }

IndexId Nest::add_unit_index(const System& system, std::vector<IndexId>& list) {
  auto index = static_cast<IndexId>(system.indices.size());
  while (std::ranges::count(indices(), index) > 0) ++index;
  list.insert(list.begin(), index);
  box = box && Guard::equal(Affine::index(index), Affine::number(0));
  return index;
}

std::variant<std::vector<Nest>, Refusal> nests_of(const Plan& plan, const Group& group) {
  const auto equation = [&](size_t at) -> const Equation& { return plan.system.equations[at]; };
  if (std::ranges::any_of(group.equations, [&](size_t at) { return group.is_read_by(*equation(at).value); })) {
    std::variant<Nest, Refusal> found = nest_of_recurrence(plan, group);
    if (const auto* refusal = std::get_if<Refusal>(&found)) return *refusal;
    return std::vector{std::get<Nest>(std::move(found))};
  }
  if (std::ranges::all_of(group.equations, [&](size_t at) { return equation(at).indices.empty(); })) {
    return Refusal{"it computes single values, with no index to spread over lanes"};
  }
  std::vector<Nest> nests;
  nests.reserve(group.equations.size());
  for (const size_t at : group.equations) nests.push_back(nest_of_equation(plan, equation(at)));
  return nests;
}

}  // namespace systole::native::stationary
