// The form of work that the stationary shape runs: independent points, each with values that stay in registers while
// a recurrence takes its steps.
#pragma once

#include "backend/native/lanes/placeholder.h"
#include "backend/native/shape.h"

namespace systole::native::stationary {

/// A value that each point holds.
struct Accumulator {
  Type type = Type::F64;
  ExprPtr initial;  ///< Null if no step reads the value from before it.
  ExprPtr next;     ///< The value after a step. It reads accumulators through placeholders.
  /// If set, the value doesn't stay but moves along Nest::flow, as in a systolic array. Before a step it is what the
  /// point before had after that step. This reads it where it enters a tile, and only the tile's last row stores it.
  ExprPtr entering;
  /// If set, the float sum or product that it holds. Unless floats are strict, each block of steps then starts afresh
  /// and is added to the blocks before it, so that a long sum doesn't lose its small terms.
  std::optional<Op> regroups;
};

struct Store {
  enum class When { BeforeSteps, AfterEachStep, AfterSteps };

  When when = When::AfterSteps;
  int accumulator = 0;
  VariableId variable = -1;
  std::vector<Affine> subscripts;
  Guard guard;  ///< Beyond Nest::points, or Nest::steps for a store after each.
};

struct Nest {
  std::vector<IndexId> parallel;    ///< No dependence runs along these.
  std::vector<IndexId> sequential;  ///< The steps: these run upward, the first outermost.
  Guard box;                        ///< Bounds on each index, none in terms of another.
  Guard points;                     ///< The values of the parallel indices that exist, within the box.
  Guard steps;                      ///< Where within the box a step is taken. It implies `points`.
  /// The one parallel index along which values may move after all. Its extent is a multiple of Tiling::rows, and no
  /// threads share it.
  std::optional<IndexId> flow;
  std::vector<Accumulator> accumulators;
  std::vector<Store> stores;
  std::map<IndexId, std::string> names;  ///< For `--explain`.

  std::vector<IndexId> indices() const;
  bool stores_each_step() const;
  /// Adds an index that only takes the value 0 to one of the two lists.
  IndexId add_unit_index(const System& system, std::vector<IndexId>& list);
};

/// The nests that compute the group, in any order.
std::variant<std::vector<Nest>, Refusal> nests_of(const Plan& plan, const Group& group);

}  // namespace systole::native::stationary
