#include "backend/verilog/stage.h"

#include <fmt/format.h>

#include <algorithm>

#include "mapping/array/timeline.h"

namespace systole::verilog {
namespace {

Interval starts_of(const Stage& stage) {
  const Geometry& geometry = stage.geometry;
  Interval starts = interval_of(geometry.pes(), geometry.start());
  const auto add = [&](Interval more) {
    starts = {std::min(starts.first, more.first), std::max(starts.last, more.last)};
  };
  for (const auto* edges : {&stage.feeds, &stage.drains})
    for (const Stage::Edge& edge : *edges) add(interval_of(edge.pes, geometry.start() - edge.port.lead));
  for (const Channel& channel : stage.chip.bus.channels)
    if (channel.stage == stage.number) add({channel.buffer.early, channel.buffer.late});
  return starts;
}

void name_lines(Stage& stage) {
  for (const Link& link : stage.array.links) {
    const int64_t registers = stage.stages.registers_of(link);
    const auto same = [&](const Stage::Line& line) { return line.from == link.from && line.registers == registers; };
    auto line = std::ranges::find_if(stage.lines, same);
    if (line == stage.lines.end()) line = stage.lines.insert(line, {link.from, registers});
    if (!line->port.empty() || stage.is_internal(link.to)) continue;
    const std::string stem = stage.signals[link.from] + (link.delay > 1 ? fmt::format("_{}", link.delay) : "");
    line->port = stage.names.fresh(stem + "_out");
    line->wires = {stage.names.fresh(stem + "_link"), format_of(stage.array.signals[link.from])};
  }
}

void name_edges(Stage& stage) {
  for (const Port& port : stage.array.feeds) {
    const Memory& memory = stage.chip.memories[port.memory];
    if (const isl::set pes = stage.geometry.where(port.guard); !pes.is_empty())
      stage.feeds.push_back({port, pes, {stage.names.fresh(memory.stem + "_feed"), memory.format()}});
  }
  for (const Port& port : stage.array.drains) {
    const isl::set pes = stage.geometry.where(port.guard);
    if (pes.is_empty()) continue;
    const auto [entry, is_new] = stage.drained.try_emplace(port.signal);
    if (is_new)
      entry->second = {stage.names.fresh(stage.signals[port.signal] + "_drain"),
                       format_of(stage.array.signals[port.signal])};
    stage.drains.push_back({port, pes, entry->second});
  }
}

}  // namespace

Stage::Stage(Chip& chip, size_t number)
    : chip(chip),
      number(number),
      outline(chip.stages[number]),
      geometry(chip.geometries[number]),
      array(geometry.array()),
      stages(mapping::stages_of(array)),
      names(chip.names) {
  for (const Signal& signal : array.signals) signals.push_back(names.fresh(signal.name));
  for (const Axis& axis : array.axes) coordinates.push_back(names.fresh(axis.name));
  std::vector<Counter> counters = array.counters;
  for (Counter& counter : counters) coordinates.push_back(counter.name = names.fresh(counter.name));
  for (const Axis& axis : array.axes) offsets.push_back(std::max<int64_t>(0, 1 - axis.first));
  name_lines(*this);
  name_edges(*this);

  starts = starts_of(*this);
  if (array.pipeline && !outline.alarms.empty() && !chip.overlap) tail = stages.depth() + 1;
  if (geometry.has_passes())
    first_cycle = chip.has_fixed_time() ? std::min(first_cycle, starts.first - 1) : starts.first - 1;
  // Every PE must go through all of a problem, to take its size and to pass on its alarms.
  if (chip.overlap && !chip.alarms.empty())
    first_cycle = std::min(first_cycle, interval_of(geometry.box(), geometry.start()).first - 2);
  outline.cycles.last = array.figures.running_cycles() - 1;
  if (!chip.design.open_sizes.empty() && !mapping::skips(array)) {
    outline.cycles.last = greatest(geometry.states(array.busy), mapping::cycle_of(array)).value_or(0);
    for (const Edge& drain : drains)
      outline.cycles.last = std::max(outline.cycles.last, *greatest(geometry.states(drain.port.guard),
                                                                    mapping::cycle_of(array) - drain.port.lead));
  }
  for (const auto* edges : {&feeds, &drains})
    for (const Edge& edge : *edges) {
      if (!memory_of(edge).is_direct()) continue;
      const Range& cycles = memory_of(edge).skew.cycles;
      first_cycle = std::min(first_cycle, over_sizes(chip.design, cycles.first).first - 1);
      outline.cycles.last = std::max(outline.cycles.last, over_sizes(chip.design, cycles.last).last);
    }
  if (chip.overlap) outline.cycles.last = over_sizes(chip.design, chip.overlap->last_cycle).last;
  outline.cycles = {first_cycle, outline.cycles.last + tail};
  odometer.emplace(chip, geometry, std::move(counters),
                   Interval{first_cycle + 1 - starts.last - tail, first_cycle + 1 - starts.first},
                   outline.cycles.last + 2 - starts.first);
}

const Stage::Line& Stage::line_of(const Link& link) const {
  return *std::ranges::find_if(
      lines, [&](const Line& line) { return line.from == link.from && line.registers == stages.registers_of(link); });
}

bool Stage::is_internal(SignalId signal) const {
  const auto link = std::ranges::find(array.links, signal, &Link::to);
  return std::ranges::count(array.links, signal, &Link::to) == 1 && is_zero(link->direction) &&
         std::ranges::count(array.feeds, signal, &Port::signal) == 0;
}

Nets Stage::subscripts(const Coordinates& at, std::vector<Affine> position) const {
  for (size_t axis = 0; axis < position.size(); ++axis) position[axis] = position[axis] + offsets[axis];
  return at.numbers(position);
}

std::vector<Interval> Stage::ranges(const std::vector<Vector>& directions) const {
  std::vector<Interval> ranges;
  for (size_t axis = 0; axis < geometry.axes(); ++axis) {
    const Interval box = Interval::of(array.axes[axis].first + offsets[axis], array.axes[axis].extent);
    Interval range = box;
    for (const Vector& direction : directions)
      range = {std::min(range.first, box.first - direction[axis]), std::max(range.last, box.last - direction[axis])};
    ranges.push_back(range);
  }
  return ranges;
}

NetArray Stage::declare(Scope& scope, const NetArray& wires, const std::vector<Vector>& directions, std::string remark,
                        bool is_chained) const {
  std::vector<netlist::Bounds> dimensions;
  for (const Interval& range : ranges(directions)) dimensions.push_back({range.first, range.last});
  return scope.wires(wires.name, wires.format, std::move(dimensions), std::move(remark), is_chained);
}

Stage::AtPe Stage::for_each_pe(Scope& outside, const isl::set& pes, const std::string& label) const {
  Scope* scope = &outside;
  Coordinates position{.params = pace.sizes};
  Guard looped;
  for (size_t axis = 0; axis < geometry.axes(); ++axis) {
    const Interval range = interval_of(pes, Affine::index(axis));
    const Scope::Body body = scope->loop(axis == 0 ? label : "column", coordinates[axis], {range.first, range.last});
    scope = &body.scope;
    position.indices.push_back(body.variable);
    looped = looped && range.contains(Affine::index(axis));
  }
  const Net is_pe = position.condition(guard_of(pes, systole::set_of(geometry.axes(), looped)));
  return {is_pe.is(1) ? *scope : scope->block("here", is_pe), position};
}

Odometer::Shown Stage::count_ahead(Scope& scope, const Coordinates& position, const Affine& start, const Pace& its_pace,
                                   const Net& exists) {
  return odometer->instantiate(scope, position.indices, position.number(Affine::number(first_cycle + 1) - start),
                               its_pace, exists);
}

}  // namespace systole::verilog
