#include "backend/native/tiled/updates.h"

#include <algorithm>

#include "ir/analysis/index_space.h"
#include "ir/traverse.h"

namespace systole::native::tiled {
namespace {

using stationary::Nest;
using stationary::Store;

/// The statement and the others that run throughout the inside of its domain. None if the domain is flat.
std::vector<size_t> companions_of(const System& system, const Placement& placement, size_t number) {
  const IndexSpace space(system, placement.coordinates);
  const Guard inside = inside_of(placement, number);
  if (space.is_empty(inside)) return {};
  std::vector<size_t> found = {number};
  for (size_t other = 0; other < placement.statements.size(); ++other) {
    if (other != number && space.implies(inside, placement.statements[other].equation.domain)) found.push_back(other);
  }
  return found;
}

/// Whether the statement's values are read only at their own point and at the next along the coordinate, so that a
/// tile has to store just those of its last row.
bool only_passes_along(const System& system, const Placement& placement, size_t statement, IndexId flow) {
  Guard farther = Guard::at_most(Affine::index(as_source(flow)) + 2, Affine::index(flow));
  for (const IndexId coordinate : placement.coordinates) {
    if (coordinate != flow) farther = farther || runs_forward(coordinate);
  }
  return std::ranges::none_of(placement.dependences, [&](const Ordering& dependence) {
    return dependence.source == statement && dependence.is_flow &&
           ever(system, placement.statements, dependence, farther);
  });
}

ExprPtr with_placeholders(const Placement& placement, const std::vector<size_t>& members, const ExprPtr& value) {
  return rewrite(value, [&](const ExprPtr& node) {
    for (size_t at = 0; at < members.size(); ++at) {
      if (!same(*node, *placement.statements[members[at]].previous)) continue;
      return Placeholder{Placeholder::Kind::Before, static_cast<int>(at)}.as_expr(node->type);
    }
    return node;
  });
}

std::optional<Nest> nest_of(const System& system, const Placement& placement, const std::vector<size_t>& members,
                            IndexId step) {
  Nest nest{.parallel = placement.coordinates, .sequential = {step}, .names = placement.names};
  std::erase(nest.parallel, step);
  for (const size_t member : std::span(members).subspan(1)) {
    const Statement& statement = placement.statements[member];
    const std::optional<IndexId> flow = placement.step_coordinate(statement);
    if (!flow || flow == step || flow == placement.lane_coordinate || flow != nest.flow.value_or(*flow) ||
        statement.reduces || !only_passes_along(system, placement, member, *flow)) {
      return std::nullopt;
    }
    nest.flow = flow;
  }

  const auto reads_a_member = [&](const Expr& node) {
    return std::ranges::any_of(members,
                               [&](size_t at) { return placement.statements[at].equation.variable == node.variable; });
  };
  for (const size_t member : members) {
    const Statement& statement = placement.statements[member];
    const ExprPtr next = with_placeholders(placement, members, statement.equation.value);
    if (nest.flow && any_node(*next, reads_a_member)) return std::nullopt;
    const bool stays = member == members.front();
    nest.stores.push_back({stays ? Store::When::AfterSteps : Store::When::AfterEachStep,
                           static_cast<int>(nest.accumulators.size()), statement.equation.variable,
                           statement.equation.subscripts});
    nest.accumulators.push_back(
        {next->type, stays ? statement.previous : nullptr, next, stays ? nullptr : statement.previous});
  }
  return nest;
}

/// With one slant over two parallel coordinates, every row and column of a box that is cut to fit it has a point.
void find_slant(const Guard& domain, Nest& nest, Update& update) {
  for (const Guard& conjunct : conjuncts_of(domain)) {
    const auto bounds_it = [&](IndexId coordinate) { return is_bound_on(conjunct, coordinate); };
    const bool is_slant = update.slant.is_always() && !nest.flow && nest.parallel.size() == 2 &&
                          std::ranges::all_of(nest.parallel, bounds_it) && !conjunct.uses(nest.sequential.front());
    Guard& part = is_slant ? update.slant : update.bounds;
    part = part && conjunct;
  }
  nest.points = nest.steps = update.slant;
}

}  // namespace

Guard inside_of(const Placement& placement, size_t statement) {
  const Guard& domain = placement.statements[statement].equation.domain;
  Guard inside = domain;
  for (const IndexId coordinate : placement.coordinates) {
    inside = inside && domain.substitute({{coordinate, Affine::index(coordinate) + 1}});
  }
  return inside;
}

std::vector<Update> find_updates(const Request& request, const Placement& placement, const Layouts& layouts) {
  const System& system = request.plan.system;
  const auto is_all_kept = [&](size_t member) {
    return request.group.defines(placement.statements[member].equation.variable);
  };
  std::vector<Update> updates;
  for (size_t number = 0; number < placement.statements.size(); ++number) {
    const Statement& statement = placement.statements[number];
    const Equation& equation = statement.equation;
    const std::optional<IndexId> step = placement.step_coordinate(statement);
    if (!step || stride_along(layouts.at(equation.variable), equation.subscripts, *step) != 0) continue;
    const std::vector<size_t> members = companions_of(system, placement, number);
    if (members.empty() || std::any_of(members.begin() + 1, members.end(), is_all_kept)) continue;
    if (std::optional<Nest> nest = nest_of(system, placement, members, *step)) {
      Update& update = updates.emplace_back(Update{members});
      find_slant(equation.domain, *nest, update);
      update.tiling = stationary::choose_tiling(system, request.target, layouts, *nest);
      if (update.tiling.packs(stationary::Operand::Side::Column) && can_read_columns_in_place(layouts, update.tiling))
        update.of_few_rows =
            stationary::choose_tiling(system, request.target, layouts, *nest, stationary::Scale::FewRows);
    }
  }
  return updates;
}

}  // namespace systole::native::tiled
