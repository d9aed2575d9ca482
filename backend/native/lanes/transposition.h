// Arrays that run along a tile's steps and not along its lanes, as a matrix does in its product with a vector. They are
// read and written in square blocks, a vector of steps for each lane, and the blocks are transposed in registers.
#pragma once

#include "backend/native/lanes/vector_point.h"

namespace systole::native {

/// Whether blocks of that many lanes of the type fit the registers.
bool can_transpose(Type type, int lanes);

/// Whether the expression is better evaluated along the steps: all its reads run that way, and some not along the
/// lanes.
bool runs_along_steps(const Layouts& layouts, const Expr& expr, IndexId lane_index, IndexId step_index);

/// The box's first `lanes` values of the lane index, at as many places of steps from its first. Lanes past the box's
/// last repeat it. All the steps must be within the box of the nest.
struct SquareBlock {
  const Context& context;
  Box box;
  IndexId lane_index;
  IndexId step_index;
  int lanes;

  /// For each place, the value in every lane. A place of several steps holds them side by side in a 32-bit word.
  Values evaluate(const Expr& expr, const Guard& guard, int steps_a_place = 1) const;
  void prefetch_later_steps(const Expr& expr) const;
  /// Stores the vector of each step.
  void store(VariableId variable, Type type, const std::vector<Affine>& subscripts, const Guard& guard,
             const Values& steps) const;
};

}  // namespace systole::native
