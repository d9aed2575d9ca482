#include "mapping/fold/empty_tiles.h"

#include <algorithm>
#include <functional>

#include "mapping/array/timeline.h"

namespace systole::mapping {
namespace {

/// Whether some link is as long as whole passes of outer time, which must then all be alike.
bool links_cross_passes(const ArrayPlan& plan) {
  const auto crosses = std::bind_front(&Graph::crosses_passes, &plan.space_time->graph());
  return std::ranges::any_of(plan.space_time->graph().arcs, crosses, &Arc::dependence) ||
         std::ranges::any_of(plan.feeds, crosses, &EdgePath::held);
}

/// Whether a tile has read a place of a crossing's buffer before a later one writes it, whichever steps the two skip.
bool reads_come_first(const ArrayPlan& plan, const TileCrossing& crossing) {
  const SpaceTime& space_time = *plan.space_time;
  const Vector move = space_time.move_of(space_time.graph().arcs[crossing.arc].dependence);
  int64_t gap = plan.timing.period;
  for (size_t axis = 0; axis < space_time.axes(); ++axis)
    gap += plan.timing.skew[axis] * move[axis] * (axis == crossing.axis ? space_time.foldings()[axis].pes - 1 : -1);
  return gap >= 1;
}

/// The passes and steps that the counters must show, as a convex set.
isl::set times_in_use(const ArrayPlan& plan) {
  const SpaceTime& space_time = *plan.space_time;
  isl::set times = space_time.times()->unite(space_time.times_of(plan.router->in_use()));
  for (const std::vector<EdgePath>* paths : {&plan.feeds, &plan.drains})
    for (const EdgePath& path : *paths)
      if (path.kind != EdgePath::Kind::Direct) times = times.unite(space_time.times_of(plan.as_counted(path.edge)));
  return hull_of(times.coalesce());
}

/// Gives the counter of a dimension the faces of a convex set that tie it to other dimensions.
void add_bounds(const isl::set& times, int dimension, Counter& counter) {
  const Guard faces = guard_of(times);
  const auto add = [&](const Affine& face) {
    const int64_t factor = face.coefficient(dimension);
    const Affine rest = face - factor * Affine::index(dimension);
    if (factor == 0 || rest.is_constant()) return;
    factor > 0 ? counter.lows.push_back(-floor_div(rest, factor)) : counter.highs.push_back(floor_div(rest, -factor));
  };
  for (const Guard& face : faces.kind == Guard::Kind::All ? faces.operands : std::vector{faces}) {
    add(face.value);
    if (face.kind == Guard::Kind::Zero) add(-face.value);
  }
}

/// The most by which a linear value, or a quotient of one, differs between neighbouring tiles.
int64_t change_between_tiles(const SpaceTime& space_time, const Affine& value) {
  int64_t change = 0;
  for (const AxisFolding& folding : space_time.foldings()) {
    if (folding.tiles == 1) continue;
    const int64_t along = value.coefficient(folding.tile_dimension);
    const int64_t across =
        folding.block > 1 ? value.coefficient(folding.block_dimension) - (folding.block - 1) * along : 0;
    change += std::max(std::abs(along), std::abs(across));
  }
  for (const Affine::Quotient& part : value.quotients)
    change += std::abs(part.coefficient) * ceil_div(change_between_tiles(space_time, part.numerator), part.divisor);
  return change;
}

void bound_steps(ArrayPlan& plan, const isl::set& times, int64_t fewest) {
  const SpaceTime& space_time = *plan.space_time;
  const Interval stagger = plan.timing.stagger;
  Counter step = plan.timing.counters[space_time.passes().size()];
  add_bounds(times, space_time.step_dimension(), step);
  int64_t shift = 0;
  for (Affine& low : step.lows) {
    if (!plan.router->crossings().empty()) shift = std::max(shift, change_between_tiles(space_time, low));
    low = low + stagger.first;
  }
  for (Affine& high : step.highs) high = high + stagger.last;
  step.fewest = fewest + shift + stagger.extent() - 1;
  if (!step.has_bounds() || step.fewest >= step.extent) return;
  plan.timing.pass_gap = step.fewest - shift;
  plan.timing.counters[space_time.passes().size()] = std::move(step);
}

}  // namespace

void skip_empty_tiles(ArrayPlan& plan, PassNeeds needs) {
  const SpaceTime& space_time = *plan.space_time;
  if (!space_time.times()) return;
  const Graph& graph = space_time.graph();
  Timing& timing = plan.timing;
  const size_t axes = space_time.axes();
  const bool passes_are_alike = links_cross_passes(plan);
  isl::set times = times_in_use(plan);
  if (space_time.sizing().is_open()) {
    add_bounds(shadow_of(times, axes + 1, space_time.passes().size()), axes, timing.counters[0]);
    // The length of a link can't follow the sizes.
    if (passes_are_alike) return;
  }
  if (passes_are_alike) times = shadow_of(times, axes, graph.outer.size());

  const auto is_safe = [&](const TileCrossing& crossing) { return reads_come_first(plan, crossing); };
  if (!needs.keeps_steps && std::ranges::all_of(plan.router->crossings(), is_safe))
    bound_steps(plan, times, needs.fewest_steps);
  for (size_t at = space_time.passes().size(); at-- > 1;) {
    times = shadow_of(times, axes + at + 1, 1);
    add_bounds(times, axes + at, timing.counters[at]);
  }
  if (!passes_are_alike) return;
  const int64_t members = space_time.cluster_size();
  timing.outer_stride -= Timeline(timing.counters, axes).skipped_before(members * timing.outer_stride) / members;
}

}  // namespace systole::mapping
