systole_library(runtime
  error.cpp
  memory.cpp
  tensor.cpp
  type.cpp
  USES Threads::Threads)
