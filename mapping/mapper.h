// From a System to its systolic arrays. docs/mapping.md explains the method.
#pragma once

#include "mapping/array.h"

namespace systole {

/// The mapping flags. What is left empty is searched for.
struct MappingOptions {
  enum class Goal { Time, Pes };

  std::optional<Topology> topology;
  Goal goal = Goal::Time;
  Vector schedule;
  Vector projection;
  std::vector<std::string> space;  ///< The indices that become the axes.
  std::vector<std::string> outer;  ///< The indices that run as outer time.
  Vector array;                    ///< The extents of a fixed array, to fold onto.
  std::string stage;               ///< A variable: the other options apply only to its stage.
};

/// The best arrays that the options allow. Throws an Error that says why if there are none.
Design derive_design(const System& system, const Sizes& sizes, const MappingOptions& options = {});

}  // namespace systole
