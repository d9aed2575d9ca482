systole_test(native
  agreement.cpp
  elementary_test.cpp
  failure_test.cpp
  general_test.cpp
  loops_test.cpp
  lowering_test.cpp
  plan_test.cpp
  pointwise_test.cpp
  stationary_test.cpp
  steered_test.cpp
  stepped_test.cpp
  support.cpp
  sweep_test.cpp
  tiled_test.cpp
  wavefront_test.cpp
  USES systole_api GTest::gmock)

systole_script_test(guest guest_test.py)
systole_script_test(library library_test.py)
if(TARGET systole_mpi)
  systole_script_test(distributed distributed_test.py)
endif()
