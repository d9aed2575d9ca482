#include "backend/verilog/odometer.h"

#include "mapping/array/inspect.h"

namespace systole::verilog {

Odometer::Odometer(Chip& chip, const Geometry& geometry, std::vector<Counter> counters, Interval starts, int64_t latest)
    : chip_(chip), geometry_(geometry), counters_(std::move(counters)), starts_(starts), latest_(latest) {}

void Odometer::write_module() {
  const Array& array = geometry_.array();
  const std::string role = chip_.stages.size() == 1 ? "odometer" : array.variables.front() + "_odometer";
  Module& module = chip_.parts.add(role, "Counts cycles in mixed radix, from the local time TIME.");
  module_ = module.name;
  const Net time = module.parameter("TIME", {starts_.first, starts_.last});
  const Clocking clocking{module.input("run"), module.input("advance")};
  const Coordinates before{Nets(geometry_.axes()), chip_.sizes};
  const std::optional<ParamId> param = chip_.overlap ? chip_.overlap->param : std::nullopt;
  for (const OpenSize& size : chip_.design.open_sizes)
    if (geometry_.has_passes() || param) module.input(chip_.sizes[size.param]->text, chip_.sizes[size.param].format());

  Names names = chip_.names;
  for (const Counter& counter : counters_) names.take(counter.name);
  std::vector<Counter> registers = counters_;
  for (Counter& counter : registers) counter.name = names.fresh(counter.name + "_count");
  const auto split = registers.begin() + (geometry_.has_passes() ? geometry_.step() + 1 : 0);
  Counting steady{.counters = {split, registers.end()}, .before = before};
  for (size_t at = split - registers.begin(); at < registers.size(); ++at)
    steady.initial.push_back(Coordinates{{time}}.number(counter_at(at, Affine::index(0))));
  if (!geometry_.has_passes() && !chip_.fixed_period()) {
    steady.counters[0].lows = steady.counters[0].highs = {};
    steady.outermost = mapping::range_of(counter_at(0, Affine::index(0)), {{starts_.first, latest_}});
  }
  if (param) {
    module.comment("It keeps the size of its own problem, and takes the next one when it starts again.");
    Counter& step = steady.counters[0];
    step.highs = {chip_.overlap->steps + (step.first - 1)};
    step.fewest = chip_.overlap->fewest;
    steady.outermost = {std::min(steady.outermost->first, step.first), step.first + step.extent - 1};
    steady.before.params[*param] =
        module.port(netlist::Port::Kind::OutputRegister, "own_size", chip_.sizes[*param].format());
  }
  if (chip_.endless) steady.rewind = mux(module.input("rewind"), chip_.endless->period / stride_of(array, 0), 0);
  const Reading inner = add_counters(module, steady, clocking);
  if (param)
    module.update(steady.before.params[*param],
                  {{(!clocking.run) | (clocking.advance & inner.is_last), chip_.sizes[*param]}});

  if (geometry_.has_passes()) {
    module.comment("The passes begin at local time 0, and 'live' holds until they are over.");
    const Net live = module.port(netlist::Port::Kind::OutputRegister, "live");
    const Net countdown =
        module.reg("countdown", verilog::format_of(Interval{0, std::max<int64_t>(1, -starts_.first)}));
    const Reading outer = add_counters(module, {.counters = {registers.begin(), split}, .before = before},
                                       {clocking.run, clocking.advance & live & inner.is_last});
    const Net ends = module.port(netlist::Port::Kind::Output, "ends");
    module.assign(ends, live & outer.is_last & inner.is_last);
    module.update(countdown, {{!clocking.run, -time}, {clocking.advance & (countdown != 0), countdown - 1}});
    module.update(live, {{!clocking.run, time == 0}, {clocking.advance, (countdown == 1) | (live & !ends)}});
    values_ = outer.values;
  }
  values_.insert(values_.end(), inner.values.begin(), inner.values.end());
  for (size_t at = 0; at < counters_.size(); ++at)
    if (!values_[at].value()) module.output(counters_[at].name, values_[at].format(), values_[at]);
}

Affine Odometer::counter_at(size_t at, const Affine& time) const {
  const Affine turns = floor_div(time, stride_of(geometry_.array(), at));
  return (at == 0 && !chip_.fixed_period() ? turns : floor_mod(turns, counters_[at].extent)) + counters_[at].first;
}

Format Odometer::format_of(size_t counter) {
  if (module_.empty()) write_module();
  return values_[counter].format();
}

Odometer::Shown Odometer::instantiate(Scope& scope, const Nets& position, const Net& time, const Pace& pace,
                                      const Net& exists) {
  if (module_.empty()) write_module();
  Shown shown{{position, pace.sizes}, 1, 0};
  netlist::Instance instance{
      module_, "odometer", {{"TIME", time}}, {clock_port(), {"run", pace.run}, {"advance", pace.advance}}};
  Nets outputs;
  const auto output = [&](const std::string& name, Format format) {
    instance.ports.push_back({name, outputs.emplace_back(scope.wire(name, format))});
    return outputs.back();
  };
  if (chip_.endless) instance.ports.push_back({"rewind", pace.rewind});
  for (const OpenSize& size : chip_.design.open_sizes) {
    const Net& own = pace.sizes[size.param];
    if (geometry_.has_passes() || chip_.overlap) instance.ports.push_back({chip_.sizes[size.param]->text, own});
    if (chip_.overlap) shown.coordinates.params[size.param] = output("own_size", own.format());
  }
  if (geometry_.has_passes()) {
    shown.is_live = output("live", {});
    shown.is_last = output("ends", {});
  }
  for (size_t at = 0; at < counters_.size(); ++at)
    shown.coordinates.indices.push_back(values_[at].value() ? values_[at]
                                                            : output(counters_[at].name, values_[at].format()));
  (exists.is(1) ? scope : scope.block("timer", exists)).instantiate(std::move(instance));
  if (exists.is(1)) return shown;
  Scope& absent = scope.otherwise();
  for (const Net& wire : outputs) absent.assign(wire, 0);
  return shown;
}

}  // namespace systole::verilog
