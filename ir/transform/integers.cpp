#include "ir/transform/integers.h"

#include <algorithm>

#include "ir/analysis/ranges.h"
#include "ir/transform/arg_reductions.h"
#include "ir/transform/held_types.h"
#include "ir/transform/narrow.h"
#include "ir/traverse.h"

namespace systole {
namespace {

/// What to do about an operation whose range doesn't fit its declared type.
enum class Remedy {
  Assume,  ///< Keep the type, and claim that the values of a particular run fit.
  Check,   ///< Keep the type, and stop if they don't.
  Widen,
};

/// What the result is for.
enum class Use {
  Tier,  ///< with_held_integers comes next, and is told which conversions change nothing.
  Any,
  Message,  ///< LastOperation::Widened
};

/// An integer expression in some type that holds its exact value.
struct Held {
  ExprPtr expr;
  ValueRange range;
  const Expr* source;  ///< The node that it stands for.
};

ExprPtr rebuilt(const Expr& node, Type type, std::vector<ExprPtr> operands, Overflow overflow = Overflow::Wraps) {
  auto result = std::make_shared<Expr>(node);
  result->type = type;
  result->operands = std::move(operands);
  result->overflow = overflow;
  return result;
}

/// The low bits of the value.
ExprPtr wrapped(const ExprPtr& value, Type type) {
  if (value->type == type) return value;
  if (value->kind == Expr::Kind::Constant && (type != Type::I128 || value->constant.whole() <= INT64_MAX))
    return make_constant(Scalar::wrapped(type, value->constant.integer), value->span);
  return make_apply(Op::Convert, type, {value}, value->span);
}

/// The narrowest type that a processor has, from `least` up to that many bits, that holds the range.
std::optional<Type> type_holding(ValueRange range, Type least, int most_bits) {
  least = held_as(least);
  if (range.fits(least)) return least;
  for (int bits = least.bits; bits <= most_bits; bits *= 2)
    for (const Type::Kind kind : {Type::Kind::Signed, Type::Kind::Unsigned})
      if (range.fits({kind, bits})) return Type{kind, bits};
  return std::nullopt;
}

bool is_exact_operation(const Expr& expr) { return expr.overflow == Overflow::Exact && is_integer(expr.type); }

/// 1 / base⁻ⁿ rounds down to 0, 1 or -1, and a base between -2 and 2 and the parity of n decide which.
ExprPtr with_negative_exponents(const ExprPtr& power, ValueRange bases) {
  const Type type = power->type;
  const ExprPtr& exponent = power->operands[1];
  const auto number = [](Type of, int64_t value) { return make_constant(Scalar::wrapped(of, value)); };
  const auto with = [](Op op, const ExprPtr& a, const ExprPtr& b) {
    return make_apply(op, is_comparison(op) ? Type::Bool : a->type, {a, b}, a->span);
  };
  ExprPtr base = with(Op::Min, power->operands[0], number(type, 2));
  if (bases.least < 0) {
    base = with(Op::Max, base, number(type, -2));
    const ExprPtr is_even = with(Op::Equal, with(Op::BitAnd, exponent, number(Type::I64, 1)), number(Type::I64, 0));
    base = make_apply(Op::Select, type, {is_even, make_apply(Op::Abs, type, {base}), base});
  }
  const ExprPtr inverse = make_apply(Op::Div, type, {number(type, 1), base}, power->span,
                                     bases.contains(0) ? Overflow::Stops : Overflow::Wraps);
  return make_apply(Op::Select, type, {with(Op::Less, exponent, number(Type::I64, 0)), inverse, power}, power->span);
}

class IntegerLowering {
 public:
  IntegerLowering(const System& system, const Ranges& ranges, Remedy remedy, Use use = Use::Tier)
      : system_(system), ranges_(ranges), remedy_(remedy), use_(use) {
    std::vector<bool> recurrent(system.variables.size());
    for (const std::vector<size_t>& group : ranges.recurrences())
      for (const size_t variable : group) recurrent[variable] = true;
    for (Equation& equation : system_.equations) {
      const bool reduces = any_node(*equation.value, [](const Expr& node) { return node.kind == Expr::Kind::Reduce; });
      is_recurrent_ = recurrent[equation.variable];
      is_elementwise_ = !reduces && !is_recurrent_;
      equation.value = is_integer(equation.value->type) ? element(equation.value) : lowered(equation.value);
    }
  }

