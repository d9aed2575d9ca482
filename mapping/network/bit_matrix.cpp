#include "mapping/network/bit_matrix.h"

#include <algorithm>
#include <bit>

namespace systole {

unsigned BitMatrix::operator*(unsigned vector) const {
  unsigned product = 0;
  for (int row = 0; row < size(); ++row) product |= (std::popcount(rows[row] & vector) & 1U) << row;
  return product;
}

BitMatrix BitMatrix::inverse() const {
  BitMatrix left = *this;
  BitMatrix right;
  for (int row = 0; row < size(); ++row) right.rows.push_back(1U << row);
  for (int column = 0; column < size(); ++column) {
    int pivot = column;
    while (pivot < size() && !left.at(pivot, column)) ++pivot;
    ensure(pivot < size(), "the matrix of a permutation is regular");
    std::swap(left.rows[column], left.rows[pivot]);
    std::swap(right.rows[column], right.rows[pivot]);
    for (int row = 0; row < size(); ++row) {
      if (row == column || !left.at(row, column)) continue;
      left.rows[row] ^= left.rows[column];
      right.rows[row] ^= right.rows[column];
    }
  }
  return right;
}

std::optional<unsigned> BitMatrix::kernel_within(unsigned bits) const {
  // For each leading bit, a vector whose product has it.
  std::vector<unsigned> basis(size());
  const auto product = [&](unsigned vector) { return *this * vector & bits; };
  for (int column = 0; column < size(); ++column) {
    if ((bits >> column & 1) == 0) continue;
    unsigned vector = 1U << column;
    for (;;) {
      if (product(vector) == 0) return vector;
      unsigned& pivot = basis[std::bit_width(product(vector)) - 1];
      if (pivot == 0) {
        pivot = vector;
        break;
      }
      vector ^= pivot;
    }
  }
  return std::nullopt;
}

bool LinearComplement::permutes_bits() const { return std::ranges::all_of(matrix.rows, std::has_single_bit<unsigned>); }

std::optional<LinearComplement> as_linear_complement(const Permutation& permutation) {
  const int bits = address_bits(static_cast<int>(permutation.size()));
  LinearComplement form{.matrix = {std::vector<unsigned>(bits)}, .complement = 0U + permutation[0]};
  for (int column = 0; column < bits; ++column)
    for (int row = 0; row < bits; ++row)
      form.matrix.rows[row] |= ((permutation[1 << column] ^ form.complement) >> row & 1) << column;
  for (unsigned source = 0; source < permutation.size(); ++source)
    if ((form.matrix * source ^ form.complement) != 0U + permutation[source]) return std::nullopt;
  return form;
}

}  // namespace systole
