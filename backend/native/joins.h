// Fusion of the groups that pass over one array, so that it comes from memory once.
#pragma once

#include "backend/native/plan.h"

namespace systole::native {

/// Joins the groups that the sweep shape can run together, and moves those between them before or after. Every variable
/// keeps its home.
void join_sweeps(Plan& plan, bool strict_fp);

/// Joins groups that follow each other, touch an array in common, and can share a loop of the pointwise shape.
void join_lines(Plan& plan);

}  // namespace systole::native
