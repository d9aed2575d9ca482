// Operands evaluated ahead of the tiles that share them, into memory that the tiles read in order.
#pragma once

#include "backend/native/stationary/tiling.h"

namespace systole::native::stationary {

/// Each step's part of a source is too short for the processor to see that the next is coming.
constexpr int steps_fetched_ahead = 8;

/// The rows, columns and steps that a thread works on at one time.
struct Block {
  const Context& context;
  const Tiling& tiling;
  Box box;  ///< It has one value of each batch index.
  Value* scratch;

  /// An address in the thread's scratch memory.
  Value* address(int64_t offset, Type type, Value* element) const;
};

/// For a dot product: the factors of consecutive steps, side by side in each lane. Those past the block's last are
/// zero.
Value* column_words(const Block& block, const Operand& operand, Number column, Number first_step, Value* mask);
/// The same from one load, for sliding windows of which all those lanes and steps exist.
Value* window_words(const Block& block, const Operand& operand, Number column, Number first_step);

/// Packs the column operands for the whole block, or the row operands for the tiles that start at one row.
void pack_columns(const Block& block);
void pack_rows(const Block& block, Number first_row);

/// What was packed for a row of the tile, or for a vector of the tile that starts at a column. Places count from the
/// block's first step.
Value* packed_row(const Block& block, const Operand& operand, int row, Number place);
Value* packed_column(const Block& block, const Operand& operand, Number column, int vector, Number place);

/// What the block's steps add to a vector's sums because of DotProduct::flips_rows.
Value* excess_of_flipped_rows(const Block& block, Number column, int vector);

}  // namespace systole::native::stationary
