systole_library(trace
  csv.cpp
  page.cpp
  stage_labels.cpp
  table.cpp
  vcd.cpp
  USES systole_picture ${CSV_LIBRARY}
  LLVM support)

# The player's files become strings in a header.
foreach(file player.html player.css player.js panels.js typeset.js)
  string(REPLACE . _ variable ${file})
  file(READ ${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(player.h.in player.h @ONLY)
target_include_directories(systole_trace SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
