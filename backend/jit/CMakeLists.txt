systole_library(jit
  code_module.cpp
  loaded_code.cpp
  USES systole_lowering
  LLVM orcjit passes)
