// The order in which the general shape runs a group's statements.
#pragma once

#include <optional>

#include "backend/native/general/statements.h"

namespace systole::native {

/// Of isl, for each attempt at better loops or smaller storage. Past it the plainer choice stands.
constexpr unsigned long refinement_operations = 3'000'000;

struct Order {
  isl::union_map time;  ///< { S[point] -> [time] }, run in lexicographic order.
  /// A dimension of time along which nothing depends on anything, so that threads can share it.
  std::optional<int> parallel;
  /// For some variables, the subscript that changes in the innermost loop that writes them.
  std::map<VariableId, int> innermost;
};

/// Asks isl's scheduler for loops that keep readers near their writers, then turns each nest so that its innermost
/// loop runs along memory and, if it can, carries no dependence. Throws an Error if isl finds no loops.
Order find_order(const Statements& statements, const Plan& plan);

/// { V[element] -> V[another that is written while the first is still needed] }
isl::map conflicts_of(const Statements& statements, const Order& order, VariableId variable);

}  // namespace systole::native
