# The runtime as LLVM bitcode, which becomes part of every emitted library.
find_program(BITCODE_COMPILER clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
set(runtime ${PROJECT_SOURCE_DIR}/runtime/native)
set(analysis ${PROJECT_SOURCE_DIR}/ir/analysis)
file(GLOB runtime_files ${runtime}/* ${analysis}/value_range.* ${analysis}/range_solver.*)
add_custom_command(OUTPUT runtime_bitcode.h
  COMMAND ${BITCODE_COMPILER} -std=c++20 -O2 -fPIC -fno-exceptions -emit-llvm -I${PROJECT_SOURCE_DIR}
    -include ${runtime}/processor.cpp -include ${runtime}/resources.cpp -include ${runtime}/thread_pool.cpp
    -include ${analysis}/value_range.cpp -include ${analysis}/range_solver.cpp -c ${runtime}/job.cpp -o runtime.bc
  COMMAND ${CMAKE_COMMAND} -DINPUT=runtime.bc -DOUTPUT=runtime_bitcode.h -DNAME=runtime_bitcode
    -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${runtime_files} ${PROJECT_SOURCE_DIR}/runtime/limits.h ${PROJECT_SOURCE_DIR}/ir/operations.h)
add_custom_target(systole_runtime_bitcode DEPENDS runtime_bitcode.h)
add_dependencies(systole_generated systole_runtime_bitcode)

systole_library(native
  borders.cpp
  c_function.cpp
  c_header.cpp
  cells.cpp
  cost.cpp
  emit.cpp
  emitter.cpp
  fusion.cpp
  generate.cpp
  joins.cpp
  layout.cpp
  lines.cpp
  native.cpp
  nested.cpp
  pipeline.cpp
  plan.cpp
  pointwise.cpp
  range_test.cpp
  scan.cpp
  separation.cpp
  shapes.cpp
  delayed/delayed.cpp
  delayed/updates.cpp
  general/batched.cpp
  general/general.cpp
  general/order.cpp
  general/statements.cpp
  intervals/chart.cpp
  intervals/fringe.cpp
  intervals/intervals.cpp
  lanes/boxes.cpp
  lanes/transposition.cpp
  lanes/vector_point.cpp
  panels/panel.cpp
  panels/panels.cpp
  skewed/orientation.cpp
  skewed/schedule.cpp
  skewed/skewed.cpp
  skewed/statements.cpp
  skewed/tiles.cpp
  stationary/blocks.cpp
  stationary/describe.cpp
  stationary/dot_product.cpp
  stationary/idle_steps.cpp
  stationary/nest.cpp
  stationary/packing.cpp
  stationary/recurrence.cpp
  stationary/register_tile.cpp
  stationary/stationary.cpp
  stationary/tiling.cpp
  stationary/variants.cpp
  stepped/in_place.cpp
  stepped/parts.cpp
  stepped/steering.cpp
  stepped/step.cpp
  stepped/stepped.cpp
  stepped/time.cpp
  sweep/members.cpp
  sweep/strips.cpp
  sweep/sweep.cpp
  tiled/placement.cpp
  tiled/schedule.cpp
  tiled/sharing.cpp
  tiled/statements.cpp
  tiled/tiled.cpp
  tiled/updates.cpp
  tiled/walk.cpp
  wavefront/cell.cpp
  wavefront/linear_array.cpp
  wavefront/side_by_side.cpp
  wavefront/steps.cpp
  wavefront/table.cpp
  wavefront/transfers.cpp
  wavefront/wavefront.cpp
  USES systole_ir systole_jit systole_lowering
  LLVM bitreader linker
  PRECOMPILE <isl/cpp.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
add_dependencies(systole_native systole_runtime_bitcode)
target_include_directories(systole_native PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
