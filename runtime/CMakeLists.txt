systole_library(runtime
  error.cpp
  memory.cpp
  tensor.cpp
  type.cpp
  data/cells.cpp
  data/display.cpp
  data/fasta.cpp
  data/file.cpp
  data/formats.cpp
  data/literal.cpp
  data/matrix_market.cpp
  data/npy.cpp
  data/npy_header.cpp
  data/number.cpp
  data/output_files.cpp
  data/read.cpp
  data/slot.cpp
  data/table.cpp
  data/temporary_path.cpp
  data/text.cpp
  data/write.cpp
  mpi/communicator.cpp
  native/job.cpp
  native/thread_pool.cpp
  USES Threads::Threads ${CSV_LIBRARY})

add_subdirectory(mpi)