  const System& system() const { return system_; }
  const std::vector<RangeClaim>& claims() const { return claims_; }
  /// Whether some claim is about a reduction or a recurrence, whose work outweighs a look at the inputs.
  bool claims_repeated_work() const { return claims_repeated_work_; }

 private:
  /// Narrow data fills its type, so an elementwise operation on it is widened at once.
  int most_bits(Type declared) const {
    if (remedy_ == Remedy::Widen) return Type::I128.bits;
    return std::max(held_as(declared).bits, is_elementwise_ ? Type::I32.bits : 0);
  }

  /// For an operation that may not fit the type that it is given.
  Overflow in_doubt(const Expr& source, Type type) {
    claims_.push_back({&source, type});
    claims_repeated_work_ = claims_repeated_work_ || !is_elementwise_;
    return remedy_ == Remedy::Assume ? Overflow::Wraps : Overflow::Stops;
  }

  /// The same value in that type, or a stop.
  ExprPtr fitted(const Held& value, Type type) {
    const auto with = [&](Overflow overflow) {
      const bool is_marked = overflow == Overflow::Wraps && has_spare_bits(type) && use_ == Use::Tier;
      return make_apply(Op::Convert, type, {value.expr}, value.source->span, is_marked ? Overflow::Exact : overflow);
    };
    if (value.expr->type == type) return value.expr;
    if (value.range.fits(type)) return has_spare_bits(type) ? with(Overflow::Wraps) : wrapped(value.expr, type);
    // A type is cut this fine for the results that occur, which bounds seldom show, and one check of each is cheap.
    return with(has_spare_bits(type) && !is_recurrent_ ? Overflow::Stops : in_doubt(*value.source, type));
  }

  /// The value of an element, which must fit its type.
  ExprPtr element(const ExprPtr& expr) {
    const Type type = expr->type;
    if (!is_exact_operation(*expr)) return lowered(expr);
    const bool is_last = expr->kind == Expr::Kind::Apply && !ranges_.of(*expr).fits(type);
    if (is_last && expr->op == Op::Select)
      return rebuilt(*expr, type, {lowered(expr->operands[0]), element(expr->operands[1]), element(expr->operands[2])});
    const auto fits = [&](const ExprPtr& operand) { return ranges_.of(*operand).fits(type); };
    if (is_last && use_ != Use::Message && !has_spare_bits(type) && expr->op != Op::Convert &&
        std::ranges::all_of(expr->operands, fits))
      return fitted(operation_on_exact_operands(*expr, type.bits), type);
    return fitted(exact(expr), type);
  }

  /// A node that isn't an exact operation on integers keeps its type.
  ExprPtr lowered(const ExprPtr& expr) {
    const Expr& node = *expr;
    if (node.operands.empty()) return expr;
    std::vector<ExprPtr> operands;
    if (node.kind == Expr::Kind::Pick) operands.push_back(lowered(node.operands[0]));
    if (node.kind == Expr::Kind::Lookup || node.kind == Expr::Kind::Pick) {
      for (const ExprPtr& subscript : std::span(node.operands).subspan(operands.size()))
        operands.push_back(saturated(exact(subscript), Type::I64));
      return rebuilt(node, node.type, std::move(operands));
    }
    const ExprPtr& first = node.operands.front();
    if (is_integer(first->type)) {
      if (is_comparison(node.op)) return comparison(node);
      if (node.op == Op::Saturate) return saturated(exact(first), node.type);
      if (node.op == Op::Convert && node.overflow == Overflow::Stops) return fitted(exact(first), node.type);
      if (node.op == Op::Convert && is_integer(node.type)) return low_bits(first, node.type);
      if (node.op == Op::Convert) return rebuilt(node, node.type, {exact(first).expr});
    }
    return modular(node, node.type);
  }

  ExprPtr comparison(const Expr& node) {
    const Held a = exact(node.operands[0]);
    const Held b = exact(node.operands[1]);
    const Type declared = node.operands[0]->type;
    const Type type = type_for({a, b}, {}, declared, most_bits(declared));
    return rebuilt(node, node.type, {fitted(a, type), fitted(b, type)});
  }

