// Logarithms to a base, which the language writes as a quotient of natural ones.
#pragma once

#include "frontend/syntax/syntax.h"

namespace systole {

/// `log(x) / log(base)`, from the call `log(x)`.
syntax::Node with_base(syntax::Node logarithm, syntax::Node base);
/// Whether the node came from with_base.
bool has_a_base(const syntax::Node& node);

/// The quotient may be a last place off, so that ⌊log₁₀ 1000⌋ would be 2. This makes each one that is inside a `floor`
/// exact at the powers of its base.
void correct_rounded_logarithms(const Source& source, syntax::Node& expression);

}  // namespace systole
