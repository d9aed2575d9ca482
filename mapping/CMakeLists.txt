add_subdirectory(network)
systole_library(mapping
  assemble.cpp
  buffers.cpp
  candidates.cpp
  coordinates.cpp
  count.cpp
  edges.cpp
  formulas.cpp
  frame.cpp
  graph.cpp
  graph_text.cpp
  inspect.cpp
  interval.cpp
  json.cpp
  lattice.cpp
  legality.cpp
  mapper.cpp
  memory.cpp
  odometer.cpp
  placement.cpp
  plan.cpp
  program.cpp
  reach.cpp
  reductions.cpp
  schedule_reader.cpp
  schedule_writer.cpp
  search.cpp
  sets.cpp
  stages.cpp
  traffic.cpp
  turnings.cpp
  validate.cpp
  USES systole_frontend
  LLVM support
  PRECOMPILE <isl/cpp.h>)
