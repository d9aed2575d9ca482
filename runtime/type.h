// The element types of the language.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace systole {

enum class Type { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, C64, C128, Gf256 };

/// The type's name in a source file: `i32`.
std::string_view name_of(Type type);
std::optional<Type> type_named(std::string_view name);

/// Bytes that an element takes in memory. A `bool` takes one, which holds 0 or 1.
int bytes_of(Type type);
inline int bits_of(Type type) { return 8 * bytes_of(type); }

inline bool is_signed(Type type) { return type >= Type::I8 && type <= Type::I64; }
inline bool is_unsigned(Type type) { return type >= Type::U8 && type <= Type::U64; }
inline bool is_integer(Type type) { return is_signed(type) || is_unsigned(type); }
inline bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }
inline bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }
/// Whether values are plain bit patterns: `bool`, the integers and `gf256`.
inline bool is_exact(Type type) { return !is_float(type) && !is_complex(type); }

/// The float type of a complex type's two parts.
inline Type part_of(Type type) { return type == Type::C64 ? Type::F32 : Type::F64; }

/// One value of any type.
struct Scalar {
  Type type = Type::I64;
  int64_t integer = 0;          ///< Of an exact type: sign-extended if the type is signed, else zero-extended.
  std::complex<double> number;  ///< Of a float or complex type; `f32` and `c64` values are held exactly.

  /// The value of an exact type that has the low bits of `bits`.
  static Scalar wrapped(Type type, int64_t bits);
  /// The value of a float or complex type nearest to `value`.
  static Scalar rounded(Type type, std::complex<double> value);
  static Scalar zero(Type type) { return {type, 0, 0}; }
  /// The ends of an ordered type; a float's are infinite.
  static Scalar lowest(Type type);
  static Scalar highest(Type type);

  /// Equality of bits, except that any NaN equals any other.
  bool operator==(const Scalar& other) const;
};

/// The shortest text that reads back as the same value: `19`, `0.1`, `1-2j`, and `1` for true.
std::string to_string(const Scalar& value);

}  // namespace systole
