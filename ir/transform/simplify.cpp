#include "ir/transform/simplify.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/dependences.h"
#include "ir/analysis/sets.h"
#include "ir/analysis/storage.h"

namespace systole {
namespace {

constexpr int64_t most_inlined_nodes = 128;
/// A vector's way to memory and back takes about as long as these.
constexpr int64_t most_recomputed_nodes = 24;

bool is_slow(const Expr& node) {
  return node.kind == Expr::Kind::Lookup || node.kind == Expr::Kind::Pick || node.kind == Expr::Kind::Test ||
         operation(node.op).cost != Operation::Cheap;
}

bool is_read_of(const Expr& node, VariableId variable) {
  return node.kind == Expr::Kind::Read && node.variable == variable;
}

bool is_local(const System& system, VariableId variable) {
  return system.variables[variable].role == Variable::Role::Local;
}

/// Edits a system's equations, and keeps track of which read what, so that an edit costs no more than its own size.
class Editor {
 public:
  explicit Editor(System& system) : system_(system), readers_(system.variables.size()) {
    for (size_t at = 0; at < system.equations.size(); ++at) note_reads(at);
  }

  const std::set<size_t>& readers(VariableId variable) const { return readers_[variable]; }

  void replace_reads(VariableId variable, const std::function<ExprPtr(const Expr& read)>& replacement) {
    readers_.resize(system_.variables.size());
    for (const size_t at : std::exchange(readers_[variable], {})) {
      ExprPtr& value = system_.equations[at].value;
      value =
          rewrite(value, [&](const ExprPtr& node) { return is_read_of(*node, variable) ? replacement(*node) : node; });
      note_reads(at);
    }
  }

  /// The equation defines nothing from now on, but keeps its position until `finish`.
  void remove(size_t at) {
    for (const VariableId read : variables_read(*system_.equations[at].value)) readers_[read].erase(at);
    system_.equations[at].variable = -1;
  }

  void finish() {
    std::erase_if(system_.equations, [](const Equation& equation) { return equation.variable < 0; });
  }

 private:
  void note_reads(size_t at) {
    for (const VariableId read : variables_read(*system_.equations[at].value)) readers_[read].insert(at);
  }

  System& system_;
  std::vector<std::set<size_t>> readers_;  ///< The equations that read each variable.
};

/// The expression with 0 for each part that reads, but that guards keep from being evaluated at any size.
ExprPtr without_dead_reads(const System& system, const Site& site) {
  const Expr& expr = *site.expr;
  if (expr.operands.empty() || !contains(expr, Expr::Kind::Read)) return site.expr;
  auto rebuilt = std::make_shared<Expr>(expr);
  for (size_t at = 0; at < expr.operands.size(); ++at) {
    const Site inner = site_of_operand(site, at);
    const bool is_dead =
        !condition_for(expr, at).is_always() && contains(*inner.expr, Expr::Kind::Read) &&
        to_set(space_of(system, "", inner.indices.size()), inner.indices, inner.domain && system.allowed).is_empty();
    rebuilt->operands[at] =
        is_dead ? make_constant(Scalar::zero(inner.expr->type), inner.expr->span) : without_dead_reads(system, inner);
  }
  return rebuilt;
}

/// For an equation that copies another element of its own variable: the element at which each chain of copies starts.
std::optional<std::vector<Affine>> start_of_copies(const System& system, size_t copy) {
  const Equation& equation = system.equations[copy];
  // { V[element] -> V[the element that it copies] }
  const isl::map step =
      writes_of(system, copy).reverse().apply_range(elements_read(system, copy, reads_of(equation)[0]));
  const std::optional<isl::map> path = exact_closure(step);
  if (!path) return std::nullopt;
  const isl::set starts = defined_elements(system, equation.variable).subtract(step.domain());
  return formula_of(path->intersect_range(starts).unite(starts.identity()));
}

int64_t nodes_in(const Expr& expr) {
  int64_t nodes = 1;
  for (const ExprPtr& operand : expr.operands) nodes += nodes_in(*operand);
  return nodes;
}

/// Decides which equations are better computed where they are read.
class InliningPolicy {
 public:
  InliningPolicy(const System& system, const Editor& editor)
      : system_(system), editor_(editor), largest_rank_(largest_rank(system)) {
    for (const Group& group : groups_of(system, variable_graph(system))) {
      const auto recurs = [&](size_t at) { return group.is_read_by(*system.equations[at].value); };
      if (std::ranges::any_of(group.equations, recurs))
        recurrent_.insert(group.variables.begin(), group.variables.end());
    }
  }

  /// It pays for a mere copy, and for a value that is computed once, or takes less to compute again than to store. LLVM
  /// computes the copies of an expression at one point once. A recurrence may run a point at a time, so inlining into
  /// one pays only if the value is too large to store.
  bool pays(const Equation& equation) const {
    if (equation.value->kind == Expr::Kind::Read || equation.value->kind == Expr::Kind::Constant) return true;
    const auto large = [&](IndexId index) { return is_large(system_.indices[index].range.extent()); };
    const bool can_be_stored = std::ranges::count_if(equation.indices, large) <= largest_rank_;
    const int64_t nodes = nodes_in(*equation.value);
    if (can_be_stored && nodes > most_inlined_nodes) return false;
    int64_t copies = 0;
    std::vector<std::pair<size_t, std::vector<Affine>>> computed;
    bool is_in_recurrence = false;
    for (const size_t at : editor_.readers(equation.variable)) {
      for (const Site& read : reads_of(system_.equations[at])) {
        if (read.expr->variable != equation.variable) continue;
        ++copies;
        if (read.indices.size() > equation.indices.size() || (copies > 1 && copies * nodes > most_inlined_nodes))
          return false;
        is_in_recurrence = is_in_recurrence || recurrent_.contains(system_.equations[at].variable);
        if (std::ranges::count(computed, std::pair(at, read.expr->affine)) == 0)
          computed.emplace_back(at, read.expr->affine);
      }
    }
    if (is_in_recurrence) return !can_be_stored && computed.size() <= 1;
    return computed.size() <= 1 ||
           ((std::ssize(computed) - 1) * nodes <= most_recomputed_nodes && !any_node(*equation.value, is_slow));
  }

