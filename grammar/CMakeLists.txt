set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/SysLexer.cpp ${generated}/SysLexer.h ${generated}/SysParser.cpp ${generated}/SysParser.h
  COMMAND ${ANTLR4_GENERATOR} -Dlanguage=Cpp -encoding UTF-8 -no-listener -Werror -package systole -o ${generated} Sys.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Sys.g4
  COMMENT "Generating the parser")

# Generated code: not held to the project's warnings.
add_library(systole_grammar STATIC ${generated}/SysLexer.cpp ${generated}/SysParser.cpp)
target_include_directories(systole_grammar SYSTEM PUBLIC ${generated} ${ANTLR4_INCLUDE_DIR})
target_compile_options(systole_grammar PRIVATE -w -fno-char8_t)
target_link_libraries(systole_grammar PUBLIC antlr4_static)
add_dependencies(systole_generated systole_grammar)
