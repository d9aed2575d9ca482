// From a System to the LLVM functions that compute it.
#pragma once

#include "backend/jit/jit.h"
#include "backend/native/shapes.h"

namespace systole::native {

/// The names of the WorkspaceFunction and the ComputeFunction.
constexpr const char* workspace_name = "systole.workspace";
constexpr const char* compute_name = "systole.compute";

/// Plans the system, chooses a shape for each group, and adds the two functions to the module, not yet optimised.
Explanation generate(CodeModule& code, const System& system, const Target& target, bool strict_fp, Checking checking);

/// The inputs, then the outputs: the order of the ComputeFunction's arrays.
std::vector<VariableId> arrays_of(const System& system);

}  // namespace systole::native
