# How the project's own targets are declared.

# Warnings are errors. Floats are never fused behind the source's back: the interpreter is an oracle for their bits.
add_library(systole_options INTERFACE)
target_compile_options(systole_options INTERFACE -Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
# Clang 19 warns of a deprecated call inside libstdc++ 12 wherever std::stable_sort is used.
target_compile_options(systole_options INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_include_directories(systole_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(systole_options INTERFACE fmt::fmt)

set(SYSTOLE_SANITIZE "" CACHE STRING "address (with undefined behaviour and libFuzzer's coverage), or thread")
if(SYSTOLE_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr -fno-sanitize-recover=all)
elseif(SYSTOLE_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
endif()
target_compile_options(systole_options INTERFACE ${sanitizers})
target_link_options(systole_options INTERFACE ${sanitizers})

# systole_library(NAME SOURCES... [USES libraries...] [LLVM components...] [PRECOMPILE headers...])
# Declares the library systole_NAME. The standard headers that most files need are always precompiled.
function(systole_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LLVM;PRECOMPILE")
  add_library(systole_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(systole_${name} PUBLIC systole_options ${arg_USES})
  if(arg_LLVM)
    llvm_map_components_to_libnames(components ${arg_LLVM})
    target_link_libraries(systole_${name} PUBLIC llvm_headers ${components})
  endif()
  systole_precompile(systole_${name} ${arg_PRECOMPILE})
endfunction()

function(systole_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <complex> <filesystem> <functional> <map> <memory> <optional> <set> <span> <string> <variant> <vector>
    <fmt/format.h> <fmt/ranges.h> ${ARGN})
  # Without a timestamp inside, ccache can reuse a precompiled header.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
# Files that the build generates and sources include: the linter needs them first.
add_custom_target(systole_generated)
