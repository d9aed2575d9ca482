systole_library(distributed
  box.cpp
  cut.cpp
  rank.cpp
  tile_system.cpp
  tiling.cpp
  USES systole_native
  PRECOMPILE <isl/cpp.h>)
