// The values of the inputs that keep the subscripts that data chooses inside their tables and variables.
#pragma once

#include "ir/analysis/value_range.h"
#include "ir/system.h"

namespace systole {

struct Design;

/// A range for each input whose values reach a subscript, directly or through variables, other lookups,
/// sums, multiples, quotients and choices. What a mask or a remainder confines needs none.
std::map<VariableId, ValueRange> subscript_ranges(const System& system, const Sizes& sizes);
/// The same from the arrays, for a design whose source isn't at hand.
std::map<VariableId, ValueRange> subscript_ranges(const Design& design);

}  // namespace systole
