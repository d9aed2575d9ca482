#include "backend/native/plan.h"

#include <algorithm>
#include <array>

#include "backend/native/fusion.h"
#include "backend/native/joins.h"
#include "backend/native/separation.h"
#include "ir/analysis/storage.h"
#include "ir/transform/picks.h"

namespace systole::native {
namespace {

/// One place where an equation reads a local.
struct Use {
  VariableId reader;
  isl::set elements;
  bool is_picked;  ///< Data chooses among them, so they all have to be stored, however the reader is run.
};

/// So the n × n scores of n vectors are stored if those have 64 elements, as they are if a param gives that number.
bool fills_vectors(const Affine& extent) { return !extent.is_constant() || extent.constant >= 16; }

class PlanBuilder {
 public:
  PlanBuilder(System system, Fusion fusion)
      : plan_{std::move(system), {}, {}},
        system_(plan_.system),
        needs_(fuse(system_, variable_graph(system_), fusion)),
        uses_(needs_.size()) {
    const std::vector<Occurrences> occurrences = occurrences_of(system_);
    for (VariableId variable = 0; variable < std::ssize(occurrences); ++variable)
      for (const auto& [at, site] : occurrences[variable].reads)
        if (const VariableId reader = system_.equations[at].variable; reader != variable && is_local(variable))
          uses_[variable].push_back({reader, elements_read(system_, at, site).range(),
                                     picked_variables(*system_.equations[at].value).contains(variable)});
  }

  Plan plan() && {
    while (!find_homes()) {
    }
    std::erase_if(plan_.groups, [&](const Group& group) { return move_into_output(group); });
    return std::move(plan_);
  }

 private:
  bool is_local(VariableId variable) const { return system_.variables[variable].role == Variable::Role::Local; }

  /// Groups the equations and gives every variable a home. If some home would be too large, joins its variable to the
  /// readers instead and returns false.
  bool find_homes() {
    plan_.groups = groups_of(system_, needs_);
    plan_.homes.assign(system_.variables.size(), {});
    kept_.clear();
    for (VariableId id = 0; id < static_cast<VariableId>(system_.variables.size()); ++id) {
      if (!is_local(id)) plan_.homes[id] = {Guard::always(), id, Layout::of_box(system_.variables[id])};
    }
    bool settled = true;
    for (const Group& group : plan_.groups) {
      for (const VariableId variable : group.variables) {
        if (!is_local(variable) || keep_what_is_read(variable, group)) continue;
        join_to_readers(variable, group);
        settled = false;
      }
    }
    return settled;
  }

  /// Joins those that read too much of it, or all of them if it takes several to do so.
  void join_to_readers(VariableId variable, const Group& group) {
    const auto reads_too_much = [&](const Use& use) {
      return !group.defines(use.reader) && !is_small(Layout::distinct(use.elements));
    };
    const bool joins_all = std::ranges::none_of(uses_[variable], reads_too_much);
    for (const Use& use : uses_[variable]) {
      if (joins_all || reads_too_much(use)) needs_[variable].push_back(use.reader);
    }
  }

  /// Returns whether the home is small enough.
  bool keep_what_is_read(VariableId variable, const Group& group) {
    const isl::set defined = defined_elements(system_, variable);
    isl::set kept = isl::set::empty(defined.space());
    for (const Use& use : uses_[variable]) {
      if (!group.defines(use.reader)) kept = kept.unite(use.elements);
    }
    if (kept.is_empty()) return true;
    kept = kept.coalesce();
    kept_.emplace(variable, kept);

    Home& home = plan_.homes[variable];
    home.kept = to_guard(kept.gist(defined), first_indices(system_.variables[variable].rank));
    home.layout = Layout::distinct(kept);
    const auto is_picked_later = [&](const Use& use) { return use.is_picked && !group.defines(use.reader); };
    return is_small(home.layout) || std::ranges::any_of(uses_[variable], is_picked_later);
  }

  /// Whether it has no more long dimensions than some input or output, by either measure of what is long.
  bool is_small(const Layout& layout) const {
    return std::ranges::any_of(std::array{is_large, fills_vectors}, [&](const auto is_long) {
      const auto is_long_axis = [&](const Axis& axis) {
        return std::ranges::any_of(axis.extent.pieces, [&](const auto& piece) { return is_long(piece.second); });
      };
      const int64_t rank = std::ranges::count_if(layout.axes, is_long_axis);
      return rank <= 1 || std::ranges::any_of(system_.variables, [&](const Variable& variable) {
               return std::ranges::count_if(variable.box, is_long, &Range::extent) >= rank;
             });
    });
  }

  /// If the group only copies what is kept of a local to an output, makes the output's array the local's home.
  bool move_into_output(const Group& group) {
    if (group.equations.size() != 1) return false;
    const Equation& copy = system_.equations[group.equations[0]];
    const Expr& read = *copy.value;
    if (is_local(copy.variable) || read.kind != Expr::Kind::Read) return false;
    if (!kept_.contains(read.variable) || plan_.homes[read.variable].array != -1) return false;

    Layout layout;
    for (size_t at = 0; at < copy.subscripts.size(); ++at) {
      const Affine& target = copy.subscripts[at];
      const auto source = std::ranges::find_if(read.affine, [&](const Affine& subscript) {
        return target.uses_indices() && !(subscript - target).uses_indices();
      });
      if (source == read.affine.end()) return false;
      const Range& range = system_.variables[copy.variable].box[at];
      layout.axes.push_back(
          {static_cast<int>(source - read.affine.begin()), range.first + (*source - target), range.extent()});
    }
    const isl::set copied = elements_read(system_, group.equations[0], reads_of(copy)[0]).range();
    if (!kept_.at(read.variable).is_subset(copied)) return false;
    plan_.homes[read.variable].array = copy.variable;
    plan_.homes[read.variable].layout = std::move(layout);
    return true;
  }

  Plan plan_;
  const System& system_;
  Digraph needs_;                       ///< For each variable, those that must be computed before it or with it.
  std::vector<std::vector<Use>> uses_;  ///< By the variable read.
  std::map<VariableId, isl::set> kept_;
};

}  // namespace

std::set<VariableId> variables_used(const System& system, const Group& group) {
  std::set<VariableId> used(group.variables.begin(), group.variables.end());
  for (const size_t at : group.equations) {
    any_node(*system.equations[at].value, [&](const Expr& node) {
      if (node.variable >= 0) used.insert(node.variable);
      return false;
    });
  }
  return used;
}

Plan make_plan(const System& system, const PassOptions& options) {
  const Fusion fusion = options.keep_elements ? Fusion::InStep : Fusion::Sweeps;
  Plan plan = PlanBuilder(run_passes(native_pipeline(), system, options), fusion).plan();
  if (options.keep_elements) return plan;
  separate_equations(plan);
  join_sweeps(plan, options.strict_fp);
  separate_borders(plan);
  join_lines(plan);
  return plan;
}

}  // namespace systole::native
