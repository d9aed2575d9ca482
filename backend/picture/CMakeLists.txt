add_subdirectory(canvas)
