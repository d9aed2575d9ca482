// The choice of a shape for each group.
#pragma once

#include "backend/native/native.h"
#include "backend/native/shape.h"

namespace systole::native {

/// How much a failure says about itself.
enum class Checking {
  None,      ///< Only that a lookup failed somewhere.
  Lookups,   ///< The element whose lookup fails first.
  Overflow,  ///< The same, or the element whose integer arithmetic wraps first.
};

struct Choice {
  std::unique_ptr<Kernel> kernel;
  Explanation::Group explanation;
};

/// The first shape that takes the group, and why those before it didn't.
Choice choose_shape(const Request& request, Checking checking);

}  // namespace systole::native
