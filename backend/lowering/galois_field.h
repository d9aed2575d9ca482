// Products and quotients in gf256. Either operand may be a scalar where the other has lanes.
#pragma once

#include "backend/lowering/operations.h"

namespace systole::lowering {

Value* galois_product(const Arithmetic& arithmetic, Value* a, Value* b);
Value* galois_quotient(const Arithmetic& arithmetic, Value* a, Value* b);

}  // namespace systole::lowering
