#include "ir/transform/rewrites/unroll.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/transform/choices.h"
#include "ir/transform/picks.h"
#include "ir/transform/rewrites/editing.h"

namespace systole::rewrites {
namespace {

constexpr int64_t largest_range = 8;
/// The most copies of a term that one PE gets.
constexpr int64_t most_copies = 256;

using Values = std::map<IndexId, Affine>;

class Unrolling {
 public:
  Unrolling(Rewritten& program, const std::vector<VariableId>& variables)
      : program_(program), system_(program.system), variables_(variables.begin(), variables.end()) {}

  std::set<VariableId> unroll(const std::set<IndexId>& spared) {
    if (!choose_indices(spared)) return variables_;
    for (const VariableId id : std::exchange(variables_, {})) variables_.insert(as_local(program_, id));
    for (const Equation& equation : std::exchange(system_.equations, {})) {
      if (variables_.contains(equation.variable))
        add_copies(equation);
      else
        system_.equations.push_back(equation);
    }
    for (const VariableId id : std::set(variables_)) drop_subscripts(id);

    std::vector<std::string> names;
    for (const IndexId index : small_) names.push_back(system_.indices[index].name);
    program_.rewrites.push_back({"unroll", fmt::format("each PE takes all values of {}", fmt::join(names, ", "))});
    return variables_;
  }

 private:
  /// Those that are unrolled.
  std::vector<IndexId> small_among(std::vector<IndexId> indices) const {
    std::erase_if(indices, [&](IndexId index) { return !small_.contains(index); });
    return indices;
  }

  bool choose_indices(const std::set<IndexId>& spared) {
    const std::set<VariableId> picked = picked_variables(system_);
    std::vector<Site> sites;
    for (const Equation& equation : system_.equations) {
      if (!variables_.contains(equation.variable)) continue;
      if (picked.contains(equation.variable) || contains(*equation.value, Expr::Kind::Pick)) return false;
      sites.push_back({nullptr, equation.indices, equation.domain});
      for (const Site& site : sites_of(equation, Expr::Kind::Reduce)) {
        if (operation(site.expr->op).is(Operation::Locates)) return false;
        sites.push_back({nullptr, site_of_operand(site, 0).indices, site.expr->guard});
      }
    }
    for (const Site& site : sites)
      for (const IndexId index : site.indices)
        if (is_small(system_.indices[index].range) && !spared.contains(index)) small_.insert(index);
    for (const Site& site : sites) {
      for (const Guard& conjunct : conjuncts_of(site.domain)) {
        const bool is_plain = conjunct.operands.empty() && conjunct.value.is_linear() &&
                              conjunct.value.params.empty() && conjunct.value.indices.size() == 1;
        if (!is_plain) std::erase_if(small_, [&](IndexId index) { return conjunct.uses(index); });
      }
    }
    return !small_.empty() && std::ranges::all_of(sites, [&](const Site& site) {
      int64_t copies = 1;
      for (const IndexId index : small_among(site.indices)) copies *= system_.indices[index].range.extent().constant;
      return copies <= most_copies;
    });
  }

  /// Takes the small indices out of the list and the guard, and returns their values that the guard passed.
  std::vector<Values> take_values(std::vector<IndexId>& indices, Guard& guard) const {
    const std::vector<IndexId> small = small_among(indices);
    std::erase_if(indices, [&](IndexId index) { return small_.contains(index); });
    Guard theirs;
    for (const Guard& conjunct : conjuncts_of(std::exchange(guard, {}))) {
      Guard& owner = std::ranges::any_of(small, [&](IndexId index) { return conjunct.uses(index); }) ? theirs : guard;
      owner = std::move(owner) && conjunct;
    }
    std::vector<Values> all(1);
    for (const IndexId index : small) {
      const Range& range = system_.indices[index].range;
      for (const Values& before : std::exchange(all, {}))
        for (int64_t value = range.first.constant; value <= range.last.constant; ++value)
          all.emplace_back(before)[index] = Affine::number(value);
    }
    std::erase_if(all, [&](const Values& values) { return !theirs.substitute(values).holds({}); });
    return all;
  }

