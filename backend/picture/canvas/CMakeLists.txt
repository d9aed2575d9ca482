systole_library(canvas
  dot.cpp
  html.cpp
  label.cpp
  layers.cpp
  screen.cpp
  svg.cpp
  USES systole_runtime
  LLVM support)
