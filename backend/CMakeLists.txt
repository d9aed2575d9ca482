add_subdirectory(lowering)
