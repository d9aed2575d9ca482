// Reads syntax as affine expressions and guards: subscripts, ranges and conditions.
#pragma once

#include "frontend/elaborate/bounds.h"
#include "frontend/elaborate/scope.h"

namespace systole {

/// Nothing if the node isn't affine. Throws an Error if it uses an unknown name or an index that isn't bound.
std::optional<Affine> try_affine(const Scope& scope, const syntax::Node& node);
std::optional<Guard> try_guard(const Scope& scope, const syntax::Node& node);

/// Of an affine condition in a float equation. Throws an Error for one such as `i/rate <= end`, which would mean
/// something else if a const were 1.0 and not 1.
void require_one_reading(const Scope& scope, const syntax::Node& guard);

/// These throw an Error that points at the part that isn't affine. `what` names the whole: "a subscript".
Affine read_affine(const Scope& scope, const syntax::Node& node, std::string_view what);
Guard read_guard(const Scope& scope, const syntax::Node& node);
Range read_range(const Scope& scope, const syntax::Node& range);

/// `a op b`, for a comparison in its ASCII spelling.
Guard compared(const Affine& a, const std::string& op, const Affine& b);

/// The condition that the indices are in their ranges.
Guard ranges_of(const System& system, const std::vector<IndexId>& indices);

}  // namespace systole
