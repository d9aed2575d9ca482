// The type that a piece of syntax asks for by itself, from the leaves up.
#pragma once

#include "frontend/elaborate/scope.h"

namespace systole {

/// The operand of `abs`, `re` or `im` adapts to what is `around`, as `imag * j` does to an equation in `f32`.
Demand demand_of(const Scope& scope, const syntax::Node& node, const Demand& around = {});

/// Whether the node is a comparison, `and`, `or`, `not`, `all` or `any`: a bool wherever it stands.
bool is_logical(const syntax::Node& node);

/// Whether the node is `+ - *` among indices, params and whole numbers, with at least one index or param.
bool is_index_arithmetic(const Scope& scope, const syntax::Node& node);

/// Whether the node's own arithmetic holds a `/` or a fraction, outside any cast, subscript or operation on bits.
bool has_quotient(const Scope& scope, const syntax::Node& node);

/// Whether the node is an integer in whatever type it is evaluated: it has no quotient, power or reduction.
bool is_whole(const Scope& scope, const syntax::Node& node);

/// Whether the node is an `argmin` or an `argmax`.
bool gives_an_index(const syntax::Node& node);

/// Whether the node is `&`, `|`, `xor`, `~` or a shift.
bool works_on_bits(const syntax::Node& node);

}  // namespace systole
