#include "backend/verilog/operators.h"

#include <algorithm>
#include <functional>

#include "backend/verilog/floats/floats.h"
#include "runtime/error.h"

namespace systole::verilog {
namespace {

constexpr int galois_bits = 8;
constexpr int galois_polynomial = 0x11D;

Net is_negative(const Net& a) { return a.format().is_signed ? bit(a, a.width() - 1) : Net(0); }

Net magnitude(const Net& a) { return assume(mux(is_negative(a), -a, a), range_of(Op::Abs, a.range())); }

Net fits(const Net& value, Type type) {
  const Format format = Format::of(type);
  if (format.holds(value.format())) return 1;
  if (!format.is_signed) return (value >> format.width) == 0;
  const Net high = value >> (format.width - 1);
  return (high == 0) | (high == -1);
}

Net galois_product(const Net& a, const Net& b) {
  Net sum = 0;
  Net row = a;
  for (int at = 0; at < galois_bits; ++at) {
    sum = sum ^ mux(bit(b, at), row, 0);
    row = named(bits(row << 1, 0, galois_bits) ^ mux(bit(row, galois_bits - 1), galois_polynomial & 0xFF, 0), "row");
  }
  return sum;
}

/// 0 for 0.
Net galois_inverse(const Net& a) {
  constexpr int order = 255;
  std::vector<int> powers{1};
  while (powers.size() <= order)
    powers.push_back((powers.back() << 1) ^ (powers.back() & 0x80 ? galois_polynomial : 0));
  std::vector<Wide> inverses(order + 1);
  for (int exponent = 0; exponent < order; ++exponent) inverses[powers[exponent]] = powers[order - exponent];
  return table("inverse_gf256", std::move(inverses), a);
}

Net power(const Net& base, const Net& exponent, const std::function<Net(const Net&, const Net&)>& product) {
  Net result = 1;
  Net square = base;
  for (int at = 0; at < exponent.width(); ++at) {
    if (at > 0) square = named(product(square, square), "square");
    result = mux(bit(exponent, at), result.is(1) ? square : product(result, square), result);
  }
  return result;
}

std::optional<int> log_of(const Net& divisor) {
  const Wide value = divisor.value().value_or(0);
  return value > 0 && (value & (value - 1)) == 0 ? std::optional(Format::holding({0, value}).width - 1) : std::nullopt;
}

/// Rounds down, and gives 0 for a zero divisor. Where the signs differ, ⌊a/b⌋ = -(⌊(|a|-1)/|b|⌋ + 1).
Net quotient(const Net& a, const Net& b) {
  if (const std::optional<int> shift = log_of(b)) return a >> *shift;
  const Net differ = (is_negative(a) ^ is_negative(b)) & (a != 0);
  const Net size = magnitude(a);
  const Net plain = assume(size - differ, {0, size.range().greatest}) / magnitude(b);
  return assume(mux(b == 0, 0, mux(differ, -1 - plain, plain)), hull(range_of(Op::Div, a.range(), b.range()), {0, 0}));
}

/// Has the divisor's sign, and is 0 for a zero divisor.
Net remainder(const Net& a, const Net& b) {
  if (const std::optional<int> shift = log_of(b)) return *shift == 0 ? Net(0) : bits(a, 0, *shift);
  const Net size = magnitude(b);
  const Net plain = magnitude(a) % size;
  const Net rest = mux((is_negative(a) ^ is_negative(b)) & (plain != 0), size - plain, plain);
  return assume(mux(b == 0, 0, mux(is_negative(b), -rest, rest)), range_of(Op::Mod, a.range(), b.range()));
}

Outcome whole_power(const Expr& node, const Net& base, const Net& exponent) {
  if (node.overflow == Overflow::Wraps) {
    const Net result = power(base, magnitude(exponent),
                             [&](const Net& a, const Net& b) { return wrap(a * b, Format::of(node.type)); });
    return {mux(is_negative(exponent), mux(result == 1, 1, mux(result < 0, -1, 0)), result)};
  }
  // A product that has left the type stays just outside it.
  const int width = node.type.bits + 1;
  const Net result = power(base, magnitude(exponent), [&](const Net& a, const Net& b) {
    const Net exact = a * b;
    const Net limit = Net(1) << (width - 1);
    return mux(fits(exact, {Type::Kind::Signed, width}), wrap(exact, Format::of_width(width, true)),
               mux(is_negative(exact), -limit, limit));
  });
  return {mux(is_negative(exponent), mux(result == 1, 1, mux(result < 0, -1, 0)), result),
          is_negative(exponent) & (base == 0)};
}

Net shift(const Expr& node, const Net& a, const Net& count) {
  const bool is_left = node.op == Op::ShiftLeft;
  const int most = is_left ? node.type.bits : a.width();
  // Past the width, a larger count loses no more.
  const Net within = assume(min(count, most), {0, most});
  if (is_left) return mux(is_negative(count), 0, a << within);
  return mux(is_negative(count), -is_negative(a), a >> within);
}

Net popcount(const Net& a, int low, int count) {
  return count == 1 ? bit(a, low) : popcount(a, low, count / 2) + popcount(a, low + count / 2, count - count / 2);
}

Net comparison(Op op, const Net& a, const Net& b) {
  switch (op) {
      // clang-format off
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    default: return a >= b;
      // clang-format on
  }
}

Outcome in_field(Op op, const Net& a, const Net& b) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
      return {a ^ b};
    case Op::Neg:
      return {a};
    case Op::Mul:
      return {galois_product(a, b)};
    case Op::Div:
      return {galois_product(a, galois_inverse(b)), b == 0};
    default:
      const Net result = power(a, magnitude(b), galois_product);
      return {mux(is_negative(b), galois_inverse(result), result)};
  }
}

