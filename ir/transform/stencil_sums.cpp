#include "ir/transform/stencil_sums.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/dependences.h"
#include "ir/analysis/index_space.h"
#include "ir/transform/rewrites/unroll.h"

namespace systole {
namespace {

constexpr int64_t most_terms = 49;
/// So few terms are never worth a loop.
constexpr size_t fewest_looped_terms = 5;
/// Nor are these, where each step of a recurrence waits for them.
constexpr size_t fewest_looped_states = 7;
/// Along one index, a longer window runs as well in a register tile.
constexpr size_t longest_line_window = 8;
constexpr int64_t most_nodes = 1024;

using Values = std::map<IndexId, Affine>;

/// All the values of the indices, the first outermost, unless they are many or depend on the sizes.
std::vector<Values> values_of(const System& system, const std::vector<IndexId>& indices) {
  std::vector<Values> all(1);
  for (const IndexId index : indices) {
    const Range& range = system.indices[index].range;
    if (!range.first.is_constant() || !range.last.is_constant() ||
        range.extent().constant > most_terms / std::ssize(all))
      return {};
    for (const Values& outer : std::exchange(all, {})) {
      for (int64_t value = range.first.constant; value <= range.last.constant; ++value)
        all.emplace_back(outer)[index] = Affine::number(value);
    }
    if (all.empty()) break;
  }
  return all;
}

/// A read of a const table's entry as that number.
ExprPtr with_entries(const System& system, const ExprPtr& expr) {
  return rewrite(expr, [&](const ExprPtr& node) {
    if (node->kind != Expr::Kind::Read || !system.variables[node->variable].values) return node;
    const Variable& table = system.variables[node->variable];
    if (!table.contains(node->affine).is_always()) return node;
    int64_t position = 0;
    for (size_t at = 0; at < table.box.size(); ++at)
      position = position * table.box[at].extent().constant + (node->affine[at] - table.box[at].first).constant;
    return make_constant(table.values->get(position), node->span);
  });
}

/// A reduction at its place in an equation.
class Reduction {
 public:
  Reduction(const System& system, const Group& group, const Equation& equation, const Site& site)
      : system_(system),
        group_(group),
        equation_(equation),
        site_(site),
        node_(*site.expr),
        terms_(values_of(system, node_.indices)) {}

  bool is_better_unrolled() const {
    if (terms_.empty() || !can_be_unrolled()) return false;
    if (is_recurrent_stencil()) return true;
    // A sum of halves is added up in f32.
    if (equation_.indices.empty() || (is_half(node_.type) && node_.op == Op::Add)) return false;
    return terms_.size() < (group_.is_read_by(node_) ? fewest_looped_states : fewest_looped_terms) || is_window();
  }

  ExprPtr unrolled() const {
    const IndexSpace space(system_, site_.indices);
    const ExprPtr identity = make_constant(identity_of(node_.op, node_.type), node_.span);
    ExprPtr result = identity;
    for (const Values& values : terms_) {
      Guard is_taken = node_.guard.substitute(values);
      if (!is_taken.is_always() && !is_taken.is_never()) is_taken = space.simplified(is_taken, site_.domain);
      if (is_taken.is_never()) continue;
      ExprPtr term = with_entries(system_, substitute(node_.operands[0], values));
      if (!is_taken.is_always())
        term = make_apply(Op::Select, node_.type, {make_test(is_taken, node_.span), term, identity}, node_.span,
                          node_.overflow == Overflow::Exact ? Overflow::Exact : Overflow::Wraps);
      result = rewrites::of_terms(node_, result, term);
    }
    return result;
  }

 private:
  bool can_be_unrolled() const {
    // An exact term may lie beyond the identity of a min or max.
    const bool passes_identity = node_.overflow == Overflow::Exact && (node_.op == Op::Min || node_.op == Op::Max);
    int64_t nodes = 0;
    const auto is_in_the_way = [&](const Expr& part) {
      nodes += std::ssize(terms_);
      return nodes > most_nodes || part.kind == Expr::Kind::Pick || part.kind == Expr::Kind::Reduce;
    };
    return !passes_identity && !operation(node_.op).is(Operation::Locates) &&
           !(is_complex(node_.type) && node_.op == Op::Mul) && !any_node(*node_.operands[0], is_in_the_way);
  }

  bool is_recurrent_stencil() const {
    std::vector<IndexId> bound = site_of_operand(site_, 0).indices;
    bound.erase(bound.begin(), bound.begin() + std::ssize(equation_.indices));
    const std::vector<Values> all = values_of(system_, bound);
    return equation_.subscripts.size() > 1 && !all.empty() && group_.is_read_by(node_) &&
           std::ranges::all_of(group_.reads_in(substitute(node_.operands[0], all.front())), [&](const ExprPtr& read) {
             return uniform_distance(equation_.subscripts, read->affine).has_value();
           });
  }

  /// Whether it slides over an array of which each point has a window to itself. A register tile does better if the
  /// points share their windows, as the filters of a convolution do.
  bool is_window() const {
    if (node_.indices.size() == 1 && terms_.size() > longest_line_window) return false;
    const auto slides = [&](const Affine& subscript) {
      const auto is_in_it = [&](IndexId index) { return subscript.uses(index); };
      return std::ranges::any_of(node_.indices, is_in_it) && std::ranges::any_of(site_.indices, is_in_it);
    };
    return any_node(node_, [&](const Expr& part) {
      const auto is_own = [&](IndexId index) { return uses(part, index) || !uses(node_, index); };
      const auto has_window = [&](const Expr& node) { return std::ranges::any_of(node.affine, slides); };
      return (part.kind == Expr::Kind::Read || part.kind == Expr::Kind::Lookup) && any_node(part, has_window) &&
             std::ranges::all_of(site_.indices, is_own);
    });
  }

  const System& system_;
  const Group& group_;
  const Equation& equation_;
  const Site& site_;
  const Expr& node_;
  std::vector<Values> terms_;
};

}  // namespace

System unroll_stencil_sums(System system, const PassOptions& options) {
  if (options.keep_elements) return system;
  for (const Group& group : groups_of(system, variable_graph(system))) {
    for (const size_t at : group.equations) {
      Equation& equation = system.equations[at];
      if (!contains(*equation.value, Expr::Kind::Reduce)) continue;
      equation.value = rewrite_sites(equation, [&](const Site& site) {
        if (site.expr->kind != Expr::Kind::Reduce) return site.expr;
        const Reduction reduction(system, group, equation, site);
        return reduction.is_better_unrolled() ? reduction.unrolled() : site.expr;
      });
    }
  }
  return system;
}

}  // namespace systole