  static ExprPtr saturated(const Held& value, Type type) {
    if (value.expr->type == type || value.range.fits(type)) return wrapped(value.expr, type);
    return make_apply(Op::Saturate, type, {value.expr}, value.source->span);
  }

  /// Whether the node's low bits can be had from the low bits of its operands.
  bool is_modular(const Expr& node) const {
    if (node.op == Op::PowWhole && ranges_.of(*node.operands[1]).least < 0) return false;
    return operation(node.op).is(Operation::Modular);
  }

  /// The value modulo 2 to the bits of the type.
  ExprPtr low_bits(const ExprPtr& expr, Type type) {
    if (!is_exact_operation(*expr)) return wrapped(lowered(expr), type);
    if (expr->op == Op::Convert) return low_bits(expr->operands[0], type);
    return is_modular(*expr) ? modular(*expr, type) : wrapped(exact(expr).expr, type);
  }

  /// The node's operation in that type, where it may wrap.
  ExprPtr modular(const Expr& node, Type type) {
    std::vector<ExprPtr> operands;
    for (const ExprPtr& operand : node.operands) {
      if (!is_integer(operand->type))
        operands.push_back(lowered(operand));
      else if (operands.empty() || !has_count(node))
        operands.push_back(low_bits(operand, type));
      else
        operands.push_back(count(node, exact(operand), type));
    }
    return rebuilt(node, type, std::move(operands));
  }

  static bool has_count(const Expr& node) {
    return node.op == Op::ShiftLeft || node.op == Op::ShiftRight || node.op == Op::PowWhole;
  }

  /// The exponent of a power, or the count of a shift in that type.
  ExprPtr count(const Expr& node, const Held& value, Type type) {
    if (node.op == Op::PowWhole) return fitted(value, Type::I64);
    if (value.range.fits(type) || type == Type::I128) return wrapped(value.expr, type);
    // Any count that is negative or past 64 shifts everything out, and as unsigned the negative ones are the largest.
    const Type bits = unsigned_type(held_as(value.expr->type));
    const ExprPtr most = make_constant(Scalar::wrapped(bits, has_spare_bits(type) ? type.bits : Type::U64.bits));
    return wrapped(make_apply(Op::Min, bits, {wrapped(value.expr, bits), most}, node.span), type);
  }

  static Type unsigned_type(Type type) { return {Type::Kind::Unsigned, type.bits}; }

  Held exact(const ExprPtr& expr) {
    const Expr& node = *expr;
    const ValueRange range = ranges_.of(node);
    if (!is_exact_operation(node)) return {lowered(expr), range, &node};
    const int most = most_bits(node.type);
    if (node.op == Op::Convert) {
      const Held value = exact(node.operands[0]);
      const Type type =
          type_holding(value.range, node.type, most).value_or(most > 64 ? Type::I128 : held_as(node.type));
      return {fitted(value, type), clamped(value.range, ValueRange::of(type)), &node};
    }
    if (const std::optional<Type> type = type_holding(range, node.type, std::min(most, 64)); type && is_modular(node))
      return {modular(node, *type), range, &node};
    return node.kind == Expr::Kind::Reduce ? reduction(node) : operation_on_exact_operands(node, most);
  }

  /// A type of at most that many bits for the operands and the result, or else the one in which to check them.
  static Type type_for(const std::vector<Held>& operands, ValueRange result, Type declared, int most_bits) {
    Type widest = held_as(declared);
    for (const Held& operand : operands) {
      result = hull(result, operand.range);
      if (operand.expr->type.bits > widest.bits && !operand.range.fits(widest)) widest = held_as(operand.expr->type);
    }
    return type_holding(result, declared, std::max(most_bits, widest.bits))
        .value_or(most_bits > 64 ? Type::I128 : widest);
  }

