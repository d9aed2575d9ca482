// The value of an expression typed into the REPL.
#pragma once

#include "driver/job.h"

namespace systole {

/// Prints it. The outputs that it reads come from the program's native code, as in :run. If it reads an element that
/// no output stores, the interpreter computes just what that element needs.
void evaluate(Job& job, const Source& expression);

}  // namespace systole
