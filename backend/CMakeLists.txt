add_subdirectory(lowering)
add_subdirectory(picture)
