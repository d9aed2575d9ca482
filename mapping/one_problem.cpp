#include "mapping/one_problem.h"

#include <algorithm>

#include "mapping/array/coordinates.h"
#include "mapping/array/inspect.h"
#include "mapping/array/memory_figures.h"
#include "mapping/array/timeline.h"
#include "mapping/fold/sizing.h"

namespace systole::mapping {
namespace {

void fix_sizes(Array& array, const Sizing& sized) {
  const auto fix_all = [&](std::vector<Affine>& values) {
    for (Affine& value : values) value = sized(value);
  };
  array.busy = sized(array.busy);
  fix_all(array.mapping.point);
  for (Signal& signal : array.signals) {
    fix_all(signal.element);
    for (Case& option : signal.cases) option = {sized(option.guard), sized(option.value), option.equation};
  }
  for (std::vector<Port>* ports : {&array.feeds, &array.drains})
    for (Port& port : *ports) {
      port.guard = sized(port.guard);
      fix_all(port.element);
      if (port.shift) port.shift->hops = sized(port.shift->hops);
    }
  for (PortBuffer& buffer : array.port_buffers)
    for (Region& region : buffer.windows.regions) {
      region.when = sized(region.when);
      std::ranges::for_each(region.lows, fix_all);
      std::ranges::for_each(region.highs, fix_all);
    }
  for (Counter& counter : array.counters) {
    fix_all(counter.lows);
    fix_all(counter.highs);
    if (!std::ranges::all_of(counter.lows, &Affine::is_constant) ||
        !std::ranges::all_of(counter.highs, &Affine::is_constant))
      continue;
    const Interval range = range_at(counter, {});
    counter = {counter.name, counter.role, range.first, range.extent()};
  }
  const int64_t steps = array.counters[step_of(array.counters)].extent;
  for (PortBuffer& buffer : array.port_buffers) buffer.windows.chunk = std::min(buffer.windows.chunk, steps);
}

/// Moves cycle 0 to the first in which anything happens. False if nothing does.
bool count_cycles(Array& array) {
  std::optional<Interval> run;
  const auto add = [&](const Guard& guard, int64_t lead, bool may_end) {
    const isl::set all = events(array, guard);
    if (all.is_empty()) return;
    const Interval own = cycles_of(array, all);
    const Interval known = run.value_or(Interval{own.first - lead, own.first - lead});
    run = {std::min(known.first, own.first - lead), std::max(known.last, may_end ? own.last - lead : known.last)};
  };
  add(array.busy, 0, true);
  const std::optional<Interval> busy = run;
  for (const Port& drain : array.drains) add(drain.guard, drain.lead, true);
  if (!run) return false;
  for (const Port& feed : array.feeds) add(feed.guard, feed.lead, false);
  for (const Signal& signal : array.signals)
    for (const Case& option : signal.cases)
      if (!option.guard.is_always() && !copied_by(option)) add(option.guard, 0, false);
  const Interval steps = busy.value_or(*run);
  array.figures = {.pe_count = array.figures.pe_count,
                   .load = steps.first - run->first,
                   .steps = steps.extent(),
                   .drain = run->last - steps.last,
                   .operations = count_events(array, array.busy),
                   .array_pes = array.figures.array_pes};
  array.start -= run->first;
  array.mapping.offset -= run->first;
  for (PortBuffer& buffer : array.port_buffers) {
    buffer.early -= run->first;
    buffer.late -= run->first;
  }
  return true;
}

}  // namespace

Design at_sizes(Design design, const Sizes& sizes) {
  const Sizing sized(sizes);
  design.sizes = sizes;
  design.open_sizes.clear();
  design.memory.allowed = {};
  for (Variable& variable : design.memory.variables) {
    for (Range& range : variable.box) range = {sized(range.first), sized(range.last)};
    variable.guard = sized(variable.guard);
  }
  for (Preset& preset : design.presets) preset.elements = sized(preset.elements);
  for (Array& array : design.arrays) {
    fix_sizes(array, sized);
    for (PortBuffer& buffer : array.port_buffers)
      if (const Shape shape = design.memory.variables[buffer.memory].shape({}); !shape.empty()) buffer.view = shape;
  }
  std::vector<Array> arrays;
  for (Array& array : design.arrays)
    if (count_cycles(array)) arrays.push_back(std::move(array));
  design.arrays = std::move(arrays);
  count_memory(design);
  return design;
}

}  // namespace systole::mapping
