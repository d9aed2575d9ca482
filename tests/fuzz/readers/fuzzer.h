// The entry point of a libFuzzer target. A reader may refuse its input with an Error; all else is a fault.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/error.h"

namespace systole {

/// Each target defines this.
void read_fuzzed(std::string_view bytes);

}  // namespace systole

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    systole::read_fuzzed({bytes, size});
  } catch (const systole::Error& error) {
    systole::ensure(!error.diagnostics().empty(), "an error has a message");
  }
  return 0;
}
