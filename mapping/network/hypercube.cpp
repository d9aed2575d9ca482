#include "mapping/network/hypercube.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace systole {
namespace {

int highest_bit(unsigned bits) {
  ensure(bits != 0, "a regular matrix leaves a dimension to choose");
  return std::bit_width(bits) - 1;
}

/// Moves all the packets together, a step at a time.
class Lockstep {
 public:
  explicit Lockstep(const Permutation& permutation) : permutation_(permutation) {
    for (Node source = 0; source < std::ssize(permutation); ++source) paths_.push_back({source});
  }

  /// Each packet flips the bit, if any, that `rule(node, destination)` has set. A step that moves none is left out.
  void step(const std::function<int(Node, Node)>& rule) {
    bool moved = false;
    for (size_t source = 0; source < paths_.size(); ++source) {
      const Node node = paths_[source].back();
      paths_[source].push_back(node ^ rule(node, permutation_[source]));
      moved = moved || paths_[source].back() != node;
    }
    if (!moved)
      for (Path& path : paths_) path.pop_back();
  }

  /// Packets whose node and destination differ in the dimension cross it. The others cross the detour, or stay.
  void correct(int dimension, std::optional<int> detour = std::nullopt) {
    const int otherwise = detour ? 1 << *detour : 0;
    step([&](Node node, Node destination) {
      return (node ^ destination) >> dimension & 1 ? 1 << dimension : otherwise;
    });
  }

  RoutePlan finish(std::string choices) { return {std::move(paths_), std::move(choices)}; }

 private:
  const Permutation& permutation_;
  std::vector<Path> paths_;
};

/// Whether no larger bit is in this one's cycle, under the permutation of bits that the matrix is.
bool is_top_of_cycle(const BitMatrix& matrix, int bit) {
  int other = highest_bit(matrix.rows[bit]);
  while (other < bit) other = highest_bit(matrix.rows[other]);
  return other == bit;
}

}  // namespace

RoutePlan plan_in_dimension_order(const Permutation& permutation, bool descending) {
  Lockstep packets(permutation);
  const int bits = address_bits(static_cast<int>(permutation.size()));
  for (int turn = 0; turn < bits; ++turn) packets.correct(descending ? bits - 1 - turn : turn);
  return packets.finish("");
}

RoutePlan plan_two_stage(const Permutation& permutation, const BitMatrix& matrix) {
  Lockstep packets(permutation);
  std::vector<int> first_stage;
  for (int bit = 0; bit < matrix.size(); ++bit) {
    if (is_top_of_cycle(matrix, bit)) continue;
    first_stage.push_back(bit);
    packets.step([&](Node, Node destination) { return destination & 1 << bit; });
  }
  for (int bit = matrix.size(); bit-- > 0;) packets.correct(bit);
  return packets.finish(first_stage.empty() ? ""
                                            : fmt::format("first stage: dimensions {}", fmt::join(first_stage, ", ")));
}

std::vector<std::optional<int>> detours_for(BitMatrix matrix) {
  std::vector<std::optional<int>> detours(matrix.size());
  BitMatrix inverse = matrix.inverse();
  for (int bit = matrix.size(); bit-- > 0;) {
    const unsigned unit = 1U << bit;
    if (!matrix.at(bit, bit)) {
      detours[bit] = highest_bit(matrix.rows[bit] & (unit - 1));
      inverse.rows[*detours[bit]] ^= inverse.rows[bit] ^ unit;
    }
    inverse.rows[bit] = unit;
    matrix = inverse.inverse();
  }
  return detours;
}

RoutePlan plan_with_detours(const Permutation& permutation, const BitMatrix& matrix) {
  const std::vector<std::optional<int>> detours = detours_for(matrix);
  Lockstep packets(permutation);
  std::vector<std::string> words;
  for (int bit = matrix.size(); bit-- > 0;) {
    packets.correct(bit, detours[bit]);
    words.push_back(detours[bit] ? std::to_string(*detours[bit]) : "none");
  }
  return packets.finish(fmt::format("detours of dimensions {} to 0: {}", matrix.size() - 1, fmt::join(words, ", ")));
}

std::vector<int> sequence_for(const BitMatrix& matrix) {
  const unsigned all = (1U << matrix.size()) - 1;
  std::vector<int> sequence;
  for (unsigned chosen = 0; chosen != all; chosen |= 1U << sequence.back()) {
    const std::optional<unsigned> kernel = matrix.kernel_within(chosen);
    sequence.push_back(highest_bit((kernel ? matrix * *kernel : all) & ~chosen));
  }
  return sequence;
}

RoutePlan plan_in_sequence(const Permutation& permutation, const BitMatrix& matrix) {
  const std::vector<int> sequence = sequence_for(matrix);
  Lockstep packets(permutation);
  for (const int bit : sequence) packets.correct(bit);
  return packets.finish(fmt::format("order of dimensions: {}", fmt::join(sequence, ", ")));
}

}  // namespace systole
