// Numbers from text and from other types, converted only where the value survives.
#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <string_view>

#include "runtime/type.h"

namespace systole::data {

/// Wide enough for every value of every type.
using Number = std::complex<long double>;

/// Reads `12`, `0xFF`, `-1.5e3`, `inf`, `nan`, `true`, `1+2j` or `(1+2i)`, rounding a fraction once, for `type`.
std::optional<Number> parse_number(std::string_view text, Type type);

/// Stores the value as an element of `type`, unless it is out of range or would lose a fraction or imaginary part.
[[nodiscard]] bool store(const Number& value, Type type, std::byte* element);

/// Parses and stores a few digits with no sign, several times faster than the two calls above. Returns false for any
/// other text, or a value that doesn't fit.
[[nodiscard]] bool store_digits(std::string_view text, Type type, std::byte* element);

/// How a binary file holds a number, in NumPy's terms: a kind among `b i u f c`, and a size.
struct Encoding {
  char kind = 'f';
  int bytes = 8;

  static Encoding of(Type type);
  bool is_known() const;
  bool operator==(const Encoding&) const = default;
};

/// Converts as `store` does, up to the first element that doesn't fit. Returns how many were converted.
int64_t convert(const std::byte* source, Encoding encoding, std::byte* target, Type type, int64_t count);

/// One encoded number, as text for a message.
std::string describe(const std::byte* source, Encoding encoding);

}  // namespace systole::data
