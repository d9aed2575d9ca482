// One value in memory, laid out as the elements of a Tensor are.
#pragma once

#include <cstddef>

#include "runtime/type.h"

namespace systole {

Scalar load_scalar(Type type, const std::byte* address);
void store_scalar(const Scalar& value, std::byte* address);

}  // namespace systole
