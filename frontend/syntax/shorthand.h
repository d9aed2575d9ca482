// Statements that stand for several, and declarations that a printed formula takes for granted.
#pragma once

#include "frontend/syntax/syntax.h"

namespace systole {

/// Ends the name of an output that shares its name with a variable of more subscripts. No other name has a blank.
constexpr std::string_view output_suffix = " (the output)";

/// The file, its subscripts split, with:
/// - an equation for each left side of `a = b = 0`, and for each row of `a = {cases}`;
/// - a name of its own for the `c` of `c_ij = c_ij^(n)`, and for the left side of `a_ij^(0) = a_ij`;
/// - a param for each bound such as `n`, unless it declares some;
/// - logarithms to a base corrected where they are rounded;
/// - `imag` for an `i` that is no index, in a printed exponential.
syntax::File expand_shorthand(const Source& source, syntax::File file);

/// Whether the node is `e^x`, or an `exp` with a product in it that has no sign.
bool is_printed_exponential(const syntax::Node& node);

}  // namespace systole
