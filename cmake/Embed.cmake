# cmake -DINPUT=file -DOUTPUT=header -DNAME=identifier -P Embed.cmake
# Writes a header that holds the file's bytes as a string constant.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${OUTPUT} "#pragma once\nalignas(8) inline constexpr char ${NAME}[] = \"${bytes}\";  // NOLINT\n")
