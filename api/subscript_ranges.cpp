#include "api/subscript_ranges.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ir/analysis/index_space.h"
#include "ir/analysis/ranges.h"
#include "ir/analysis/sets.h"
#include "ir/traverse.h"
#include "mapping/array/coordinates.h"

namespace systole {
namespace {

/// Ranges are cut off here, which is far outside any table.
constexpr int64_t farthest = int64_t{1} << 31;
/// A recurrence narrows its own range each time round; a sum halves it, so this many rounds leave one value.
constexpr int most_rounds = 64;

constexpr ValueRange anything{-farthest, farthest};

ValueRange point(Wide value) { return clamped(ValueRange::only(value), anything); }
ValueRange operator-(ValueRange a) { return range_of(Op::Neg, a); }
ValueRange operator*(ValueRange a, ValueRange b) { return clamped(range_of(Op::Mul, a, b), anything); }
ValueRange overlap(ValueRange a, ValueRange b) {
  return {std::max(a.least, b.least), std::min(a.greatest, b.greatest)};
}

/// The values that stay in `sum` whichever of `other` is added.
ValueRange room_beside(ValueRange other, ValueRange sum) {
  return clamped({sum.least - other.least, sum.greatest - other.greatest}, anything);
}

/// The values whose multiple is in `product`.
ValueRange divided(ValueRange product, Wide factor) {
  if (factor == 0) return anything;
  if (factor < 0) return divided(-product, -factor);
  return {-range_of(Op::Div, -product, point(factor)).greatest, range_of(Op::Div, product, point(factor)).greatest};
}

ValueRange values_of(Type type) {
  return overlap(is_exact(type) ? ValueRange::of(type) : anything, ValueRange::of(Type::I32));
}

/// Passes the range that a subscript must be in down to the variables that it is made of.
class Narrowing {
 public:
  /// The function gives the values of an IndexValue.
  Narrowing(const System& system, const Sizes& sizes, std::function<ValueRange(const Expr&)> index_values)
      : system_(system), sizes_(sizes), index_values_(std::move(index_values)) {}

  /// Of the inputs.
  std::map<VariableId, ValueRange> ranges() && {
    for (const Equation& equation : system_.equations) {
      any_node(*equation.value, [&](const Expr& node) {
        for (size_t at = 0; node.kind == Expr::Kind::Lookup && at < node.operands.size(); ++at)
          confine(*node.operands[at], span_of(system_.variables[node.variable].box[at]));
        return false;
      });
      if (contains(*equation.value, Expr::Kind::Pick))
        for (const Site& pick : sites_of(equation, Expr::Kind::Pick)) confine_choices(pick, equation);
    }
    std::erase_if(ranges_,
                  [&](const auto& entry) { return system_.variables[entry.first].role != Variable::Role::Input; });
    return std::move(ranges_);
  }

 private:
  ValueRange span_of(const Range& range) const {
    return clamped({range.first.evaluate(sizes_), range.last.evaluate(sizes_)}, anything);
  }

  /// The values of one of a Pick's chosen indices that can name a defined element at all its points.
  ValueRange safe_values(const Site& pick, IndexId chosen) const {
    std::vector<IndexId> all = pick.indices;
    std::vector<IndexId> others = pick.expr->chosen;
    all.insert(all.end(), others.begin(), others.end());
    std::erase(others, chosen);
    const IndexSpace space(system_, all);
    const Guard fails = space.projected(pick.domain && !space.projected(pick.expr->guard, others), pick.indices);
    const isl::set safe = to_set(space_of(system_, "", 1), {chosen}, !fails)
                              .intersect_params(fixed_sizes(system_, sizes_))
                              .project_out_all_params();
    const auto low = least(safe, Affine::index(0));
    const auto high = greatest(safe, Affine::index(0));
    return low && high ? clamped({*low, *high}, anything) : ValueRange{};
  }

