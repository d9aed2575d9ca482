#include "runtime/type.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

namespace systole {
namespace {

struct Row {
  std::string_view name;
  int bytes;
};

// In the order of Type.
constexpr std::array<Row, 14> rows{{{"bool", 1},
                                    {"i8", 1},
                                    {"i16", 2},
                                    {"i32", 4},
                                    {"i64", 8},
                                    {"u8", 1},
                                    {"u16", 2},
                                    {"u32", 4},
                                    {"u64", 8},
                                    {"f32", 4},
                                    {"f64", 8},
                                    {"c64", 8},
                                    {"c128", 16},
                                    {"gf256", 1}}};

constexpr double infinity = std::numeric_limits<double>::infinity();

bool same_bits(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

std::string float_text(Type type, double value) {
  if (std::isnan(value)) return "nan";
  return type == Type::F32 ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
}

}  // namespace

std::string_view name_of(Type type) { return rows[static_cast<size_t>(type)].name; }

std::optional<Type> type_named(std::string_view name) {
  for (size_t at = 0; at < rows.size(); ++at)
    if (rows[at].name == name) return static_cast<Type>(at);
  return std::nullopt;
}

int bytes_of(Type type) { return rows[static_cast<size_t>(type)].bytes; }

Scalar Scalar::wrapped(Type type, int64_t bits) {
  if (type == Type::Bool) return {type, bits & 1, 0};
  const int spare = 64 - bits_of(type);
  const uint64_t top = static_cast<uint64_t>(bits) << spare;
  return {type, is_signed(type) ? static_cast<int64_t>(top) >> spare : static_cast<int64_t>(top >> spare), 0};
}

Scalar Scalar::rounded(Type type, std::complex<double> value) {
  if (is_float(type)) value.imag(0);
  if (type == Type::F32 || type == Type::C64) value = std::complex<float>(value);
  return {type, 0, value};
}

Scalar Scalar::lowest(Type type) {
  if (is_float(type)) return rounded(type, -infinity);
  return wrapped(type, is_signed(type) ? static_cast<int64_t>(uint64_t{1} << (bits_of(type) - 1)) : 0);
}

Scalar Scalar::highest(Type type) {
  return is_float(type) ? rounded(type, infinity) : wrapped(type, ~lowest(type).integer);
}

bool Scalar::operator==(const Scalar& other) const {
  return type == other.type && integer == other.integer && same_bits(number.real(), other.number.real()) &&
         same_bits(number.imag(), other.number.imag());
}

std::string to_string(const Scalar& value) {
  if (value.type == Type::U64) return fmt::to_string(static_cast<uint64_t>(value.integer));
  if (is_exact(value.type)) return fmt::to_string(value.integer);
  if (is_float(value.type)) return float_text(value.type, value.number.real());
  const std::string imaginary = float_text(part_of(value.type), value.number.imag());
  return fmt::format("{}{}{}j", float_text(part_of(value.type), value.number.real()),
                     imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace systole