  Held operation_on_exact_operands(const Expr& node, int most_bits) {
    const bool chooses = node.op == Op::Select;
    std::vector<Held> values;
    for (const ExprPtr& operand : std::span(node.operands).subspan(chooses ? 1 : 0)) values.push_back(exact(operand));
    const Held a = values.front();
    const Held b = values.back();
    const ValueRange range =
        clamped(chooses ? hull(a.range, b.range) : range_of(node.op, a.range, b.range), ranges_.of(node));
    if (has_count(node)) values.pop_back();
    const Type type = type_for(values, range, node.type, most_bits);
    // A signed quotient takes further operations to round down.
    if (use_ == Use::Tier && (node.op == Op::Div || node.op == Op::Mod) && hull(a.range, b.range).least >= 0 &&
        hull(a.range, b.range).fits(type) && type != Type::I128)
      return with_no_sign(node, a, b, type, range);

    std::vector<ExprPtr> operands;
    if (chooses) operands.push_back(lowered(node.operands[0]));
    for (const Held& value : values) operands.push_back(fitted(value, type));
    if (has_count(node)) operands.push_back(count(node, b, type));
    const bool may_overflow = !range.fits(type) && operation(node.op).is(Operation::Grows);
    Overflow overflow = may_overflow ? in_doubt(node, type) : Overflow::Wraps;
    if ((node.op == Op::Div || node.op == Op::Mod) && b.range.contains(0)) overflow = Overflow::Stops;
    ExprPtr result = rebuilt(node, type, std::move(operands), overflow);
    if (node.op == Op::PowWhole && b.range.least < 0) result = with_negative_exponents(result, a.range);
    return {result, clamped(range, ValueRange::of(type)), &node};
  }

  static Held with_no_sign(const Expr& node, const Held& a, const Held& b, Type type, ValueRange range) {
    const ExprPtr result =
        rebuilt(node, unsigned_type(type), {wrapped(a.expr, unsigned_type(type)), wrapped(b.expr, unsigned_type(type))},
                b.range.contains(0) ? Overflow::Stops : Overflow::Wraps);
    return {wrapped(result, type), range, &node};
  }

  /// An accumulator is kept in a register or a link, so it has at most 64 bits.
  Held reduction(const Expr& node) {
    const Held term = exact(node.operands[0]);
    const ValueRange range = ranges_.of(node);
    const ValueRange all = hull(range, term.range);
    const Type widest = all.least >= 0 ? Type::U64 : Type::I64;
    const Type last_resort = remedy_ == Remedy::Widen ? widest : held_as(node.type);
    const Type type = type_holding(all, node.type, std::min(most_bits(node.type), 64)).value_or(last_resort);
    const bool grows = operation(node.op).is(Operation::Grows);
    ExprPtr result = rebuilt(node, type, {fitted(term, type)}, grows ? in_doubt(node, type) : Overflow::Wraps);
    if (!grows && type != node.type && !ranges_.has_terms(node).is_always()) {
      const ExprPtr identity = wrapped(make_constant(identity_of(node.op, node.type)), type);
      result = make_apply(Op::Select, type, {make_test(ranges_.has_terms(node)), result, identity}, node.span);
    }
    return {result, clamped(range, ValueRange::of(type)), &node};
  }

