// One step of a recurrence in time as a system of its own, which has the step's number as its last param.
#pragma once

#include <optional>

#include "backend/native/stepped/time.h"

namespace systole::native::stepped {

/// The elements that one variable has in the latest steps.
struct Planes {
  VariableId variable = -1;
  Axis time;  ///< The values of its subscript that counts the steps.
  /// Variables of the step: the plane that it computes, then those of the steps before, which it only reads.
  std::vector<VariableId> by_age;
};

struct Step {
  /// Its equations are the group's, in order, and then copies of the kept elements to their homes. It has no groups.
  Plan plan;
  std::vector<Planes> planes;
};

/// Nothing if the step's number doesn't give an index of some equation without a division.
std::optional<Step> step_of(const Plan& plan, const Group& group, const Time& time);

}  // namespace systole::native::stepped
