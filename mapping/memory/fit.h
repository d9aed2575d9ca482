// Fits arrays into limits on their memory. docs/memory.md explains the model.
//
//   footprint       some ports -> the box that they need in each window of the counters
//   port_group      those -> a buffer for each length of window, with its size and its traffic
//   stage_memory    a stage -> the ways to serve each of its variables
//   design_memory   all stages -> the combination that moves the fewest bytes
//   tile_order      a stage -> the order of tiles in which that is least
#pragma once

#include "mapping/fold/plan.h"
#include "mapping/memory/placement.h"
#include "runtime/error.h"

namespace systole::mapping {

/// The plan with the figures of memory that its stage has on its own. Within limits, it has the best order of tiles, or
/// the one that lacks least if none fits.
ArrayPlan with_memory(const PreparedSystem& program, ArrayPlan plan, const MemoryOptions& options);

/// The error for buffers that don't fit.
struct SramShortage : Error {
  SramShortage(const Shortage& shortage, const OptionNames& names);

  Shortage shortage;
};

/// The plans' arrays with their memory, and all figures. Throws an SramShortage if they don't fit.
Design design_of(const PreparedSystem& program, const Sizes& sizes, const std::vector<ArrayPlan>& plans,
                 const MemoryOptions& options);

/// Throws an Error if a limit names no variable of the system.
void require_variables(const System& system, const MemoryOptions& options, const OptionNames& names);

}  // namespace systole::mapping