 private:
  const System& system_;
  const Editor& editor_;
  int largest_rank_;
  std::set<VariableId> recurrent_;  ///< The variables that depend on themselves.
};

}  // namespace

System drop_unused(System system, const PassOptions&) {
  const std::vector<Occurrences> occurrences = occurrences_of(system);
  std::vector<VariableId> pending = system.outputs();
  std::set<VariableId> needed(pending.begin(), pending.end());
  std::map<size_t, Equation> kept;
  while (!pending.empty()) {
    const VariableId variable = pending.back();
    pending.pop_back();
    for (const size_t at : occurrences[variable].definitions) {
      if (domain_of(system, at).is_empty()) continue;
      Equation& equation = kept[at] = system.equations[at];
      equation.value = without_dead_reads(system, {equation.value, equation.indices, equation.domain});
      for (const VariableId read : variables_read(*equation.value))
        if (needed.insert(read).second) pending.push_back(read);
    }
  }
  system.equations.clear();
  for (auto& [at, equation] : kept) system.equations.push_back(std::move(equation));
  return system;
}

System separate_outputs(System system, const PassOptions&) {
  const std::vector<Occurrences> occurrences = occurrences_of(system);
  Editor editor(system);
  for (const VariableId output : system.outputs()) {
    if (defined_elements(system, output).is_subset(elements_of(system, output))) continue;
    const Variable declared = system.variables[output];
    const auto local = static_cast<VariableId>(system.variables.size());
    system.variables.push_back({.name = declared.name,
                                .type = declared.type,
                                .rank = declared.rank,
                                .span = declared.span,
                                .notation = declared.notation});
    for (const size_t at : occurrences[output].definitions) system.equations[at].variable = local;
    editor.replace_reads(output, [&](const Expr& read) { return make_read(local, read.type, read.affine, read.span); });

    Equation copy{.variable = output, .span = declared.span, .left = declared.span};
    for (const Range& range : declared.box) {
      copy.indices.push_back(static_cast<IndexId>(system.indices.size()));
      system.indices.push_back({fmt::format("subscript{}", copy.indices.size()), range, declared.span});
    }
    copy.subscripts = as_affines(copy.indices);
    copy.domain = declared.contains(copy.subscripts);
    copy.value = make_read(local, declared.type, copy.subscripts, declared.span);
    system.equations.push_back(std::move(copy));
  }
  return system;
}

System skip_copies(System system, const PassOptions& options) {
  if (options.keep_elements) return system;
  Editor editor(system);
  for (size_t at = 0; at < system.equations.size(); ++at) {
    const VariableId variable = system.equations[at].variable;
    if (!is_local(system, variable) || !is_read_of(*system.equations[at].value, variable)) continue;
    const std::optional<std::vector<Affine>> start = start_of_copies(system, at);
    if (!start) continue;
    editor.remove(at);
    editor.replace_reads(variable, [&](const Expr& read) {
      return make_read(variable, read.type, compose(*start, read.affine), read.span);
    });
  }
  editor.finish();
  return system;
}

System inline_equations(System system, const PassOptions& options) {
  if (options.keep_elements) return system;
  const std::vector<Occurrences> occurrences = occurrences_of(system);
  Editor editor(system);
  const InliningPolicy policy(system, editor);
  for (size_t at = 0; at < system.equations.size(); ++at) {
    const Equation& equation = system.equations[at];
    const VariableId variable = equation.variable;
    if (!is_local(system, variable) || occurrences[variable].definitions.size() != 1 ||
        editor.readers(variable).contains(at) || contains(*equation.value, Expr::Kind::Reduce) ||
        !policy.pays(equation))
      continue;
    const std::optional<std::vector<Affine>> point = formula_of(writes_of(system, at).reverse());
    if (!point) continue;
    editor.remove(at);
    editor.replace_reads(variable, [&](const Expr& read) {
      return substitute(equation.value, substitution(equation.indices, compose(*point, read.affine)));
    });
  }
  editor.finish();
  // Where it is inlined, an equation may always take the same branch.
  return drop_unused(std::move(system));
}

System without_params(System system, const Sizes& sizes) {
  const auto fix = [&](Range& range) { range = {range.first.at(sizes), range.last.at(sizes)}; };
  for (Index& index : system.indices) fix(index.range);
  for (Variable& variable : system.variables) {
    std::ranges::for_each(variable.box, fix);
    variable.guard = variable.guard.at(sizes);
  }
  for (Equation& equation : system.equations) {
    for (Affine& subscript : equation.subscripts) subscript = subscript.at(sizes);
    equation.domain = equation.domain.at(sizes);
    equation.value = without_params(equation.value, sizes);
  }
  system.params.clear();
  system.allowed = Guard::always();
  return system;
}

ExprPtr without_params(const ExprPtr& expr, const Sizes& sizes) {
  return rewrite(expr, [&](const ExprPtr& node) {
    auto fixed = std::make_shared<Expr>(*node);
    for (Affine& value : fixed->affine) value = value.at(sizes);
    fixed->guard = node->guard.at(sizes);
    return fixed;
  });
}

}  // namespace systole