  ExprPtr unrolled(const ExprPtr& node) const {
    if (small_among(node->indices).empty()) return node;
    auto rest = std::make_shared<Expr>(*node);
    const std::vector<Values> terms = take_values(rest->indices, rest->guard);
    ExprPtr all = rest->indices.empty() || terms.empty() ? make_constant(identity_of(node->op, node->type)) : nullptr;
    for (const Values& values : terms) {
      const ExprPtr term = substitute(node->operands[0], values);
      all = all ? of_terms(*node, all, term) : term;
    }
    rest->operands = {all};
    return rest->indices.empty() ? all : rest;
  }

  void add_copies(Equation equation) {
    equation.value = rewrite(equation.value, [&](const ExprPtr& node) { return unrolled(node); });
    for (const Values& values : take_values(equation.indices, equation.domain)) {
      Equation& copy = system_.equations.emplace_back(equation);
      for (Affine& subscript : copy.subscripts) subscript = subscript.substitute(values);
      copy.value = substitute(copy.value, values);
    }
  }

  /// Gives the variable's elements to one variable for each value of the subscripts that are now constant.
  void drop_subscripts(VariableId id) {
    const size_t rank = system_.variables[id].rank;
    std::vector<bool> is_fixed(rank, true);
    for (const Equation& equation : system_.equations)
      for (size_t at = 0; equation.variable == id && at < rank; ++at)
        is_fixed[at] = is_fixed[at] && equation.subscripts[at].is_constant();
    if (std::ranges::count(is_fixed, true) == 0) return;
    const auto part_of = [&](const std::vector<Affine>& element, bool fixed) {
      std::vector<Affine> part;
      for (size_t at = 0; at < rank; ++at)
        if (is_fixed[at] == fixed) part.push_back(element[at]);
      return part;
    };

    std::map<Vector, VariableId> helpers;
    for (Equation& equation : system_.equations) {
      if (equation.variable != id) continue;
      Vector key;
      std::string suffix;
      std::vector<Affine> element = equation.subscripts;
      int kept = 0;
      for (size_t at = 0; at < rank; ++at) {
        if (!is_fixed[at]) element[at] = Affine::index(kept++);
        if (is_fixed[at]) suffix += fmt::format("_{}", std::abs(key.emplace_back(element[at].constant)));
      }
      if (!helpers.contains(key)) helpers[key] = add_helper(program_, id, suffix, kept, element);
      equation.variable = helpers.at(key);
      equation.subscripts = part_of(equation.subscripts, false);
      variables_.insert(equation.variable);
    }
    for (Equation& equation : system_.equations) {
      equation.value = rewrite_sites(equation, [&](const Site& site) {
        const Expr& read = *site.expr;
        if (read.variable != id) return site.expr;
        const std::vector<Affine> fixed = part_of(read.affine, true);
        std::vector<Choice> choices;
        for (const auto& [key, helper] : helpers) {
          Choice choice{{}, make_read(helper, read.type, part_of(read.affine, false), read.span)};
          for (size_t at = 0; at < key.size(); ++at)
            choice.points = choice.points && Guard::equal(fixed[at], Affine::number(key[at]));
          if (choice.points.is_always()) return choice.value;
          choices.push_back(std::move(choice));
        }
        return choices.empty() ? site.expr : chosen_among(IndexSpace(system_, site.indices), site.domain, choices);
      });
    }
  }

  Rewritten& program_;
  System& system_;
  std::set<VariableId> variables_;
  std::set<IndexId> small_;
};

}  // namespace

std::set<VariableId> unroll_small_indices(Rewritten& program, const std::vector<VariableId>& variables,
                                          const std::set<IndexId>& spared) {
  return Unrolling(program, variables).unroll(spared);
}

bool is_small(const Range& range) {
  return range.first.is_constant() && range.last.is_constant() && range.extent().constant <= largest_range;
}

ExprPtr of_terms(const Expr& reduction, const ExprPtr& first, const ExprPtr& second) {
  const Op eager = reduction.op == Op::And ? Op::BitAnd : reduction.op == Op::Or ? Op::BitOr : reduction.op;
  return make_apply(can_fail(*second) ? eager : reduction.op, reduction.type, {first, second}, reduction.span,
                    reduction.overflow);
}

}  // namespace systole::rewrites
