#include "backend/interpreter/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace systole::interpreter {
namespace {

using Wide = __int128;

Wide wide(const Scalar& value) {
  return value.type == Type::U64 ? Wide{static_cast<uint64_t>(value.integer)} : Wide{value.integer};
}

Outcome fitted(Type type, Wide exact) {
  const Scalar value = Scalar::wrapped(type, static_cast<int64_t>(exact));
  return {value, wide(value) != exact};
}

Wide quotient(Wide a, Wide b) { return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0)); }

Outcome integer_product(Type type, Wide a, Wide b) {
  Wide product = 0;
  const bool beyond = __builtin_mul_overflow(a, b, &product);
  Outcome outcome = fitted(type, product);
  outcome.wrapped |= beyond;
  return outcome;
}

Outcome on_integers(Op op, Type type, Wide a, Wide b) {
  const int bits = bits_of(type);
  const bool shifts_out = b < 0 || b >= bits;
  const auto pattern = [&](Wide value) { return Outcome{Scalar::wrapped(type, static_cast<int64_t>(value))}; };
  switch (op) {
      // clang-format off
    case Op::Add: return fitted(type, a + b);
    case Op::Sub: return fitted(type, a - b);
    case Op::Mul: return integer_product(type, a, b);
    case Op::Div: return fitted(type, quotient(a, b));
    case Op::Mod: return fitted(type, b == 0 ? 0 : a - quotient(a, b) * b);
    case Op::Neg: return fitted(type, -a);
    case Op::Abs: return fitted(type, a < 0 ? -a : a);
    case Op::Min: return pattern(std::min(a, b));
    case Op::Max: return pattern(std::max(a, b));
    case Op::BitAnd: case Op::And: return pattern(a & b);
    case Op::BitOr: case Op::Or: return pattern(a | b);
    case Op::BitXor: return pattern(a ^ b);
    case Op::BitNot: case Op::Not: return pattern(~a);
    case Op::ShiftLeft: return pattern(shifts_out ? 0 : a << b);
    case Op::ShiftRight: return pattern(a >> (shifts_out ? 64 : b));
    case Op::Popcount: return pattern(std::popcount(static_cast<uint64_t>(a) << (64 - bits)));
    default: throw Bug("the operation is one of integers");
      // clang-format on
  }
}

int64_t field_product(int64_t a, int64_t b) {
  int64_t product = 0;
  for (; b != 0; b >>= 1) {
    if ((b & 1) != 0) product ^= a;
    a = (a << 1) ^ ((a & 0x80) != 0 ? 0x11D : 0);
  }
  return product;
}

int64_t field_quotient(int64_t a, int64_t b) {
  for (int64_t candidate = 0; b != 0 && candidate < 256; ++candidate)
    if (field_product(candidate, b) == a) return candidate;
  return 0;
}

Scalar on_field(Op op, int64_t a, int64_t b) {
  if (op == Op::Add || op == Op::Sub) return Scalar::wrapped(Type::Gf256, a ^ b);
  if (op == Op::Neg) return Scalar::wrapped(Type::Gf256, a);
  if (op == Op::Mul) return Scalar::wrapped(Type::Gf256, field_product(a, b));
  if (op == Op::Div) return Scalar::wrapped(Type::Gf256, field_quotient(a, b));
  return on_integers(op, Type::Gf256, a, b).value;
}

/// What floats and complex numbers have in common. The library's overloads call libm's function of that very type.
template <typename Value>
Value on_inexact(Op op, Value a, Value b) {
  switch (op) {
      // clang-format off
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Pow: return std::pow(a, b);
    default: throw Bug("the operation is one of floats or complex numbers");
      // clang-format on
  }
}

template <typename Real>
Real on_floats(Op op, Real a, Real b) {
  switch (op) {
      // clang-format off
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Mod: return a - std::floor(a / b) * b;
    case Op::Min: return a < b ? a : b;
    case Op::Max: return a > b ? a : b;
    case Op::Floor: return std::floor(a);
    case Op::Round: return std::round(a);
    default: return on_inexact(op, a, b);
      // clang-format on
  }
}

