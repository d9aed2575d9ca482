// Operations on floats and complex numbers. Operands have the same lanes.
#pragma once

#include "backend/lowering/operations.h"

namespace systole::lowering {

Value* apply_float(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands);
Value* apply_complex(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands);

}  // namespace systole::lowering
