// The loops round the register tiles: blocks for the caches, shared among threads.
//
//   for each batch point, block of columns and block of rows     a task
//     for each block of steps                                    pack the column operands
//       for each tile's rows                                     pack the row operands
//         for each tile's columns                                run the register tile
#pragma once

#include "backend/native/stationary/tiling.h"

namespace systole::native::stationary {

/// Runs the whole nest on as many threads as it pays for. The kernel's first Scratch is Tiling::scratch_bytes a thread.
void emit_nest(const Context& context, const Tiling& tiling);

/// The same on the calling thread, for a tiling of Scale::Small.
void emit_small_nest(const Context& context, const Tiling& tiling);

/// Runs a part of the nest's box on the calling thread, which is that worker.
void emit_nest_part(const Context& context, const Tiling& tiling, const Box& part, Value* worker);

}  // namespace systole::native::stationary
