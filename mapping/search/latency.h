// What pipelined PEs ask of a schedule: round each loop of the dependence graph, λ·d of at least the latencies on it.
#pragma once

#include "mapping/fold/plan.h"

namespace systole::mapping {

struct SlowLoop {
  std::vector<ArcId> arcs;
  Vector dependence;  ///< The sum of theirs.
  int64_t latency = 0;
};

/// One to which the schedule gives too few cycles. Loops through outer time get theirs from the length of a pass.
std::optional<SlowLoop> find_slow_loop(const Graph& graph, const Latencies& latencies, const Vector& schedule);

/// A starting value may come in over the link whose value it replaces, and the work on it then lies on that link's
/// loops. This gives a graph in which it does so only if they get no longer.
std::shared_ptr<const Graph> with_loops_kept_short(const Graph& graph, const Latencies& latencies);

/// Those of the schedules that have no slow loop, and the nearest ones to the others.
Matrix slowed_for(const Graph& graph, const Latencies& latencies, const Matrix& schedules);

/// The plan, with its drains as late as its PEs' pipelines need, if it has any.
ArrayPlan plan_with_stages(const PreparedSystem& program, ArrayPlanner& planner, Candidate candidate);

}  // namespace systole::mapping