  System system_;
  const Ranges& ranges_;
  Remedy remedy_;
  Use use_;
  bool is_recurrent_ = false;
  bool is_elementwise_ = false;  ///< Whether the equation at hand has no reduction and is in no recurrence.
  std::vector<RangeClaim> claims_;
  bool claims_repeated_work_ = false;
};

bool has_same_equations(const System& a, const System& b) {
  return std::ranges::equal(a.equations, b.equations,
                            [](const Equation& x, const Equation& y) { return same(*x.value, *y.value); });
}

bool has_exact_operations(const System& system) {
  return std::ranges::any_of(system.equations, [](const Equation& equation) {
    return any_node(*equation.value, [](const Expr& node) { return node.overflow != Overflow::Wraps; });
  });
}

/// A check costs about three operations, and lanes of half the width halve the cost of all.
bool checks_pay_in_narrow_lanes(const System& system) {
  int64_t operations = 0;
  int64_t checks = 0;
  for (const Equation& equation : system.equations) {
    any_node(*equation.value, [&](const Expr& node) {
      operations += !node.operands.empty() && node.op != Op::Convert;
      checks += node.overflow == Overflow::Stops && node.op != Op::Convert;
      return false;
    });
  }
  return 4 * checks < operations;
}

}  // namespace

ExprPtr with_wrapping_integers(const ExprPtr& expr) {
  return rewrite(expr, [](const ExprPtr& node) {
    if (node->kind == Expr::Kind::Apply && is_conversion(node->op) && node->operands[0]->type == node->type)
      return node->operands[0];
    return node->overflow == Overflow::Wraps ? node : rebuilt(*node, node->type, node->operands);
  });
}

System with_wrapping_integers(System system) {
  for (Equation& equation : system.equations) equation.value = with_wrapping_integers(equation.value);
  return system;
}

ExprPtr as_exact(const ExprPtr& value, Type type) {
  const bool undoes = value->kind == Expr::Kind::Apply && value->op == Op::Convert &&
                      value->overflow == Overflow::Exact && value->operands[0]->type == type;
  if (undoes) return value->operands[0];
  return value->type == type ? value : make_apply(Op::Convert, type, {value}, value->span, Overflow::Exact);
}

ExprPtr in_any_integer(const ExprPtr& value) {
  return is_exact_operation(*value) && value->type.bits < 64 ? as_exact(value, Type::I64) : value;
}

System with_exact_integers(const System& written, const std::optional<Sizes>& sizes, LastOperation last) {
  System system = lower_arg_reductions(written, {.sizes = sizes, .keep_elements = last == LastOperation::Widened});
  if (!has_exact_operations(system)) return system;
  return IntegerLowering(system, Ranges(system, sizes), Remedy::Widen,
                         last == LastOperation::Widened ? Use::Message : Use::Any)
      .system();
}

namespace {

std::vector<IntegerTier> tiers_of(const System& written) {
  using Kind = IntegerTier::Kind;
  const System system = lower_arg_reductions(written, {.is_hopeful = true});
  if (!has_exact_operations(system)) return {{Kind::Proved, 0, system}};
  std::vector<IntegerTier> tiers;
  const std::optional<System> narrow = with_narrow_recurrences(system);
  if (const std::optional<System> bytes = with_tables_of_bytes(narrow.value_or(system))) {
    const Ranges ranges(*bytes);
    const IntegerLowering checked(*bytes, ranges, Remedy::Check);
    if (checks_pay_in_narrow_lanes(checked.system())) tiers.push_back({Kind::Watched, Type::I8.bits, checked.system()});
  }
  if (narrow) {
    const Ranges ranges(*narrow);
    const IntegerLowering assumed(*narrow, ranges, Remedy::Assume);
    if (assumed.claims().empty()) {
      tiers.push_back({Kind::Proved, Type::I16.bits, assumed.system()});
      return tiers;
    }
    tiers.push_back({Kind::Proved, Type::I16.bits, assumed.system(), ranges.test_of(assumed.claims())});
    const IntegerLowering checked(*narrow, ranges, Remedy::Check);
    if (checks_pay_in_narrow_lanes(checked.system()))
      tiers.push_back({Kind::Watched, Type::I16.bits, checked.system()});
  }
  const Ranges ranges(system);
  const IntegerLowering assumed(system, ranges, Remedy::Assume);
  if (assumed.claims().empty()) {
    tiers.push_back({Kind::Proved, 0, assumed.system()});
    return tiers;
  }
  if (assumed.claims_repeated_work())
    tiers.push_back({Kind::Proved, 0, assumed.system(), ranges.test_of(assumed.claims())});
  const System checked = IntegerLowering(system, ranges, Remedy::Check).system();
  const System plain = lower_arg_reductions(written, {});
  const System wide = IntegerLowering(plain, Ranges(plain), Remedy::Widen).system();
  // A recurrence that grows slowly enough to be narrowed seldom gets this far.
  const auto is_narrowed = [&](const std::vector<size_t>& group) {
    return narrow->variables[group[0]].type.bits <= Type::I16.bits;
  };
  const bool are_all_narrowed = narrow && std::ranges::all_of(ranges.recurrences(), is_narrowed);
  if (!are_all_narrowed && !has_same_equations(checked, wide)) tiers.push_back({Kind::Watched, 0, checked});
  tiers.push_back({Kind::Wide, 0, wide});
  return tiers;
}

}  // namespace

std::vector<IntegerTier> integer_tiers(const System& system) {
  std::vector<IntegerTier> tiers = tiers_of(system);
  for (IntegerTier& tier : tiers) tier.system = with_held_integers(std::move(tier.system));
  return tiers;
}

}  // namespace systole