  /// In `w[i] > c ? ... : f[i-1, c - w[i]]` only a weight of 0 is safe at every c. There a condition has to guard the
  /// read, and the weights get the values of the index that they are compared with.
  void confine_choices(const Site& pick, const Equation& equation) {
    for (size_t at = 0; at < pick.expr->chosen.size(); ++at) {
      const IndexId chosen = pick.expr->chosen[at];
      const ValueRange safe = safe_values(pick, chosen);
      const auto is_offset = [&](const Affine& it) { return it.uses(chosen) && it.indices.size() > 1; };
      if (safe.least < safe.greatest || std::ranges::none_of(pick.expr->affine, is_offset))
        confine(*pick.expr->operands[at + 1], safe);
      else
        confine_compared(*equation.value);
    }
  }

  void confine_compared(const Expr& value) {
    any_node(value, [&](const Expr& node) {
      for (size_t side = 0; node.kind == Expr::Kind::Apply && is_comparison(node.op) && side < 2; ++side)
        if (const Expr& index = *node.operands[side]; index.kind == Expr::Kind::IndexValue)
          confine(*node.operands[1 - side], clamped(index_values_(index), anything));
      return false;
    });
  }

  void confine(const Expr& expr, ValueRange range) {
    if (range.is_empty()) return;
    if (expr.kind == Expr::Kind::Apply) return confine_operands(expr, range);
    if (expr.kind == Expr::Kind::Reduce) return confine_terms(expr, range);
    if (expr.variable >= 0) confine_variable(expr.variable, range);
  }

  /// The values of an expression that no data can move.
  std::optional<ValueRange> fixed_values(const Expr& expr) const {
    if (expr.type == Type::Bool) return ValueRange{0, 1};
    if (expr.kind == Expr::Kind::IndexValue) return clamped(index_values_(expr), anything);
    if (expr.kind == Expr::Kind::Constant && is_exact(expr.type)) return point(expr.constant.integer);
    if (expr.kind == Expr::Kind::Constant) return point(whole_part(expr.constant));
    if (expr.kind == Expr::Kind::Apply && expr.op == Op::Convert) return fixed_values(*expr.operands[0]);
    return std::nullopt;
  }

  static int64_t whole_part(const Scalar& value) {
    return static_cast<int64_t>(std::fmax(-farthest, std::fmin(farthest - 1, value.number.real())));
  }

  void confine_variable(VariableId id, ValueRange range) {
    ValueRange& known = ranges_.try_emplace(id, values_of(system_.variables[id].type)).first->second;
    const ValueRange both = overlap(known, range);
    int& rounds = rounds_[id];
    if (both.is_empty() || (both == known && rounds > 0) || rounds == most_rounds) return;
    ++rounds;
    known = both;
    for (const Equation& equation : system_.equations)
      if (equation.variable == id) confine(*equation.value, both);
  }

  void confine_terms(const Expr& reduction, ValueRange range) {
    if (reduction.op == Op::ArgMin || reduction.op == Op::ArgMax) return;
    ValueRange terms = point(1);
    if (reduction.op == Op::Add)
      for (const IndexId index : reduction.indices)
        terms = terms * point(system_.indices[index].range.extent().evaluate(sizes_));
    confine(*reduction.operands[0], divided(range, std::max<Wide>(terms.greatest, 1)));
  }

  void confine_sum(const Expr& left, const Expr& right, ValueRange sign, ValueRange range) {
    if (const auto values = fixed_values(left)) return confine(right, sign * room_beside(*values, range));
    if (const auto values = fixed_values(right)) return confine(left, room_beside(sign * *values, range));
    const ValueRange half = sign * ValueRange{0, (range.greatest - range.least) / 2};
    confine(right, sign * half);
    confine(left, room_beside(half, range));
  }

  void confine_product(const Expr& left, const Expr& right, ValueRange range) {
    for (const auto& [factor, other] : {std::pair{&left, &right}, std::pair{&right, &left}})
      if (const auto values = fixed_values(*factor)) {
        return confine(*other, overlap(divided(range, values->least), divided(range, values->greatest)));
      }
    const ValueRange root{range.least > 0 ? 1 : 0,
                          static_cast<int64_t>(std::sqrt(std::max(static_cast<double>(range.greatest), 0.0)))};
    confine(left, root);
    confine(right, root);
  }

