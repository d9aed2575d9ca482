// The innermost code: a tile of accumulators that stay in registers through a run of steps.
#pragma once

#include "backend/native/stationary/packing.h"

namespace systole::native::stationary {

struct TileRun {
  enum class Kind {
    Full,  ///< Nothing is masked: every point exists and takes every step.
    Edge,  ///< Masked by the block's edge and the nest's guards.
  };

  Kind kind;
  int vectors;    ///< Of a row. Each has a lane within the block.
  Number row;     ///< The first. Rows past the block's last repeat it, which stores the same values twice.
  Number column;  ///< The first.
  RunTimeInterval steps;
  Value* starts;  ///< Whether the accumulators get their initial values, and not those that wait in scratch memory.
  Value* ends;    ///< Whether the results are stored, and not left to wait.
};

void emit_register_tile(const Block& block, const TileRun& run);

}  // namespace systole::native::stationary
