systole_library(canvas
  dot.cpp
  html.cpp
  label.cpp
  svg.cpp
  LLVM support)
