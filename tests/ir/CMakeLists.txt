systole_test(ir
  analysis_test.cpp
  branch_and_bound_test.cpp
  integers_test.cpp
  passes_test.cpp
  ranges_test.cpp
  USES systole_api GTest::gmock)
