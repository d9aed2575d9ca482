add_subdirectory(interpreter)
add_subdirectory(lowering)
add_subdirectory(picture)
