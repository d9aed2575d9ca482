# The plug-in lies beside the program, or in its private library folder once installed.
find_package(MPI COMPONENTS C)
if(MPI_FOUND)
  add_library(systole_mpi MODULE plugin.cpp)
  target_compile_definitions(systole_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(systole_mpi PRIVATE systole_options MPI::MPI_C)
  set_target_properties(systole_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS systole_mpi DESTINATION lib/systole)
endif()
