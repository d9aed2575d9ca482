systole_library(runtime
  error.cpp
  tensor.cpp
  type.cpp
  USES Threads::Threads)
