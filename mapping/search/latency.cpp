#include "mapping/search/latency.h"

#include <algorithm>
#include <set>

#include "mapping/array/pipeline.h"
#include "mapping/fold/assemble.h"

namespace systole::mapping {
namespace {

/// After this many entries have been raised, a schedule is multiplied instead.
constexpr int most_repairs = 4;

/// By reader and arc, the longest latency from the arc's value to the reader's.
using Paths = std::map<std::pair<NodeId, ArcId>, int64_t>;

/// With `of_fetches`, the paths are from fetches in place of arcs.
void add_paths(const Expr& node, int64_t latency, NodeId reader, const Latencies& latencies, Paths& paths,
               bool of_fetches = false) {
  if (node.kind == Expr::Kind::Read && Operand::of(node).is_fetch == of_fetches) {
    int64_t& longest = paths[{reader, Operand::of(node).id}];
    longest = std::max(longest, latency);
  }
  for (const ExprPtr& operand : node.operands)
    add_paths(*operand, latency + latency_of(node, latencies), reader, latencies, paths, of_fetches);
}

Paths paths_of(const Graph& graph, const Latencies& latencies) {
  Paths paths;
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    for (const Rule& rule : graph.nodes[id].rules) add_paths(*rule.value, 0, id, latencies, paths);
    if (graph.nodes[id].relay) paths.try_emplace({id, *graph.nodes[id].relay}, 0);
  }
  std::erase_if(paths,
                [&](const auto& path) { return graph.crosses_passes(graph.arcs[path.first.second].dependence); });
  return paths;
}

std::optional<SlowLoop> find_slow_loop(const Graph& graph, const Paths& paths, const Vector& schedule) {
  TimeConstraints times;
  for (size_t count = 0; count < graph.nodes.size(); ++count) times.add_time();
  for (const auto& [ends, latency] : paths) {
    const Arc& arc = graph.arcs[ends.second];
    if (times.require(arc.node, ends.first, latency - dot(schedule, arc.dependence))) continue;
    SlowLoop loop{.dependence = Vector(graph.dimensions())};
    for (const size_t number : times.loop()) {
      const auto& [own_ends, own_latency] = *std::next(paths.begin(), static_cast<int64_t>(number));
      loop.arcs.push_back(own_ends.second);
      loop.dependence = sum(loop.dependence, graph.arcs[own_ends.second].dependence);
      loop.latency += own_latency;
    }
    return loop;
  }
  return std::nullopt;
}

void add_repaired(const Graph& graph, const Paths& paths, const Vector& schedule, int repairs,
                  std::set<Vector>& found) {
  const std::optional<SlowLoop> loop = find_slow_loop(graph, paths, schedule);
  if (!loop) return void(found.insert(schedule));
  const int64_t given = dot(schedule, loop->dependence);
  if (repairs >= most_repairs && given > 0)
    return add_repaired(graph, paths, scaled((loop->latency + given - 1) / given, schedule), repairs, found);
  for (size_t at = 0; at < schedule.size() && repairs < most_repairs; ++at) {
    const int64_t step = loop->dependence[at];
    if (step == 0) continue;
    Vector raised = schedule;
    raised[at] += (step > 0 ? 1 : -1) * ((loop->latency - given - 1) / std::abs(step) + 1);
    add_repaired(graph, paths, raised, repairs + 1, found);
  }
}

}  // namespace

std::optional<SlowLoop> find_slow_loop(const Graph& graph, const Latencies& latencies, const Vector& schedule) {
  return find_slow_loop(graph, paths_of(graph, latencies), schedule);
}

std::shared_ptr<const Graph> with_loops_kept_short(const Graph& graph, const Latencies& latencies) {
  const Paths of_arcs = paths_of(graph, latencies);
  Paths of_fetches;
  for (size_t id = 0; id < graph.nodes.size(); ++id)
    for (const Rule& rule : graph.nodes[id].rules) add_paths(*rule.value, 0, id, latencies, of_fetches, true);
  const auto changed = std::make_shared<Graph>(graph);
  for (const auto& [ends, latency] : of_fetches) {
    std::optional<ArcId>& arc = changed->fetches[ends.second].replaced_arc;
    if (!arc || graph.crosses_passes(graph.arcs[*arc].dependence)) continue;
    if (const auto own = of_arcs.find({ends.first, *arc}); own == of_arcs.end() || own->second < latency) arc.reset();
  }
  return changed;
}

Matrix slowed_for(const Graph& graph, const Latencies& latencies, const Matrix& schedules) {
  const Paths paths = paths_of(graph, latencies);
  std::set<Vector> found;
  for (const Vector& schedule : schedules)
    for (const int repairs : {0, most_repairs}) add_repaired(graph, paths, schedule, repairs, found);
  Matrix slowed;
  for (const Vector& schedule : schedules)
    if (found.erase(schedule) > 0) slowed.push_back(schedule);
  slowed.insert(slowed.end(), found.begin(), found.end());
  std::ranges::stable_sort(slowed, {}, [](const Vector& schedule) { return norm(schedule); });
  return slowed;
}

ArrayPlan plan_with_stages(const PreparedSystem& program, ArrayPlanner& planner, Candidate candidate) {
  while (true) {
    ArrayPlan plan = planner.plan(candidate);
    if (!candidate.pipeline) return plan;
    MemoryBuilder memory(program, plan.space_time->sizing());
    const std::optional<int64_t> lacking =
        depth_needed(assemble(program, plan, memory, Assembly::Whole), *candidate.pipeline);
    if (lacking == 0) return plan;
    // A later drain also makes each pass longer, which a loop through outer time may need.
    ensure(lacking || !candidate.graph().outer.empty(), "a legal schedule gives each loop its registers");
    candidate.drain_delay += lacking.value_or(candidate.drain_delay + 1);
  }
}

}  // namespace systole::mapping
