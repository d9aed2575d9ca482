// Unrolls indices with a small constant range, so that one PE does the work of all their values.
#pragma once

#include "ir/transform/rewrites/rewritten.h"

namespace systole::rewrites {

/// In the equations of these variables, unrolls the small indices that no guard ties to another. A subscript that they
/// gave is dropped: `P[i,j,A]` becomes `P_1[i,j]`, `P_2[i,j]` and so on. A reduction's terms are regrouped. Returns the
/// variables that now hold those equations, which are the same if there is nothing to unroll.
std::set<VariableId> unroll_small_indices(Rewritten& program, const std::vector<VariableId>& variables,
                                          const std::set<IndexId>& spared = {});

/// Whether an index with that range may be unrolled.
bool is_small(const Range& range);

/// Two terms of a reduction as one. Both are evaluated.
ExprPtr of_terms(const Expr& reduction, const ExprPtr& first, const ExprPtr& second);

}  // namespace systole::rewrites
