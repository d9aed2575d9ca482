systole_library(network_picture
  panels.cpp
  static_network.cpp
  switched_network.cpp
  USES systole_canvas systole_network)
