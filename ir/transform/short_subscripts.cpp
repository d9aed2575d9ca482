#include "ir/transform/short_subscripts.h"

#include <algorithm>

#include "ir/analysis/storage.h"
#include "ir/transform/rewrites/editing.h"
#include "ir/transform/rewrites/unroll.h"

namespace systole {
namespace {

/// Beyond these, the copies take longer to compile than vectors along the subscript would take to run.
constexpr int64_t most_equations = 40;
constexpr int64_t most_nodes = 512;
/// Each trial copies the system.
constexpr int most_trials = 16;

class Splitter {
 public:
  explicit Splitter(System system) : system_(std::move(system)), largest_rank_(largest_rank(system_)) {}

  System result() && {
    std::vector<std::vector<VariableId>> groups;
    for (const Group& group : groups_of(system_, variable_graph(system_)))
      if (has_short_subscript(group)) groups.push_back(group.variables);
    groups.resize(std::min<size_t>(groups.size(), most_trials));
    for (const std::vector<VariableId>& variables : groups) try_to_split(group_of(system_, variables));
    return std::move(system_);
  }

 private:
  template <typename Variables>
  static Group group_of(const System& system, const Variables& variables) {
    Group group{{variables.begin(), variables.end()}, {}};
    for (size_t at = 0; at < system.equations.size(); ++at)
      if (group.defines(system.equations[at].variable)) group.equations.push_back(at);
    return group;
  }

  bool is_short(IndexId index) const { return rewrites::is_small(system_.indices[index].range); }

  int64_t large_among(const std::vector<IndexId>& indices) const {
    return std::ranges::count_if(indices, [&](IndexId id) { return is_large(system_.indices[id].range.extent()); });
  }

  bool some_equation(const Group& group, const std::function<bool(const Equation&)>& test) const {
    return std::ranges::any_of(group.equations, [&](size_t at) { return test(system_.equations[at]); });
  }

  bool recurs(const Group& group) const {
    return some_equation(group, [&](const Equation& equation) { return group.is_read_by(*equation.value); });
  }

  bool has_short_subscript(const Group& group) const {
    const auto is_short_subscript = [&](const Affine& subscript) {
      return subscript.params.empty() && subscript.is_linear() &&
             std::ranges::all_of(subscript.indices, [&](const auto& term) { return is_short(term.first); });
    };
    return some_equation(group, [&](const Equation& equation) {
      return large_among(equation.indices) > 0 && std::ranges::any_of(equation.subscripts, is_short_subscript) &&
             (group.is_read_by(*equation.value) || shares_a_large_term(equation));
    });
  }

  bool shares_a_large_term(const Equation& equation) const {
    return contains(*equation.value, Expr::Kind::Reduce) && any_node(*equation.value, [&](const Expr& read) {
             if (read.kind != Expr::Kind::Read || system_.variables[read.variable].role != Variable::Role::Local)
               return false;
             std::vector<IndexId> used;
             for (const Affine& subscript : read.affine)
               if (!subscript.indices.empty()) used.push_back(subscript.indices.begin()->first);
             return large_among(used) > largest_rank_;
           });
  }

  /// The indices that number independent recurrences, which are better off in lanes.
  std::set<IndexId> independent_indices(const Group& group) const {
    std::set<IndexId> independent;
    std::set<IndexId> crossed;
    for (const size_t at : group.equations) {
      const Equation& equation = system_.equations[at];
      for (const ExprPtr& read : group.reads_in(equation.value))
        for (const Affine& subscript : equation.subscripts)
          for (const auto& [index, _] : subscript.indices)
            (std::ranges::count(read->affine, subscript) > 0 ? independent : crossed).insert(index);
    }
    std::erase_if(independent, [&](IndexId index) { return crossed.contains(index); });
    return independent;
  }

  static bool is_small_enough(const System& system, const Group& group) {
    int64_t nodes = 0;
    for (const size_t at : group.equations)
      any_node(*system.equations[at].value, [&](const Expr&) { return ++nodes > most_nodes; });
    return std::ssize(group.equations) <= most_equations && nodes <= most_nodes;
  }

  void try_to_split(const Group& group) {
    const auto would_regroup = [&](const Expr& node) {
      return !is_exact(node.type) && std::ranges::any_of(node.indices, [&](IndexId index) { return is_short(index); });
    };
    if (some_equation(group, [&](const Equation& equation) { return any_node(*equation.value, would_regroup); }))
      return;
    Rewritten trial(system_);
    const Group parts =
        group_of(trial.system, rewrites::unroll_small_indices(trial, group.variables, independent_indices(group)));
    const auto is_split = [&](VariableId variable) {
      return std::ranges::count(trial.system.equations, variable, &Equation::variable) == 0 && parts.defines(variable);
    };
    if (std::ranges::none_of(parts.variables, is_split) || !is_small_enough(trial.system, parts)) return;
    // If only the short subscript counted the steps, each of them would now be a pass over memory.
    const auto is_among_parts = [&](const Group& cycle) { return parts.defines(cycle.variables.front()); };
    if (recurs(group) && std::ranges::none_of(rewrites::recurrent_groups(trial.system), is_among_parts)) return;
    system_ = std::move(trial.system);
  }

  System system_;
  int largest_rank_;
};

}  // namespace

System split_short_subscripts(System system, const PassOptions& options) {
  return options.keep_elements ? std::move(system) : Splitter(std::move(system)).result();
}

}  // namespace systole
