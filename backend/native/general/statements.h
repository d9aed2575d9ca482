// A group's equations as statements that each store one value.
#pragma once

#include <isl/cpp.h>

#include "backend/native/plan.h"

namespace systole::native {

struct Statements {
  /// The plan's system, with the statements as its equations. They differ from the group's equations in two ways:
  /// - a reduction is one statement that starts the element at the identity, and one that updates it for each term,
  ///   unless it stays whole;
  /// - where only some elements of a variable are kept, one more statement copies those to a new variable.
  System system;
  /// For each variable of `system` the one whose home it lives in, or -1 if it needs scratch memory.
  std::vector<VariableId> homes;

  /// The statements that add a term to a float sum, or multiply one in.
  std::set<size_t> float_updates;

  isl::union_set domain;       ///< { S[point] }
  isl::union_map dependences;  ///< { S[point] -> S[a point that must run later] }
  /// For each statement { S[point] -> V[element] }: first what it writes, then what it reads at each site.
  std::vector<std::vector<isl::map>> accesses;

  bool has_whole_reductions = false;  ///< Such a statement has its own loop over the terms.
  /// Not if all the variables are in their homes and none reads itself. isl's search can be long, and is then left out.
  bool gains_from_fusion = true;
};

enum class Reductions {
  ByTerms,       ///< Each term is a point of a statement.
  FreeExtremes,  ///< And those of an integer min or max may come in any order, as they can on one thread.
  Fastest,       ///< The dot products of a recurrence stay whole.
};

Statements make_statements(const Plan& plan, const Group& group, Reductions reductions);

}  // namespace systole::native
