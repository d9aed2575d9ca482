systole_test(simulator
  examples_test.cpp
  machine_test.cpp
  USES systole_driver systole_interpreter systole_simulator)
systole_script_test(sim_command command_test.py)
systole_script_test(sim_page page_test.py)