/// The true result, whatever its type.
Outcome exactly(const Expr& node, const Nets& operands) {
  const Net& a = operands.front();
  const Net& b = operands.back();
  const Op op = node.op;
  if (is_comparison(op)) return {comparison(op, a, b)};
  const bool is_arithmetic =
      op == Op::Add || op == Op::Sub || op == Op::Neg || op == Op::Mul || op == Op::Div || op == Op::PowWhole;
  if (node.type == Type::Gf256 && is_arithmetic) return in_field(op, a, b);
  switch (op) {
      // clang-format off
    case Op::Add: return {a + b};
    case Op::Sub: return {a - b};
    case Op::Mul: return {a * b};
    case Op::Div: return {quotient(a, b), b == 0};
    case Op::Mod: return {remainder(a, b), b == 0};
    case Op::Neg: return {-a};
    case Op::Abs: return {magnitude(a)};
    case Op::Min: return {min(a, b)};
    case Op::Max: return {max(a, b)};
    case Op::And: case Op::BitAnd: return {a & b};
    case Op::Or: case Op::BitOr: return {a | b};
    case Op::BitXor: return {a ^ b};
    case Op::Not: return {!a};
    case Op::BitNot: return {a.format().is_signed ? ~a : is_signed(node.type) ? -1 - a : ~bits(a, 0, node.type.bits)};
    case Op::ShiftLeft: case Op::ShiftRight: return {shift(node, a, b)};
    case Op::Popcount: return {popcount(a, 0, a.format().is_signed ? node.type.bits : a.width())};
    case Op::PowWhole: return whole_power(node, a, b);
    case Op::Convert: case Op::Floor: case Op::Round: case Op::Conj: case Op::Re: return {a};
    case Op::Im: return {};
      // clang-format on
    case Op::Saturate: {
      const ValueRange ends = ValueRange::of(node.type);
      const Net end = mux(is_negative(a), Net::constant(ends.least), Net::constant(ends.greatest));
      return {mux(fits(a, node.type), wrap(a, Format::of(node.type)), end)};
    }
    default:
      throw Bug("the operation is defined on exact types");
  }
}

}  // namespace

Net constant_of(const Scalar& value) {
  return is_exact(value.type) ? Net::constant(value.whole()) : netlist::float_constant(value);
}

Outcome operator_logic(const Expr& node, const Nets& operands) {
  if (node.op == Op::Select) return {mux(operands[0], operands[1], operands[2])};
  if (netlist::is_float_operation(node)) return {netlist::float_operation(node, operands)};
  const auto [exact, has_no_value] = exactly(node, operands);
  const Net value = wrap(exact, Format::of(node.type));
  return {value, node.overflow == Overflow::Stops ? has_no_value | !fits(exact, node.type) : Net(0)};
}

Extreme extreme_of(const Extreme& a, const Extreme& b) {
  Net takes_b = 0;
  for (const Net& theirs : b.among) {
    Net beats_all = 1;
    for (const Net& ours : a.among) beats_all = beats_all & (a.op == Op::Max ? ours < theirs : theirs < ours);
    takes_b = takes_b | beats_all;
  }
  Extreme both{a.op, assume(mux(takes_b, b.value, a.value), range_of(a.op, a.value.range(), b.value.range())), a.among};
  both.among.insert(both.among.end(), b.among.begin(), b.among.end());
  return both;
}

bool is_large(const Expr& node, int64_t latency) {
  if (node.op == Op::Select) return false;
  const bool is_wiring = node.op == Op::Neg || node.op == Op::Re || node.op == Op::Im || node.op == Op::Conj ||
                         (node.op == Op::Abs && !is_complex(node.operands[0]->type));
  if (netlist::is_float_operation(node)) return !is_wiring;
  if (node.op == Op::Mul) return latency > 1 || node.type == Type::Gf256;
  return node.op == Op::Div || node.op == Op::Mod || node.op == Op::PowWhole || node.op == Op::Popcount;
}

int64_t area_of(const Expr& node, const Nets& operands) {
  const int64_t a = operands.front().width();
  const int64_t b = operands.back().width();
  const bool is_wiring = (node.op == Op::Convert && !netlist::is_float_operation(node)) ||
                         (node.op != Op::Add && node.op != Op::Sub && log_of(operands.back()));
  if (is_wiring || ((node.op == Op::ShiftLeft || node.op == Op::ShiftRight) && operands.back().value())) return 0;
  if (is_large(node, 2)) return 2 * a * b;
  return (operation(node.op).arity == 2 && node.op != Op::Min && node.op != Op::Max ? 1 : 2) * std::max(a, b);
}

}  // namespace systole::verilog
