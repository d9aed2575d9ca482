systole_test(mapping
  examples_test.cpp
  fixture.cpp
  machine.cpp
  USES systole_driver)
