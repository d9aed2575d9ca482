// Quasi-affine expressions and conditions over a system's params and indices, as plain values.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "ir/id.h"

namespace systole {

/// Positions in System::params and System::indices.
using ParamId = Id<struct Param>;
using IndexId = Id<struct Index>;

/// A value for each param, by ParamId.
using Sizes = std::vector<int64_t>;

/// constant + Σ coefficient·param + Σ coefficient·index + Σ coefficient·⌊numerator / divisor⌋.
/// No coefficient is zero, so equal linear expressions compare equal. Arithmetic that overflows throws
/// std::overflow_error.
struct Affine {
  struct Quotient;

  int64_t constant = 0;
  std::map<ParamId, int64_t> params;
  std::map<IndexId, int64_t> indices;
  std::vector<Quotient> quotients;

  static Affine number(int64_t value);
  static Affine param(ParamId id);
  static Affine index(IndexId id);

  /// The index's coefficient outside any quotient.
  int64_t coefficient(IndexId id) const;
  bool is_constant() const;
  bool is_linear() const;
  /// Whether the index appears anywhere, also inside a quotient.
  bool uses(IndexId id) const;
  bool uses_indices() const;

  /// The value at the given sizes, with `point` holding a value for each index used, by IndexId.
  int64_t evaluate(std::span<const int64_t> sizes, std::span<const int64_t> point = {}) const;
  /// With all the given indices replaced at once.
  Affine substitute(const std::map<IndexId, Affine>& values) const;
  /// With every param replaced by its size.
  Affine at(std::span<const int64_t> sizes) const;

  bool operator==(const Affine& other) const;
};

struct Affine::Quotient {
  int64_t coefficient;
  Affine numerator;
  int64_t divisor;  ///< At least 2.

  bool operator==(const Quotient& other) const = default;
};

Affine operator+(Affine a, const Affine& b);
Affine operator+(Affine a, int64_t b);
Affine operator-(const Affine& a);
Affine operator-(const Affine& a, const Affine& b);
Affine operator-(Affine a, int64_t b);
Affine operator*(int64_t factor, Affine a);
/// Division that rounds down, and its remainder. The divisor isn't zero.
Affine floor_div(const Affine& a, int64_t divisor);
Affine floor_mod(const Affine& a, int64_t divisor);
int64_t floor_div(int64_t a, int64_t divisor);
int64_t floor_mod(int64_t a, int64_t divisor);
/// Division that rounds up.
inline Affine ceil_div(const Affine& a, int64_t divisor) { return -floor_div(-a, divisor); }
inline int64_t ceil_div(int64_t a, int64_t divisor) { return floor_div(a, divisor) + (floor_mod(a, divisor) != 0); }

/// A condition on params and indices. The default one always holds.
struct Guard {
  enum class Kind {
    All,          ///< Every operand holds.
    Any,          ///< Some operand holds.
    NonNegative,  ///< value >= 0
    Zero,         ///< value == 0
  };

  Kind kind = Kind::All;
  Affine value;
  std::vector<Guard> operands;

  static Guard always() { return {}; }
  static Guard never() { return {.kind = Kind::Any}; }
  static Guard at_most(const Affine& a, const Affine& b);
  static Guard equal(const Affine& a, const Affine& b);

  /// By its form alone: isl decides the rest.
  bool is_always() const { return kind == Kind::All && operands.empty(); }
  bool is_never() const { return kind == Kind::Any && operands.empty(); }
  bool uses(IndexId id) const;

  bool holds(std::span<const int64_t> sizes, std::span<const int64_t> point = {}) const;
  Guard substitute(const std::map<IndexId, Affine>& values) const;
  Guard at(std::span<const int64_t> sizes) const;

  bool operator==(const Guard& other) const = default;
};

/// These flatten nested guards of one kind and fold constant ones.
Guard operator&&(Guard a, Guard b);
Guard operator||(Guard a, Guard b);
Guard operator!(const Guard& guard);

}  // namespace systole
