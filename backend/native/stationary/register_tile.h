// The innermost code: a tile of accumulators that stay in registers through a run of steps.
#pragma once

#include "backend/native/stationary/packing.h"

namespace systole::native::stationary {

struct TileRun {
  enum class Kind {
    Full,  ///< All the tiling's vectors, with nothing masked: every point exists and takes every step.
    Edge,  ///< Fewer vectors a row, masked by the block's edge and the nest's guards.
  };

  Kind kind;
  Number row;     ///< The first. Rows past the block's last repeat it, which stores the same values twice.
  Number column;  ///< The first.
  RunTimeInterval steps;
  Value* starts;  ///< Whether the accumulators get their initial values, and not those that wait in scratch memory.
  Value* ends;    ///< Whether the results are stored, and not left to wait.
  int edge_vectors = 1;  ///< Each has a lane within the block.
};

void emit_register_tile(const Block& block, const TileRun& run);

}  // namespace systole::native::stationary
