#include "backend/native/sweep/members.h"

#include <algorithm>

#include "ir/transform/reductions.h"
#include "ir/traverse.h"

namespace systole::native::sweep {
namespace {

using Kind = Member::Kind;

/// More would not fit the registers.
constexpr size_t most_members = 8;
/// Rows that are shorter than this at all sizes are better spread over the lanes.
constexpr int64_t fewest_columns = 16;

class SweepBuilder {
 public:
  SweepBuilder(const Plan& plan, const Group& group)
      : plan_(plan), system_(plan.system), group_(group), layouts_(home_layouts(plan, group)) {}

  /// Takes the equations in any order in which each follows those that it reads and is tied to the ones before it.
  std::variant<Sweep, Refusal> build() && {
    for (std::vector<size_t> left = group_.equations; !left.empty();) {
      const auto taken = std::ranges::find_if(left, [&](size_t at) { return add(system_.equations[at]); });
      if (taken == left.end()) return Refusal{"it doesn't pass once over the rows of a matrix"};
      left.erase(taken);
    }
    return std::move(sweep_);
  }

  std::optional<Sweep> build_dot_products() && {
    const Equation& equation = system_.equations[group_.equations.front()];
    if (group_.equations.size() > 1 || equation.value->indices.size() != 1 || equation.indices.empty())
      return std::nullopt;
    start(term_indices(equation), equation.indices.size());
    sweep_.shares_rows = true;
    return place(equation, Kind::AlongRow, term_indices(equation)) ? std::optional(std::move(sweep_)) : std::nullopt;
  }

 private:
  std::optional<int64_t> stride_of(const Expr& read, IndexId index) const {
    return stride_along(layouts_.at(read.variable), read.affine, index);
  }

  /// The indices in the order of the read's subscripts, if it sweeps them with the last along memory.
  std::vector<IndexId> order_in(const Expr& read, std::vector<IndexId> indices) const {
    const auto position = [&](IndexId index) {
      const auto has_it = [&](const Affine& subscript) { return subscript.uses(index); };
      return std::pair(is_short(stride_of(read, index)),
                       std::ranges::find_if(read.affine, has_it) - read.affine.begin());
    };
    std::ranges::stable_sort(indices, {}, position);
    const auto runs_along = [&](IndexId index) { return is_short(stride_of(read, index)); };
    const bool sweeps = !indices.empty() && std::ranges::count_if(indices, runs_along) == 1 &&
                        std::abs(*stride_of(read, indices.back())) == 1;
    return sweeps ? indices : std::vector<IndexId>{};
  }

  static std::vector<ExprPtr> reads_in(const ExprPtr& expr) {
    std::vector<ExprPtr> reads;
    rewrite(expr, [&](const ExprPtr& node) {
      if (node->kind == Expr::Kind::Read) reads.push_back(node);
      return node;
    });
    return reads;
  }

  /// The first `rows` of the indices number the rows.
  void start(const std::vector<IndexId>& order, size_t rows) {
    sweep_ = {};
    for (size_t at = 0; at < order.size(); ++at) {
      sweep_.column = static_cast<IndexId>(system_.indices.size() + at);
      sweep_.names[sweep_.column] = system_.indices[order[at]].name;
      if (at + 1 < order.size()) (at < rows ? sweep_.rows : sweep_.inner).push_back(sweep_.column);
    }
  }

  bool add(const Equation& equation) {
    const bool reduces = equation.value->kind == Expr::Kind::Reduce;
    const ExprPtr term = reduces ? equation.value->operands[0] : equation.value;
    const std::vector<IndexId> indices = term_indices(equation);
    for (const ExprPtr& read : reads_in(term)) {
      if (!reduces && !sweep_.members.empty() && indices.size() == sweep_.rows.size()) {
        if (add_row(equation, *read)) return true;
        continue;
      }
      std::vector<IndexId> order = order_in(*read, indices);
      if (order.empty()) continue;
      const Affine columns = system_.indices[order.back()].range.extent();
      if (columns.is_constant() && columns.constant < fewest_columns) continue;
      const auto is_kept = [&](IndexId index) { return std::ranges::count(equation.indices, index) > 0; };
      const bool folds_rows = !is_kept(order.back()) && !equation.indices.empty();
      if (folds_rows) std::ranges::stable_partition(order, is_kept);
      if (sweep_.members.empty()) start(order, folds_rows ? equation.indices.size() : order.size() - 1);
      if (const std::optional<Kind> kind = kind_of(equation, order); kind && place(equation, *kind, order)) return true;
    }
    return false;
  }

  std::optional<Kind> kind_of(const Equation& equation, const std::vector<IndexId>& order) const {
    if (order.size() != sweep_.coordinates().size()) return std::nullopt;
    if (equation.value->kind != Expr::Kind::Reduce) return Kind::Element;
    if (equation.indices.empty()) return Kind::Total;
    if (std::ranges::is_permutation(equation.indices, std::span(order).first(sweep_.rows.size())))
      return Kind::AlongRow;
    return equation.indices == std::vector{order.back()} ? std::optional(Kind::AlongColumn) : std::nullopt;
  }

