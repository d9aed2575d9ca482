#include "mapping/localize/stages.h"

#include <algorithm>
#include <set>
#include <utility>

#include "mapping/search/candidates.h"

namespace systole::mapping {
namespace {

using StagePtr = std::shared_ptr<const Stage>;

/// Up to this many groups of variables are merged one by one. Each merge places all their variables anew, so more are
/// merged half with half.
constexpr size_t most_merged_singly = 24;

/// The variables that these read in their starting values, or else in their other definitions.
std::set<VariableId> read_by(const PreparedSystem& program, const auto& variables, bool in_starting_values) {
  std::set<VariableId> found;
  for (const VariableId variable : variables)
    for (const Definition& definition : program.recurrences[variable].definitions)
      if (definition.is_starting_value() == in_starting_values)
        for (const Access& access : definition.accesses) found.insert(access.read->variable);
  return found;
}

bool computes_any(const Stage& stage, const std::set<VariableId>& variables) {
  return std::ranges::any_of(variables, [&](VariableId variable) { return stage.computes(variable); });
}

/// Whether the later stage may evaluate a starting value that reads the earlier one. It evaluates those of whatever it
/// reads, also of a variable that has nothing else and so is in no stage.
bool starts_from(const PreparedSystem& program, const Stage& later, const Stage& earlier) {
  std::set<VariableId> evaluated = read_by(program, later.variables, false);
  evaluated.insert(later.variables.begin(), later.variables.end());
  for (size_t known = 0; std::exchange(known, evaluated.size()) < evaluated.size();) {
    std::set<VariableId> read = read_by(program, evaluated, true);
    if (computes_any(earlier, read)) return true;
    evaluated.merge(read);
  }
  return false;
}

size_t most_axes(const PreparedSystem& program, const StagePtr& stage) {
  const LiveOut none;
  return CandidateSearch(program, stage, none).most_axes();
}

/// How many axes its best array has fewer than its indices would allow; none if it has no array.
std::optional<size_t> axes_lost(const PreparedSystem& program, const StagePtr& stage) {
  const size_t axes = most_axes(program, stage);
  return axes == 0 ? std::nullopt : std::optional(std::min<size_t>(2, stage->dimensions() - 1) - axes);
}

/// The variables at their nearest places, unless those at their operands give a plainer array, or the only one.
StagePtr stage_of(const PreparedSystem& program, const std::vector<VariableId>& variables) {
  auto nearest = std::make_shared<const Stage>(place(program, variables, PlacementRule::Nearest));
  if (variables.size() == 1 || !nearest->outer.empty() ||
      (nearest->is_uniform && nearest->wiring.directions <= nearest->dimensions()))
    return nearest;
  auto following = std::make_shared<const Stage>(place(program, variables, PlacementRule::AtOperands));
  if (nearest->is_uniform) return following->is_uniform && following->wiring < nearest->wiring ? following : nearest;
  const size_t axes = most_axes(program, following);
  return axes > 0 && axes >= most_axes(program, nearest) ? following : nearest;
}

/// The two as one stage; null if they are better apart.
StagePtr merged(const PreparedSystem& program, const StagePtr& earlier, const StagePtr& later) {
  if (program.passes_of(earlier->variables[0]) || program.passes_of(later->variables[0])) return nullptr;
  // A starting value may read only memory.
  if (starts_from(program, *later, *earlier)) return nullptr;
  for (const VariableId variable : later->variables)
    for (const MayRead& read : program.recurrences[variable].may_reads)
      if (earlier->computes(read.variable)) return nullptr;
  if (earlier->indices != later->indices && !computes_any(*earlier, read_by(program, later->variables, false)))
    return nullptr;
  // A sequential sum would make the stage that feeds it sequential too.
  if (program.recurrences[later->variables[0]].is_sequential() && earlier->named_dimensions() > 1) return nullptr;
  std::vector<VariableId> variables = earlier->variables;
  variables.insert(variables.end(), later->variables.begin(), later->variables.end());
  StagePtr both = stage_of(program, variables);
  if (both->wiring.non_uniform > earlier->wiring.non_uniform + later->wiring.non_uniform) return nullptr;
  const std::optional<size_t> lost = axes_lost(program, both);
  if (!lost || (*lost > 0 && axes_lost(program, earlier) == 0 && axes_lost(program, later) == 0)) return nullptr;
  return both;
}

std::vector<StagePtr> stages_of(const PreparedSystem& program, std::span<const std::vector<VariableId>> groups) {
  if (groups.size() == 1) return {stage_of(program, groups[0])};
  const size_t split = groups.size() <= most_merged_singly ? groups.size() - 1 : groups.size() / 2;
  std::vector<StagePtr> stages = stages_of(program, groups.first(split));
  for (StagePtr stage : stages_of(program, groups.subspan(split))) {
    for (StagePtr both; !stages.empty() && (both = merged(program, stages.back(), stage)); stage = both)
      stages.pop_back();
    stages.push_back(stage);
  }
  return stages;
}

/// Adds what a read needs of earlier stages. Whoever reads a starting value evaluates it, and so makes its reads too.
void add_live_outs(const PreparedSystem& program, const Stage& reader, const Access& access, LiveOut& live_out) {
  const VariableId variable = access.read->variable;
  const Recurrence& recurrence = program.recurrences[variable];
  if (recurrence.definitions.empty()) return;
  const isl::set elements = map_of(access.domain, access.read->affine).range();
  if (!reader.computes(variable) && recurrence.is_placed())
    add_live_out(live_out, variable, elements.intersect(program.placed[variable]));
  for (const Definition& start : recurrence.definitions) {
    if (!start.is_starting_value()) continue;
    for (const auto& [read, domain] : start.accesses)
      if (const isl::set needed = domain.intersect(elements); !needed.is_empty())
        add_live_outs(program, reader, {read, needed}, live_out);
  }
}

void add_live_outs(const PreparedSystem& program, const Stage& stage, LiveOut& live_out) {
  for (const VariableId variable : stage.variables) {
    for (const Definition& definition : program.recurrences[variable].definitions)
      for (const Access& access : definition.accesses) add_live_outs(program, stage, access, live_out);
    for (const MayRead& read : program.recurrences[variable].may_reads)
      add_live_out(live_out, read.variable, read.elements.range().intersect(program.placed[read.variable]));
  }
}

}  // namespace

StageList split_into_stages(const PreparedSystem& program) {
  std::vector<VariableId> roots;
  roots.reserve(program.copies.size());
  for (const Copy& copy : program.copies) roots.push_back(copy.source);
  std::vector<std::vector<VariableId>> groups = dependence_order(program, roots);
  for (std::vector<VariableId>& group : groups)
    std::erase_if(group, [&](VariableId variable) { return !program.recurrences[variable].is_placed(); });
  std::erase(groups, std::vector<VariableId>());
  if (groups.empty()) return {};
  StageList list{stages_of(program, groups)};
  for (const StagePtr& stage : list.stages) add_live_outs(program, *stage, list.live_out);
  return list;
}

}  // namespace systole::mapping
