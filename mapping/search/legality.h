// Which schedules and allocations are legal for one dependence graph, and why others aren't.
#pragma once

#include "mapping/search/candidates.h"

namespace systole::mapping {

/// What the options fix, in the stage's own dimensions. What is empty is free.
struct SearchConstraints {
  std::optional<Topology> topology;
  Vector schedule;
  Vector projection;
  std::vector<int> space;
  /// An input that no link can pipeline from reader to reader may be fed to each reader instead.
  bool feeds_each_reader = false;
  /// The same, but only for an input whose readers aren't next to each other, as those of `x[2*i+k]`.
  bool feeds_each_strided_reader = false;
  bool broadcast = false;  ///< A value may reach other PEs in the cycle in which it enters or is computed.
  std::optional<Latencies> pipeline;
  bool wants_any = false;  ///< The search may stop at the first projection that has a candidate.
};

/// Whether an entry is beyond ±1.
inline bool is_long(const Vector& dependence) { return dot(dependence, dependence) > norm(dependence); }

/// The legal candidates with small entries, the simplest first. Larger entries are tried only if there are none.
std::vector<Candidate> legal_candidates(const std::shared_ptr<const Graph>& given,
                                        const SearchConstraints& constraints);

/// Why legal_candidates finds none.
Error why_illegal(const PreparedSystem& program, const Graph& graph, const SearchConstraints& constraints);

}  // namespace systole::mapping
