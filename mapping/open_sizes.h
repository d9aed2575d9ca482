// Designs that learn some of their sizes at run time.
//
// The search chooses the arrays and their memory at the bounds. They are then planned once more with those sizes as
// params, so that every route is right for all of them, and each counter stops where the problem at hand does.
#pragma once

#include <functional>

#include "mapping/fold/plan.h"

namespace systole::mapping {

/// `at_bounds` is the design that the plans give. Throws an Error if smaller sizes need a stage that it lacks.
Design with_open_sizes(const PreparedSystem& program, const std::vector<ArrayPlan>& plans, const Design& at_bounds,
                       const MappingOptions& options);

/// Buffers must also serve the smallest problems, whose tiles follow each other more closely, and so may outgrow the
/// plan. This derives designs for less and less SRAM until one fits, or throws an Error that names the least that does.
Design within_sram(const MappingOptions& options, const std::function<Design(const MappingOptions&)>& derive);

/// The system with only the sizes allowed that such a design takes, so that Ranges bounds its values for all of them.
System within_bounds(System system, const Sizes& sizes, const std::vector<OpenSize>& open);

}  // namespace systole::mapping
