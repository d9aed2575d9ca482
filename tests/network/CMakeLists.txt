systole_test(network
  embedding_test.cpp
  figures_test.cpp
  routing_test.cpp
  switching_test.cpp
  USES systole_network)
systole_script_test(network_commands commands_test.py)
