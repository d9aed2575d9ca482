# find_package(Systole) gives the program as the target Systole::systole, and this function:
#
#   target_systole_source(TARGET FILE [NAME name] [CPU cpu] [DEFINES const=value...] [FLAGS flag...])
#
# It compiles a .sys file into TARGET as the C function NAME, by default the file's stem, which "NAME.h" declares.
# CPU is the processor to generate code for, by default the one that builds. FLAGS go to `systole compile`.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/SystoleTargets.cmake)

function(target_systole_source target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NAME;CPU" "DEFINES;FLAGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "target_systole_source: unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(source "${file}" ABSOLUTE)
  if(NOT DEFINED arg_NAME)
    get_filename_component(arg_NAME "${file}" NAME_WLE)
  endif()
  if(DEFINED arg_CPU)
    list(APPEND arg_FLAGS --cpu ${arg_CPU})
  endif()
  list(TRANSFORM arg_DEFINES PREPEND -D)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_systole")
  set(object "${folder}/${arg_NAME}.o")
  set(header "${folder}/${arg_NAME}.h")
  set(compile Systole::systole compile "${source}" --name "${arg_NAME}" ${arg_DEFINES} ${arg_FLAGS})
  add_custom_command(
    OUTPUT "${object}" "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND ${compile} --emit obj -o "${object}"
    COMMAND ${compile} --emit header -o "${header}"
    DEPENDS "${source}" Systole::systole
    COMMENT "Compiling ${file}"
    VERBATIM)
  target_sources(${target} PRIVATE "${object}" "${header}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # A property, since target_link_libraries would force one of its two signatures on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Threads::Threads m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:Threads::Threads> $<LINK_ONLY:m>)
endfunction()
