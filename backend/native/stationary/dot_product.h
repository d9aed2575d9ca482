// Sums of products of narrow integers, several steps to an instruction. They wrap, so any grouping gives the same.
#pragma once

#include "backend/native/lanes/vector_point.h"
#include "backend/native/stationary/nest.h"

namespace systole::native::stationary {

/// Each 32-bit lane of an operand holds the factors of `steps` consecutive steps.
struct DotProduct {
  int steps = 2;
  Type row_type = Type::I16;  ///< Of the factors as they are packed.
  Type column_type = Type::I16;
  /// The byte instruction multiplies a signed byte by an unsigned one. Where both factors are of one kind, the row's
  /// has its top bit flipped, and what that adds to the sum is taken off again.
  bool flips_rows = false;
  /// Where the columns aren't packed, they are windows that slide over one array, this many elements apart.
  int window_stride = 0;

  /// The best that the target has for factors of these types. Bytes stay bytes only if the columns are packed.
  static std::optional<DotProduct> choose(const Target& target, Type row_factor, Type column_factor,
                                          bool packs_columns);

  /// A factor in the form in which it is packed.
  ExprPtr row_factor(const ExprPtr& factor) const;
  ExprPtr column_factor(const ExprPtr& factor) const;

  /// sums + the dot product in each lane. The row's word is a scalar.
  Value* add(Emitter& emitter, Value* sums, Value* row_word, Value* column_words) const;
  /// The word of a row of zeros, once they are flipped.
  static constexpr uint32_t flipped_zeros = 0x80808080;
};

/// The two factors, before they are widened, if all that the nest does is add up their products in 32 bits.
std::optional<std::pair<ExprPtr, ExprPtr>> factors_of_sum(const Nest& nest);

}  // namespace systole::native::stationary
