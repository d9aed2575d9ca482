// Linear algebra over GF(2), on the bits of a hypercube's addresses.
#pragma once

#include <optional>
#include <vector>

#include "mapping/network/permutation.h"

namespace systole {

/// A square matrix. Bit j of `rows[k]` is entry [k][j].
struct BitMatrix {
  std::vector<unsigned> rows;

  int size() const { return static_cast<int>(rows.size()); }
  bool at(int row, int column) const { return (rows[row] >> column & 1) != 0; }
  unsigned operator*(unsigned vector) const;

  /// Of a regular matrix.
  BitMatrix inverse() const;
  /// A non-zero vector within the set `bits` whose product is zero on that set, if that submatrix is singular.
  std::optional<unsigned> kernel_within(unsigned bits) const;
};

/// A linear-complement (LC) permutation: destination = matrix·source ⊕ complement.
struct LinearComplement {
  BitMatrix matrix;
  unsigned complement = 0;

  /// Whether it is a bit-permute-complement (BPC) one: each bit of the destination is one bit of the source, or its
  /// complement.
  bool permutes_bits() const;
};

/// The permutation of 2ⁿ nodes in that form, if it has it.
std::optional<LinearComplement> as_linear_complement(const Permutation& permutation);

}  // namespace systole
