systole_test(mapping
  arrays_test.cpp
  counting_test.cpp
  examples_test.cpp
  fixture.cpp
  machine.cpp
  schedule_file_test.cpp
  USES systole_driver)
