// Finding a value for each param.
#pragma once

#include "frontend/frontend.h"

namespace systole {

/// What a user has said about the sizes.
struct SizeClues {
  Defines defines;                     ///< Those that name no param are passed over.
  std::map<VariableId, Shape> shapes;  ///< Of the inputs given, each of its input's rank.
  std::optional<int64_t> rest;         ///< The value of every param that those leave open.
  Sizes preferred;                     ///< Failing that, the params take the allowed values nearest to these, in turn.
};

/// The only sizes that fit the clues. Throws an Error if the clues disagree, leave a param open or break a guard.
Sizes deduce_sizes(const System& system, const SizeClues& clues);

}  // namespace systole
