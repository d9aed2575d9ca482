systole_test(runtime
  type_test.cpp
  USES systole_runtime)
