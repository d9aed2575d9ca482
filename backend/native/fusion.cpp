#include "backend/native/fusion.h"

#include <algorithm>

#include "backend/native/plan.h"

namespace systole::native {
namespace {

/// More than this would not fit the registers, and the time to order a group's loops grows faster than the group.
constexpr size_t most_fused_equations = 32;

/// A subscript, and whether it counts up.
using Direction = std::pair<size_t, bool>;

/// Adds the directions in which the equation reads the group. Returns false for a read from farther away.
bool add_directions(const Equation& equation, const Group& group, std::set<Direction>& found) {
  if (equation.value->kind == Expr::Kind::Reduce) return false;
  for (const ExprPtr& read : group.reads_in(equation.value)) {
    const std::optional<Vector> distance = uniform_distance(equation.subscripts, read->affine);
    if (!distance) return false;
    for (size_t at = 0; at < distance->size(); ++at) {
      if (std::abs((*distance)[at]) > longest_history) return false;
      if ((*distance)[at] != 0) found.emplace(at, (*distance)[at] > 0);
    }
  }
  return true;
}

std::optional<std::set<Direction>> directions_of(const System& system, const Group& readers, const Group& read) {
  std::set<Direction> directions;
  for (const size_t at : readers.equations)
    if (!add_directions(system.equations[at], read, directions)) return std::nullopt;
  return directions;
}

bool keeps_to_lines(const System& system, const Group& source, const Group& reader, Fusion fusion) {
  if (source.equations.size() + reader.equations.size() > most_fused_equations) return false;
  const Group both = united(source, reader);
  const auto own = directions_of(system, source, both);
  const auto all = directions_of(system, both, both);
  if (!all || own->empty()) return false;
  const auto picks = [&](size_t at) { return contains(*system.equations[at].value, Expr::Kind::Pick); };
  const bool may_turn =
      fusion == Fusion::Sweeps && swept_subscript(system, both) && std::ranges::none_of(both.equations, picks);
  if (all->size() > 1 && !may_turn) return false;
  // A mere copy costs nothing apart: the source is computed in its place.
  return reader.equations.size() > 1 || system.equations[reader.equations.front()].value->kind != Expr::Kind::Read;
}

/// Whether the reader needs the source by way of a variable of neither.
bool has_third_between(const Digraph& needs, const Group& source, const Group& reader) {
  std::vector<VariableId> open = reader.variables;
  std::set<VariableId> seen(open.begin(), open.end());
  while (!open.empty()) {
    const VariableId variable = open.back();
    open.pop_back();
    for (const VariableId next : needs[variable]) {
      if (source.defines(next) && !reader.defines(variable)) return true;
      if (!source.defines(next) && seen.insert(next).second) open.push_back(next);
    }
  }
  return false;
}

}  // namespace

Group united(const Group& a, const Group& b) {
  Group both;
  std::ranges::set_union(a.variables, b.variables, std::back_inserter(both.variables));
  std::ranges::set_union(a.equations, b.equations, std::back_inserter(both.equations));
  return both;
}

std::optional<size_t> swept_subscript(const System& system, const Group& group) {
  const auto directions = directions_of(system, group, group);
  if (!directions || directions->empty() || directions->begin()->first != directions->rbegin()->first ||
      system.variables[group.variables.front()].rank < 2)
    return std::nullopt;
  return directions->begin()->first;
}

bool turns_round(const System& system, const Group& group) { return directions_of(system, group, group)->size() > 1; }

Digraph fuse(const System& system, Digraph needs, Fusion fusion) {
  std::vector<Group> groups = groups_of(system, needs);
  std::map<VariableId, size_t> group_of;
  const auto join_a_source = [&](size_t reader) {
    std::set<size_t> sources;
    for (const VariableId variable : groups[reader].variables) group_of[variable] = reader;
    for (const VariableId variable : groups[reader].variables)
      for (const VariableId read : needs[variable])
        if (group_of.contains(read) && group_of[read] != reader) sources.insert(group_of[read]);
    const auto source = std::ranges::find_if(sources, [&](size_t at) {
      return keeps_to_lines(system, groups[at], groups[reader], fusion) &&
             !has_third_between(needs, groups[at], groups[reader]);
    });
    if (source == sources.end()) return false;
    needs[groups[*source].variables.front()].push_back(groups[reader].variables.front());
    groups[reader] = united(groups[*source], groups[reader]);
    return true;
  };
  for (size_t reader = 0; reader < groups.size();)
    if (!join_a_source(reader)) ++reader;
  return needs;
}

}  // namespace systole::native