template <typename Real>
std::complex<Real> on_complex(Op op, std::complex<Real> x, std::complex<Real> y) {
  const Real a = x.real();
  const Real b = x.imag();
  const Real c = y.real();
  const Real d = y.imag();
  switch (op) {
      // clang-format off
    case Op::Mul: return {a * c - b * d, a * d + b * c};
    case Op::Div: return {(a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)};
    case Op::Conj: return {a, -b};
    case Op::Re: return a;
    case Op::Im: return b;
    default: return on_inexact(op, x, y);
      // clang-format on
  }
}

template <typename Real>
Scalar in_precision(Op op, Type type, const Scalar& a, const Scalar& b) {
  const std::complex<Real> x(a.number);
  const std::complex<Real> y(b.number);
  return Scalar::rounded(type, is_complex(a.type) ? on_complex(op, x, y) : on_floats(op, x.real(), y.real()));
}

template <typename Value>
bool compare(Op op, Value a, Value b) {
  if (op == Op::Less) return a < b;
  if (op == Op::LessEqual) return a <= b;
  return op == Op::Greater ? a > b : a >= b;
}

bool comparison(Op op, const Scalar& a, const Scalar& b) {
  if (op == Op::Equal || op == Op::NotEqual)
    return (a.integer == b.integer && a.number == b.number) == (op == Op::Equal);
  return is_exact(a.type) ? compare(op, wide(a), wide(b)) : compare(op, a.number.real(), b.number.real());
}

Scalar saturated(Type type, Wide value) {
  return fitted(type, std::clamp(value, wide(Scalar::lowest(type)), wide(Scalar::highest(type)))).value;
}

Scalar conversion(Type type, const Scalar& value) {
  if (is_exact(value.type) && is_exact(type)) return Scalar::wrapped(type, value.integer);
  // An integer is rounded once, straight to the target's precision.
  if (is_exact(value.type) && (type == Type::F32 || type == Type::C64))
    return Scalar::rounded(type, static_cast<float>(wide(value)));
  if (is_exact(value.type)) return Scalar::rounded(type, static_cast<double>(wide(value)));
  if (!is_exact(type)) return Scalar::rounded(type, value.number);
  const double real = value.number.real();
  return saturated(type, std::isnan(real) ? 0 : static_cast<Wide>(std::clamp(real, -0x1p65, 0x1p65)));
}

Outcome whole_power(Scalar base, int64_t exponent) {
  const Type type = base.type;
  const Scalar one = conversion(type, Scalar::wrapped(Type::U8, 1));
  Outcome power{one};
  const auto multiply = [&](const Scalar& a, const Scalar& b) {
    const Outcome product = operate(Op::Mul, type, a, b);
    power.wrapped |= product.wrapped;
    return product.value;
  };
  for (uint64_t bits = exponent < 0 ? -static_cast<uint64_t>(exponent) : exponent; bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power.value = multiply(power.value, base);
    if (bits > 1) base = multiply(base, base);
  }
  if (exponent < 0) power.value = operate(Op::Div, type, one, power.value).value;
  return power;
}

}  // namespace

Outcome operate(Op op, Type type, const Scalar& a, const Scalar& b) {
  if (is_comparison(op)) return {Scalar::wrapped(Type::Bool, comparison(op, a, b))};
  if (op == Op::Convert) return {conversion(type, a)};
  if (op == Op::Saturate) return {saturated(type, wide(a))};
  if (op == Op::PowWhole) return whole_power(a, b.integer);
  if (type == Type::Gf256) return {on_field(op, a.integer, b.integer)};
  if (is_exact(type)) return on_integers(op, type, wide(a), wide(b));
  const bool is_single = a.type == Type::F32 || a.type == Type::C64;
  return {is_single ? in_precision<float>(op, type, a, b) : in_precision<double>(op, type, a, b)};
}

}  // namespace systole::interpreter
