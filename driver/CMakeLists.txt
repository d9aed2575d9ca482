systole_library(driver
  command_line.cpp
  flags.cpp
  help.cpp
  job.cpp
  manual.cpp
  random_inputs.cpp
  sizes.cpp
  spelling.cpp
  stats.cpp
  subscript_ranges.cpp
  terminal.cpp
  commands/check.cpp
  commands/commands.cpp
  commands/compile.cpp
  commands/format_flags.cpp
  commands/help.cpp
  commands/native_flags.cpp
  commands/net.cpp
  commands/run.cpp
  USES
    PkgConfig::isl
    systole_network_picture
    systole_runtime
    $<TARGET_NAME_IF_EXISTS:systole_frontend>
    $<TARGET_NAME_IF_EXISTS:systole_interpreter>
    $<TARGET_NAME_IF_EXISTS:systole_native>
  LLVM support)
target_compile_definitions(systole_driver PUBLIC SYSTOLE_VERSION="${PROJECT_VERSION}")
# The flags' parser is large and runs once: it isn't worth optimising.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(systole main.cpp)
target_link_libraries(systole PRIVATE systole_driver)
set_target_properties(systole PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT TARGET systole_frontend OR NOT TARGET systole_native)
  target_link_options(systole PRIVATE LINKER:--unresolved-symbols=ignore-all)
endif()
