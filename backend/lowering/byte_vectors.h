// The byte instructions of x86, which come in widths of 16, 32 and 64 lanes.
#pragma once

#include <llvm/IR/Intrinsics.h>

#include "backend/lowering/operations.h"

namespace systole::lowering {

/// A row of bytes up to this long is looked up by permutes.
constexpr int64_t longest_permuted_row = 128;

/// Vectors of any number of bytes, cut into the target's registers.
class ByteVectors {
 public:
  ByteVectors(const Arithmetic& arithmetic, int lanes);

  /// row[positions[l]] in each lane l, by SSSE3's permute. A position past the row's length gives any value.
  Value* looked_up(Value* row, int length, Value* positions);

 protected:
  llvm::Intrinsic::ID sized(llvm::Intrinsic::ID of_16, llvm::Intrinsic::ID of_32, llvm::Intrinsic::ID of_64) const;
  /// One register of the values, from that lane on.
  Value* piece(Value* values, int first);
  Value* by_registers(llvm::function_ref<Value*(int first_lane)> compute);
  /// table[first + picks[l]] in each lane l of a register, for picks below 16, and 0 for those from 128.
  Value* permuted(Value* table, int first, Value* picks);

  Builder& builder_;
  int lanes_;
  int width_;
};

}  // namespace systole::lowering
