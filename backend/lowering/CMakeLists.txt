systole_library(lowering
  affine.cpp
  byte_vectors.cpp
  elementary.cpp
  exact_operations.cpp
  expression.cpp
  float_operations.cpp
  galois_field.cpp
  half_floats.cpp
  operations.cpp
  progression.cpp
  target.cpp
  values.cpp
  USES systole_ir
  LLVM analysis core native
  PRECOMPILE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
