find_package(GTest REQUIRED)

# systole_test(NAME SOURCES... USES libraries...)
# One GoogleTest program, build/tests/NAME_test, which ctest knows as NAME and runs from the project's root.
function(systole_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_test PRIVATE systole_options GTest::gtest_main ${arg_USES})
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  systole_precompile(${name}_test <gtest/gtest.h>)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(runtime)
