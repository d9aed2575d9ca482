// The subscript that counts the steps of a recurrence in time.
#pragma once

#include <map>

#include "backend/native/plan.h"

namespace systole::native::stepped {

/// Every read within the group is of the same step, or of a fixed number of steps before it.
struct Time {
  std::map<VariableId, int> subscript;  ///< For each of the group's variables, which one it is.
  int64_t direction = 1;                ///< -1 if it counts down.

  Affine step_of(VariableId variable, const std::vector<Affine>& subscripts) const;
  Affine steps_back(const Equation& equation, const Expr& read) const;
};

/// The ways to see the group as steps in time: at most one for each subscript of `anchor` and each direction.
std::vector<Time> times_of(const System& system, const Group& group, VariableId anchor);

}  // namespace systole::native::stepped
