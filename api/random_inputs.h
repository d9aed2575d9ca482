// Seeded data for the inputs that a user didn't give.
#pragma once

#include "ir/system.h"

namespace systole {

struct Design;

/// How the values of integers are spread. Floats are always in [-1, 1).
enum class Spread {
  Usual,    ///< -100..100, or 0..255 if unsigned.
  Few,      ///< 0..3, so that comparisons find equal values.
  Extreme,  ///< Over the whole type, with its ends often.
  Small,    ///< 1..3, so that no divisor is zero.
  Ones,
};

/// The given inputs, and random values for the others. An input that subscripts a table stays inside that table.
/// An input's values depend on the seed and its name, and are the same on every machine.
Tensors with_random_inputs(const System& system, const Sizes& sizes, Tensors given, uint64_t seed,
                           Spread spread = Spread::Usual);
/// The same for a design whose source isn't at hand.
Tensors with_random_inputs(const Design& design, Tensors given, uint64_t seed);

}  // namespace systole
