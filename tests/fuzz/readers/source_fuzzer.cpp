#include "frontend/frontend.h"
#include "tests/fuzz/readers/fuzzer.h"

void systole::read_fuzzed(std::string_view bytes) { analyze({"fuzzed.sys", std::string(bytes)}); }
