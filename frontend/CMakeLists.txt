systole_library(frontend
  affine.cpp
  builtins.cpp
  consts.cpp
  conversions.cpp
  declare.cpp
  demand.cpp
  equation_graph.cpp
  equations.cpp
  frontend.cpp
  idioms.cpp
  implied.cpp
  mistakes.cpp
  names.cpp
  notation.cpp
  number.cpp
  own_type.cpp
  parse.cpp
  polyhedra.cpp
  print.cpp
  prove_definitions.cpp
  prove_order.cpp
  scope.cpp
  source.cpp
  subscripts.cpp
  syntax.cpp
  syntax_error.cpp
  system.cpp
  tokens.cpp
  traverse.cpp
  typing.cpp
  witness.cpp
  USES systole_runtime PkgConfig::isl
  LLVM support
  PRECOMPILE <isl/cpp.h>)
target_link_libraries(systole_frontend PRIVATE systole_grammar)
