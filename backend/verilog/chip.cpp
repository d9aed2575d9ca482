#include "backend/verilog/chip.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/verilog/hoist.h"
#include "mapping/array/inspect.h"

namespace systole::verilog {
namespace {

using netlist::to_ascii;

constexpr std::array<std::string_view, 30> endings{
    "_words", "_expected", "_beats", "_step",  "_data",  "_valid", "_ready", "_moves",   "_address", "_more",
    "_bank",  "_copy",     "_table", "_due",   "_waits", "_phase", "_lanes", "_row",     "_last",    "_open",
    "_room",  "_empty",    "_queue", "_sends", "_base",  "_start", "_word",  "_crosses", "_leaving", "_delivered"};

/// Ports come before buffers, and a name that needs no mending before one that does.
std::vector<std::string> stems_of(const std::vector<Variable>& variables, Names& names) {
  std::vector<VariableId> order(variables.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](VariableId id) {
    return std::pair(variables[id].role == Variable::Role::Local, to_ascii(variables[id].name) != variables[id].name);
  });
  std::vector<std::string> stems(variables.size());
  for (const VariableId id : order) stems[id] = names.fresh_stem(variables[id].name, endings);
  return stems;
}

}  // namespace

Format format_of(const Signal& signal) {
  const Format declared = Format::of(signal.type);
  return is_integer(signal.type) && !signal.range.is_empty() && signal.range.is_within(declared.range)
             ? Format::holding(hull(signal.range, {0, 1}))
             : declared;
}

Net entry_of(const std::string& name, const Tensor& table, const Net& position) {
  // A complex number may have more bits than an entry.
  const int parts = is_complex(table.type()) ? 2 : 1;
  const int width = table.type().bits / parts;
  Nets columns;
  for (int part = parts; part-- > 0;) {
    std::vector<Wide> entries;
    for (int64_t at = 0; at < table.size(); ++at) {
      const Scalar entry = table.get(at);
      const double number = part == 0 ? entry.number.real() : entry.number.imag();
      entries.push_back(*constant_of(parts == 1 ? entry : Scalar::rounded(part_of(entry.type), number)).value());
    }
    const Net column = netlist::table(name, std::move(entries), position);
    columns.push_back(parts == 1 ? column : bits(column, 0, width));
  }
  return concat(columns);
}

Net Memory::net(std::string_view ending, Format format) const {
  return netlist::reference(stem + std::string(ending), format);
}

Net Memory::lane_of(std::string_view ending, const Net& lane) const {
  const Format bits = Format::of_width(width());
  if (stream.lanes == 1) return net(ending, bits);
  return netlist::reference(fmt::format("{}{}[{{}} +: {}]", stem, ending, width()), bits, {width() * lane});
}

Net Memory::word(const Net& lane, const Net& address) const {
  return netlist::reference(stem + "_bank[{}].words[{}]", format(), {lane, address});
}

Chip::Chip(Design given, const std::string& name) : design(std::move(given)), name(name), parts(name) {
  names.fresh(name);
  for (Array& array : design.arrays) stages.push_back({.leads = hoist_results(array)});
  const auto plan = [&] {
    geometries.clear();
    for (const Array& array : design.arrays) geometries.emplace_back(design, array);
    return plan_storage(design, geometries);
  };
  std::vector<Storage> storage = plan();
  const std::vector<Variable>& variables = design.memory.variables;
  const std::vector<std::string> stems = stems_of(variables, names);
  endless = plan_endless(design, geometries, storage);
  std::vector<bool> has_last(variables.size());
  if (endless) {
    design.sizes[endless->param] = endless->pretended;
    design.memory.allowed =
        design.memory.allowed && Guard::at_most(Affine::param(endless->param), Affine::number(endless->pretended));
    storage = plan();
    Skew& skew = storage[endless->stream].skew;
    skew.cycles = {skew.cycles.first - endless->lead, skew.cycles.last - endless->lead};
    skew.delay = skew.delay + endless->lead;
    for (size_t id = 0; id < variables.size(); ++id)
      has_last[id] = VariableId(id) == endless->stream ||
                     (!variables[id].is_given() && storage[id].skew.cycles.extent().params.contains(endless->param));
  }
  for (size_t id = 0; id < variables.size(); ++id)
    memories.push_back({storage[id], variables[id], stems[id], has_last[id]});

  sizes.assign(design.sizes.begin(), design.sizes.end());
  size_ports.resize(sizes.size());
  for (const auto& [param, bound] : design.open_sizes) {
    const std::string& wanted = design.memory.params[param].name;
    if (bound) size_ports[param] = names.fresh(wanted);
    const Interval range = over_sizes(design, Affine::param(param));
    sizes[param] = netlist::reference(names.fresh(wanted + "_size"), format_of(range));
  }

  if (std::ranges::any_of(memories, &Memory::is_looked_up)) alarms.push_back(Alarm::OutOfRange);
  if (can_overflow(design)) alarms.push_back(Alarm::Overflow);
  if (endless) alarms.push_back(Alarm::BadSize);
  for (size_t at = 0; at < stages.size(); ++at) {
    const std::string& first = design.arrays[at].variables.front();
    stages[at].block = names.fresh(first + "_array");
    stages[at].state = names.fresh("RUN_" + first);
    stages[at].finished = names.fresh(first + "_finished");
    for (const Alarm::Id id : alarms)
      stages[at].alarms[id] = names.fresh(fmt::format("{}_{}", first, verilog::alarms[id].wire));
  }
  if (!endless && !design.open_sizes.empty()) alarms.push_back(Alarm::BadSize);
  if (design.bounds_memory) alarms.push_back(Alarm::BusError);
  if (design.bounds_memory) bus = plan_bus(*this);
  overlap = overlap_problems(*this);
}

std::optional<int64_t> Chip::fixed_period() const {
  if (!overlap || overlap->param) return std::nullopt;
  return overlap->stride * design.arrays[0].counters[0].extent;
}

std::vector<const Memory*> Chip::operands() const {
  std::vector<const Memory*> operands;
  for (const auto& ids : {design.memory.inputs(), design.memory.outputs()})
    for (const VariableId id : ids) operands.push_back(&memories[id]);
  return operands;
}

std::vector<const Memory*> Chip::streams() const {
  return design.bounds_memory ? std::vector<const Memory*>() : operands();
}

Net Chip::filler(VariableId memory, const Coordinates& coordinates, const std::vector<Affine>& element) const {
  std::vector<netlist::Alternative> presets;
  for (const Preset& preset : design.presets)
    if (preset.memory == memory)
      presets.push_back(
          {coordinates.condition(preset.elements.substitute(by_position(element))), constant_of(preset.value)});
  return first_of(presets, 0);
}

}  // namespace systole::verilog