  /// A shift is a product or a quotient.
  void confine_scaled(const Expr& expr, ValueRange range) {
    const std::optional<ValueRange> right = fixed_values(*expr.operands[1]);
    if (!right || right->least != right->greatest || right->least < 1) return confine(*expr.operands[0], range);
    const Wide scale = expr.op == Op::Div ? right->least : Wide{1} << std::min<Wide>(right->least, 31);
    confine(*expr.operands[0], expr.op == Op::ShiftLeft
                                   ? divided(range, scale)
                                   : clamped(range_of(Op::Add, range * point(scale), {0, scale - 1}), anything));
  }

  void confine_operands(const Expr& expr, ValueRange range) {
    const std::vector<ExprPtr>& operands = expr.operands;
    switch (expr.op) {
      case Op::Add:
      case Op::BitOr:
      case Op::BitXor:
        return confine_sum(*operands[0], *operands[1], point(1), range);
      case Op::Sub:
        return confine_sum(*operands[0], *operands[1], point(-1), range);
      case Op::Mul:
        return confine_product(*operands[0], *operands[1], range);
      case Op::Div:
      case Op::ShiftLeft:
      case Op::ShiftRight:
        return confine_scaled(expr, range);
      case Op::Neg:
        return confine(*operands[0], -range);
      case Op::Select:
      case Op::Min:
      case Op::Max:
      case Op::Abs:
      case Op::Floor:
      case Op::Round:
      case Op::Convert:
      case Op::Saturate:
        for (size_t at = expr.op == Op::Select ? 1 : 0; at < operands.size(); ++at) confine(*operands[at], range);
        return;
      default:
        return;
    }
  }

  const System& system_;
  const Sizes& sizes_;
  std::function<ValueRange(const Expr&)> index_values_;
  std::map<VariableId, ValueRange> ranges_;
  std::map<VariableId, int> rounds_;
};

}  // namespace

std::map<VariableId, ValueRange> subscript_ranges(const System& system, const Sizes& sizes) {
  const auto looks_up = [](const Equation& equation) {
    return contains(*equation.value, Expr::Kind::Lookup) || contains(*equation.value, Expr::Kind::Pick);
  };
  if (std::ranges::none_of(system.equations, looks_up)) return {};
  const Ranges analysis(system, sizes);
  return Narrowing(system, sizes, [&](const Expr& node) { return analysis.of(node); }).ranges();
}

/// Only the flow of values matters. So each signal stands as a variable, with an equation for each way to fill it.
std::map<VariableId, ValueRange> subscript_ranges(const Design& design) {
  System flow = design.memory;
  std::map<const Expr*, ValueRange> index_values;
  for (const Array& array : design.arrays) {
    const size_t first = flow.variables.size();
    const auto variable_of = [&](SignalId signal) { return VariableId(first + signal); };
    const auto copy = [&](VariableId to, VariableId from) {
      flow.equations.push_back({.variable = to, .value = make_read(from, flow.variables[from].type, {})});
    };
    for (const Signal& signal : array.signals) flow.variables.push_back({.name = signal.name, .type = signal.type});
    for (const Link& link : array.links) copy(variable_of(link.to), variable_of(link.from));
    for (const Port& feed : array.feeds) copy(variable_of(feed.signal), feed.memory);
    for (const Port& drain : array.drains) copy(drain.memory, variable_of(drain.signal));
    for (SignalId id = 0; id < std::ssize(array.signals); ++id)
      for (const Case& option : array.signals[id].cases) {
        const auto in_flow = [&](const ExprPtr& node) {
          if (node->kind == Expr::Kind::Read) return make_read(variable_of(signal_read_by(*node)), node->type, {});
          if (node->kind != Expr::Kind::IndexValue) return node;
          const isl::set events = mapping::events(array, option.guard && array.busy);
          ExprPtr own = make_index_value(node->affine[0]);
          index_values[own.get()] = {least(events, node->affine[0]).value_or(0),
                                     greatest(events, node->affine[0]).value_or(0)};
          return own;
        };
        flow.equations.push_back({.variable = variable_of(id), .value = rewrite(option.value, in_flow)});
      }
  }
  return Narrowing(flow, design.sizes, [&](const Expr& node) { return index_values.at(&node); }).ranges();
}

}  // namespace systole
