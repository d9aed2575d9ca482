#include "backend/verilog/port.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole::verilog {

Net PortControl::now(const std::string& name, const Net& value, const Stage& stage) const {
  return held(pe.scope, name, stage.pace.advance, value);
}

PortControl write_port(Scope& scope, Stage& stage, Stage::Edge& edge, bool is_feed) {
  const Memory& memory = stage.memory_of(edge);
  const std::string stem = fmt::format("{}_{}", memory.stem, is_feed ? "feed" : "drain");
  if (is_feed) stage.declare(scope, edge.wires);
  const NetArray dues = stage.declare(scope, {stage.names.fresh(stem + "_due"), {}});
  Probe probe{dues.name};
  for (size_t axis = 0; axis < stage.geometry.axes(); ++axis)
    probe.ranges.push_back(interval_of(edge.pes, Affine::index(axis) + stage.offsets[axis]));
  stage.outline.probes.push_back(probe);
  // A register that several feeds share must know, in its own stage, which one is due.
  const int64_t lag = is_feed ? stage.stages.signals[edge.port.signal].start : 0;
  const bool is_late = lag > 0 && std::ranges::count(stage.array.feeds, edge.port.signal, &Port::signal) > 1;
  edge.due = is_late ? stage.declare(scope, {stage.names.fresh(stem + "_arrives"), {}}) : dues;

  const Stage::AtPe pe = stage.for_each_pe(scope, edge.pes, stage.names.fresh(stem + "s"));
  const Odometer::Shown ahead =
      stage.count_ahead(pe.scope, pe.coordinates, stage.geometry.start() - edge.port.lead, stage.pace);
  const Net due = pe.scope.reg("due");
  const Net holds = ahead.coordinates.condition(stage.geometry.simplified(edge.port.guard, edge.pes));
  pe.scope.update(due, {{!stage.pace.run, 0}, {stage.pace.advance, ahead.is_live & holds}});
  pe.scope.assign(dues[stage.here(pe)], due);
  if (is_late)
    pe.scope.assign((*edge.due)[stage.here(pe)],
                    stage.chip.parts.delay(pe.scope, stage.names, "due_late", due, lag, stage.pace));
  return {pe, ahead, due};
}

void feed_word(Stage& stage, const Stage::Edge& feed, const Stage::AtPe& pe, const Net& word) {
  const int64_t lag = stage.stages.signals[feed.port.signal].start;
  pe.scope.assign(feed.wires[stage.here(pe)],
                  stage.chip.parts.delay(pe.scope, stage.names, "word_late", word, lag, stage.pace));
}

Net lane_of(const Stage::AtPe& pe, const Affine& lane) {
  return lane.is_constant() ? Net(lane.constant) : pe.scope.constant("BANK", pe.coordinates.number(lane));
}

}  // namespace systole::verilog