  /// Finds the equation's rows from its read of another member's.
  bool add_row(const Equation& equation, const Expr& read) {
    const Member* source = member_of(read.variable);
    if (!source || sweep_.rows.empty()) return false;
    std::vector<IndexId> order;
    for (const IndexId row : sweep_.rows) {
      const std::vector<Affine>& subscripts = source->equation.subscripts;
      const auto found = std::ranges::find(subscripts, Affine::index(row));
      if (found == subscripts.end()) return false;
      const auto index = std::ranges::find(equation.indices, read.affine[found - subscripts.begin()], Affine::index);
      if (index == equation.indices.end() || std::ranges::count(order, *index) > 0) return false;
      order.push_back(*index);
    }
    return place(equation, Kind::Row, order);
  }

  const Member* member_of(VariableId variable) const {
    const auto found =
        std::ranges::find(sweep_.members, variable, [](const Member& it) { return it.equation.variable; });
    return found == sweep_.members.end() ? nullptr : &*found;
  }

  bool place(const Equation& equation, Kind kind, const std::vector<IndexId>& order) {
    std::map<IndexId, Affine> renamed;
    for (size_t at = 0; at < order.size(); ++at) renamed[order[at]] = Affine::index(sweep_.coordinates()[at]);
    const bool reduces = equation.value->kind == Expr::Kind::Reduce;
    Member member{kind, equation, reduces ? equation.value : nullptr, term_domain(equation).substitute(renamed)};
    member.equation.domain = equation.domain.substitute(renamed);
    member.equation.value = substitute(reduces ? equation.value->operands[0] : equation.value, renamed);
    for (Affine& subscript : member.equation.subscripts) subscript = subscript.substitute(renamed);
    member.kept = plan_.homes[equation.variable].kept.substitute(by_position(member.equation.subscripts));

    bool is_tied = sweep_.members.empty();
    for (const ExprPtr& read : reads_in(member.equation.value)) {
      if (!is_short(stride_of(*read, sweep_.column))) return false;
      if (order_in(*read, sweep_.coordinates()) == sweep_.coordinates()) member.swept.push_back(read);
      if (group_.defines(read->variable)) {
        const Member* source = member_of(read->variable);
        if (!source || source->kind > Kind::AlongRow || source->equation.subscripts != read->affine) return false;
        member.pass = std::max(member.pass, source->pass + int{source->kind == Kind::AlongRow});
      }
      is_tied = is_tied || group_.defines(read->variable) || is_swept(*read);
    }
    const std::optional<int64_t> stored =
        stride_along(layouts_.at(equation.variable), member.equation.subscripts, sweep_.column);
    if (!is_tied || member_of(equation.variable) || (kind == Kind::Element && std::abs(stored.value_or(0)) != 1))
      return false;
    sweep_.members.push_back(std::move(member));
    return true;
  }

  bool is_swept(const Expr& read) const {
    return std::ranges::any_of(sweep_.members, [&](const Member& member) {
      return std::ranges::any_of(member.swept, [&](const ExprPtr& other) { return same(*other, read); });
    });
  }

  const Plan& plan_;
  const System& system_;
  const Group& group_;
  Layouts layouts_;
  Sweep sweep_;
};

std::optional<Refusal> refusal_of(const Plan& plan, const Group& group, bool strict_fp) {
  if (group.equations.size() > most_members) return Refusal{"it has too many equations"};
  for (const size_t at : group.equations) {
    const Expr& value = *plan.system.equations[at].value;
    if (value.kind != Expr::Kind::Reduce) continue;
    if (strict_fp && !is_exact(value.type)) return Refusal{"strict floats take their terms in order"};
    if (value.overflow == Overflow::Stops) return Refusal{"a checked reduction takes its terms in order"};
  }
  return std::nullopt;
}

}  // namespace

std::vector<IndexId> Sweep::coordinates() const {
  std::vector<IndexId> all = rows;
  all.insert(all.end(), inner.begin(), inner.end());
  all.push_back(column);
  return all;
}

int Sweep::passes() const { return std::ranges::max(members, {}, &Member::pass).pass + 1; }

bool Sweep::pays() const {
  return std::ranges::any_of(members, [&](const Member& member) {
    return member.reduction && (member.kind != Kind::AlongColumn || members.size() > 1);
  });
}

std::variant<Sweep, Refusal> sweep_of(const Plan& plan, const Group& group, bool strict_fp) {
  if (std::optional<Refusal> refusal = refusal_of(plan, group, strict_fp)) return *std::move(refusal);
  return SweepBuilder(plan, group).build();
}

std::optional<Sweep> dot_products_of(const Plan& plan, const Group& group, bool strict_fp) {
  return refusal_of(plan, group, strict_fp) ? std::nullopt : SweepBuilder(plan, group).build_dot_products();
}

}  // namespace systole::native::sweep
