#include "backend/native/joins.h"

#include <algorithm>

#include "backend/native/fusion.h"
#include "backend/native/pointwise.h"
#include "backend/native/sweep/members.h"

namespace systole::native {
namespace {

/// How far ahead a group looks for others to join, so that the time stays in proportion to a long program.
constexpr size_t most_groups_ahead = 32;

/// A local and the output in whose array it lives are one thing here.
VariableId array_of(const Plan& plan, VariableId variable) {
  return plan.homes[variable].array >= 0 ? plan.homes[variable].array : variable;
}

/// The variables that the reader uses and that lie in the arrays of the writer.
std::vector<VariableId> needs_of(const Plan& plan, const Group& reader, const Group& writer) {
  std::vector<VariableId> needed;
  for (const VariableId used : variables_used(plan.system, reader)) {
    const auto holds_it = [&](VariableId variable) { return array_of(plan, variable) == array_of(plan, used); };
    if (std::ranges::any_of(writer.variables, holds_it)) needed.push_back(used);
  }
  return needed;
}

/// Returns the position of the joined group, or the one given if nothing joins.
size_t join_from(Plan& plan, size_t first, bool strict_fp) {
  std::vector<Group>& groups = plan.groups;
  std::variant<sweep::Sweep, Refusal> found = sweep::sweep_of(plan, groups[first], strict_fp);
  if (std::holds_alternative<Refusal>(found)) return first;
  const size_t end = std::min(groups.size(), first + most_groups_ahead);
  Group joined = groups[first];
  std::vector<Group> before;
  std::vector<Group> after;
  for (size_t at = first + 1; at < end; ++at) {
    const Group& next = groups[at];
    const bool waits = std::ranges::any_of(after, [&](const Group& it) { return !needs_of(plan, next, it).empty(); });
    const std::vector<VariableId> needed = needs_of(plan, next, joined);
    if (!waits && std::ranges::all_of(needed, [&](VariableId variable) { return joined.defines(variable); })) {
      if (auto wider = sweep::sweep_of(plan, united(joined, next), strict_fp);
          !std::holds_alternative<Refusal>(wider)) {
        joined = united(joined, next);
        found = std::move(wider);
        continue;
      }
    }
    (waits || !needed.empty() ? after : before).push_back(next);
  }
  if (joined.equations == groups[first].equations || !std::get<sweep::Sweep>(found).pays()) return first;
  const size_t position = first + before.size();
  before.push_back(std::move(joined));
  before.insert(before.end(), after.begin(), after.end());
  const auto at = [&](size_t number) { return groups.begin() + static_cast<std::ptrdiff_t>(number); };
  groups.insert(groups.erase(at(first), at(end)), before.begin(), before.end());
  return position;
}

}  // namespace

void join_lines(Plan& plan) {
  const auto pays = [&](const Group& first, const Group& next) {
    const std::set<VariableId> used = variables_used(plan.system, first);
    return std::ranges::any_of(variables_used(plan.system, next), [&](VariableId it) { return used.contains(it); }) &&
           std::ranges::all_of(needs_of(plan, next, first), [&](VariableId it) { return first.defines(it); }) &&
           can_share_lines(plan, united(first, next));
  };
  for (Group& group : std::exchange(plan.groups, {})) {
    plan.groups.push_back(std::move(group));
    for (; plan.groups.size() > 1 && pays(plan.groups.end()[-2], plan.groups.back()); plan.groups.pop_back())
      plan.groups.end()[-2] = united(plan.groups.end()[-2], plan.groups.back());
  }
}

void join_sweeps(Plan& plan, bool strict_fp) {
  for (size_t at = 0; at < plan.groups.size();) {
    // Groups that have moved ahead of a joined one get their own turn.
    if (join_from(plan, at, strict_fp) == at) ++at;
  }
}

}  // namespace systole::native
