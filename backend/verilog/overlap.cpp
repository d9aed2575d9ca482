#include "backend/verilog/overlap.h"

#include <algorithm>

#include "backend/verilog/chip.h"
#include "ir/traverse.h"
#include "mapping/array/inspect.h"
#include "mapping/array/pipeline.h"

namespace systole::verilog {
namespace {

/// Whether a port's values travel between the edge and their points in registers that carry nothing else.
bool has_own_way(const Array& array, const Port& port) {
  if (!port.link) return true;
  const Link& link = array.links[*port.link];
  return link.shifts || link.from == link.to;
}

bool may_overlap(const Chip& chip) {
  if (!chip.is_pipelined() || chip.stages.size() != 1 || chip.geometries[0].has_passes() || chip.endless ||
      chip.design.open_sizes.size() > 1)
    return false;
  // Only an odometer knows the size of the problem that its PE is at, and a hoisted result is behind even that.
  const std::vector<Signal>& signals = chip.design.arrays[0].signals;
  const auto uses_size = [](const Expr& node) {
    return node.kind == Expr::Kind::IndexValue && uses_params(node.affine[0]);
  };
  for (size_t id = 0; id < signals.size(); ++id)
    for (const Case& option : signals[id].cases)
      if (any_node(*option.value, uses_size) || (chip.stages[0].leads.contains(id) && can_fail(*option.value)))
        return false;
  return std::ranges::all_of(chip.memories, [](const Memory& memory) {
    return memory.is_direct() || (memory.variable.role == Variable::Role::Table && !memory.has_ports);
  });
}

class OverlapPlanner {
 public:
  explicit OverlapPlanner(Chip& chip)
      : chip_(chip),
        array_(chip.design.arrays[0]),
        geometry_(chip.geometries[0]),
        step_(Affine::index(geometry_.axes())),
        overlap_{.stride = stride_of(array_, 0)} {}

  std::optional<Overlap> plan() {
    if (!chip_.design.open_sizes.empty() && !find_growth()) return std::nullopt;
    for (const Memory& memory : chip_.memories)
      if (memory.is_direct())
        use(set_of(chip_.design, 1, memory.skew.cycles.contains(Affine::index(0))), Affine::index(0), overlap_.stride);
    const Interval used = use_pes();
    Counter& counter = array_.counters[0];
    array_.start += overlap_.stride * (used.first - counter.first);
    counter.first = used.first;
    overlap_.steps = growth_ + spare_;
    find_ends(used.extent());
    counter.extent = std::max(over_sizes(chip_.design, overlap_.steps).last, overlap_.fewest);
    return overlap_;
  }

 private:
  /// The steps that the size adds. A problem must outlast the skew, or its results could catch up with earlier ones.
  bool find_growth() {
    const ParamId param = overlap_.param.emplace(chip_.design.open_sizes[0].param);
    int64_t cycles = 0;
    for (const Memory& memory : chip_.memories)
      if (memory.is_direct() && memory.skew.cycles.last.params.contains(param))
        cycles = std::max(cycles, memory.skew.cycles.last.params.at(param));
    if (cycles == 0) return false;
    growth_ = ceil_div(cycles, overlap_.stride) * Affine::param(param);
    const Interval sizes = over_sizes(chip_.design, Affine::param(param));
    overlap_.shortest = sizes.first + ceil_div(interval_of(geometry_.box(), geometry_.start()).extent(), cycles);
    is_long_ = Guard::at_most(Affine::number(overlap_.shortest), Affine::param(param));
    return overlap_.shortest <= sizes.last;
  }

  /// Makes the period so long that one problem's times, in that unit, are over before those of the next begin: of any
  /// long one, or of an idle period with the same size.
  void use(const isl::set& events, const Affine& time, int64_t unit) {
    if (events.is_empty()) return;
    const int64_t last = *greatest(events, time - unit * growth_);
    const int64_t first = *least(events, time);
    const isl::set of_long = within(events, is_long_);
    if (!of_long.is_empty())
      spare_ = std::max(spare_, ceil_div(*greatest(of_long, time - unit * growth_) - *least(of_long, time) + 1, unit));
    Sizes short_size = chip_.design.sizes;
    if (overlap_.param) short_size[*overlap_.param] = overlap_.shortest - 1;
    overlap_.fewest = std::max(overlap_.fewest, growth_.evaluate(short_size) + ceil_div(last - first + 1, unit));
  }

  /// A PE must be done with a problem, and so must the links that it shares with values on their way to the edge.
  /// Gives those steps, with the growth taken off the last.
  Interval use_pes() {
    const Counter& counter = array_.counters[0];
    const Interval own = Interval::of(counter.first, counter.extent);
    Interval used{own.first, own.last - growth_.evaluate(chip_.design.sizes)};
    const auto add = [&](const isl::set& events) {
      if (!events.is_empty())
        used = {std::min(used.first, *least(events, step_)), std::max(used.last, *greatest(events, step_ - growth_))};
    };
    for (size_t id = 0; id < array_.signals.size() && overlap_.param; ++id)
      for (const Case& option : array_.signals[id].cases)
        if (!copied_by(option) && !chip_.stages[0].leads.contains(id))
          add(geometry_.states(option.guard && own.contains(step_)));
    for (const auto* ports : {&array_.feeds, &array_.drains})
      for (const Port& port : *ports) {
        use(geometry_.states(port.guard), step_, 1);
        if (!has_own_way(array_, port)) add(geometry_.states(port.guard));
      }
    spare_ = std::max(spare_, used.extent());
    return used;
  }

  void find_ends(int64_t steps_of_pe) {
    const Affine growth = overlap_.stride * growth_;
    const Affine cycle = mapping::cycle_of(array_) - growth;
    const Interval starts = interval_of(geometry_.box(), geometry_.start());
    // No later than the stage's first cycle, and its last less the growth.
    Interval cycles{std::min<int64_t>(starts.first - 2, -1),
                    greatest(geometry_.states(array_.busy), cycle).value_or(0)};
    for (const Memory& memory : chip_.memories)
      if (memory.is_direct())
        cycles = {std::min(cycles.first, over_sizes(chip_.design, memory.skew.cycles.first).first - 1),
                  std::max(cycles.last, over_sizes(chip_.design, memory.skew.cycles.last - growth).last)};
    if (!chip_.stages[0].alarms.empty()) {
      const int64_t first = starts.last + mapping::stages_of(array_).depth() + 1;
      const int64_t last = first + overlap_.stride * steps_of_pe - 1;
      overlap_.alarms = {Affine::number(first), growth + last};
      cycles.last = std::max(cycles.last, last);
    }
    overlap_.last_cycle = growth + cycles.last;
    if (!overlap_.param) return;
    // Every odometer also has to take the next size within a period.
    overlap_.fewest = std::max({overlap_.fewest, ceil_div(cycles.extent(), overlap_.stride) - spare_,
                                ceil_div(starts.last - cycles.first + stall_latency + 2, overlap_.stride)});
  }

  Chip& chip_;
  Array& array_;
  const Geometry& geometry_;
  Affine step_;
  Overlap overlap_;
  Affine growth_;
  Guard is_long_;
  int64_t spare_ = 0;  ///< The steps of a period, less the growth.
};

}  // namespace

std::optional<Overlap> overlap_problems(Chip& chip) {
  return may_overlap(chip) ? OverlapPlanner(chip).plan() : std::nullopt;
}

}  // namespace systole::verilog
