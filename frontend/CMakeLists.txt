systole_library(frontend
  affine.cpp
  mistakes.cpp
  parse.cpp
  polyhedra.cpp
  print.cpp
  source.cpp
  syntax_error.cpp
  system.cpp
  tokens.cpp
  traverse.cpp
  USES systole_runtime PkgConfig::isl
  LLVM support)
target_link_libraries(systole_frontend PRIVATE systole_grammar)
