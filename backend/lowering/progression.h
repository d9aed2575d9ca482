// Vectors of evenly spaced numbers, as an index along the lanes gives. One scalar says all about them.
#pragma once

#include <optional>

#include "backend/lowering/values.h"

namespace systole::lowering {

/// Lane l holds first + step·l.
struct Progression {
  Value* first;
  int64_t step;
};

/// Of i64 lanes that are sums and small multiples of scalars and lane numbers. Any other value gives nothing.
std::optional<Progression> progression_of(Builder& builder, Value* value);

}  // namespace systole::lowering
