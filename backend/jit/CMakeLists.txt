systole_library(jit
  code_module.cpp
  loaded_code.cpp
  USES systole_lowering
  LLVM orcjit passes)
target_compile_definitions(systole_jit PRIVATE SYSTOLE_SANITIZE="${SYSTOLE_SANITIZE}")
