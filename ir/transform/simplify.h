// Passes that leave the back ends fewer equations and fewer cases.
#pragma once

#include "ir/transform/passes.h"

namespace systole {

/// Removes the reads that are never made, the equations that no output depends on, and those with no points.
System drop_unused(System system, const PassOptions& options = {});

/// An output that has elements outside its box or guard, such as a starting row, becomes a local and a copy of the
/// rest.
System separate_outputs(System system, const PassOptions& options = {});

/// Removes each equation that only passes a value along, as `a[i,j] = a[i,j-1]` does. Its readers read the element
/// that the value started from, `a[i,0]`.
System skip_copies(System system, const PassOptions& options = {});

/// Computes a local that has one equation where it is read, if that takes less than storing it.
System inline_equations(System system, const PassOptions& options = {});

/// The system at these sizes, with no params left.
System without_params(System system, const Sizes& sizes);
ExprPtr without_params(const ExprPtr& expr, const Sizes& sizes);

}  // namespace systole
