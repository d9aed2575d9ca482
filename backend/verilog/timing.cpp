#include "backend/verilog/timing.h"

#include <algorithm>

#include "mapping/array/timeline.h"

namespace systole::verilog {
namespace {

using netlist::reference;

bool counts_cycles(const Stage& stage) {
  return stage.chip.has_fixed_time() || (!stage.chip.design.bounds_memory && !mapping::skips(stage.array));
}

}  // namespace

Timing::Timing(Scope& scope, Stage& stage, const Net& is_current)
    : scope_(scope), stage_(stage), chip_(stage.chip), is_current_(is_current), reset_(reference("rst", {})) {
  const bool is_pipelined = stage.array.pipeline.has_value();
  scope.comment(is_pipelined ? "'go' decides on each step. The array takes it two cycles later, as 'advance'."
                             : "The whole array takes a step, or waits. It starts a little before its cycle 0.");
  if (is_pipelined || chip_.design.bounds_memory) over_ = scope.reg("over");
  ahead_.run = scope.let(is_pipelined ? "active" : "run", is_current & !over_);
  ahead_.advance = scope.wire(is_pipelined ? "go" : "advance");
  ahead_.sizes = chip_.sizes;
  if (chip_.endless) {
    const Net& size = chip_.sizes[chip_.endless->param];
    scope.reg(size->text, size.format());
    ahead_.rewind = scope.wire("rewind");
  }
  stage.pace = ahead_;
  if (is_pipelined) {
    stage.pace.run = at_array(ahead_.run, "run");
    stage.pace.advance = scope.let("advance", delayed(ahead_.advance, stall_latency, 1));
    stage.pace.rewind = delayed(ahead_.rewind, stall_latency, 1);
    if (chip_.endless) {
      Net& size = stage.pace.sizes[chip_.endless->param];
      size = scope.let(stage.names.fresh(size->text + "_late"), delayed(size, stall_latency, 1));
      stage.pace.rewind = scope.let(stage.names.fresh("rewind_late"), stage.pace.rewind);
    }
  }

  if (counts_cycles(stage)) write_cycle();
  for (const auto* edges : {&stage.feeds, &stage.drains})
    for (const Stage::Edge& edge : *edges)
      if (stage.memory_of(edge).is_direct()) write_stream(stage.memory_of(edge));
  for (const auto& [memory, waits] : waits_)
    if (memory->is_input()) scope.assign(memory->net("_ready"), memory->net("_due") & is_free(memory));
}

Net Timing::at_array(const Net& control, const std::string& name) {
  if (!stage_.array.pipeline) return control;
  const Net line = scope_.reg(stage_.names.fresh(name + "_line"), Format::of_width(stall_latency));
  scope_.update(line, {{reset_, 0}, {1, concat({line, bits(control, 0, 1)})}});
  return scope_.let(name, bit(line, stall_latency - 1));
}

void Timing::write_cycle() {
  const int64_t first = stage_.first_cycle;
  const int64_t last = chip_.period ? first + *chip_.period - 1 : stage_.outline.cycles.last + 1;
  cycle_ = scope_.reg("cycle", format_of(Interval{first, last}));
  Net next = cycle_ + 1;
  if (chip_.endless) next = next - mux(ahead_.rewind, chip_.endless->period, 0);
  if (chip_.period) {
    scope_.comment(
        "Problems overlap: 'cycle' starts again for each, and bit q of 'alive' says that one began q turns ago.");
    wraps_ = scope_.reg("wraps");
    scope_.update(wraps_, {{!ahead_.run, 0}, {ahead_.advance, cycle_ == last - 1}});
    next = mux(wraps_, first, next);
    alive_ = scope_.reg("alive",
                        Format::of_width(static_cast<int>((stage_.outline.cycles.last - first) / *chip_.period + 1)));
    scope_.assign(reference("takes_next", {}), ahead_.advance & wraps_);
    scope_.update(alive_,
                  {{!ahead_.run, 1}, {reference("takes_next", {}), concat({alive_, reference("pending", {})})}});
  }
  scope_.update(cycle_, {{!ahead_.run, first}, {ahead_.advance, next}});
}

Net Timing::is_at(const Affine& cycle) const {
  if (!chip_.period) return cycle_ == Coordinates{{}, ahead_.sizes}.number(cycle);
  const int64_t turns = (cycle.constant - stage_.first_cycle) / *chip_.period;
  return (cycle_ == cycle.constant - turns * *chip_.period) & bit(alive_, static_cast<int>(turns));
}

void Timing::write_stream(const Memory& memory) {
  const Skew& skew = memory.skew;
  const bool gives_size = memory.has_last && memory.is_input();
  const Net opens = is_at(skew.cycles.first - 1);
  const Net open = scope_.reg(memory.stem + (skew.period > 1 ? "_open" : "_due"));
  Net due = open;
  if (skew.period > 1) {
    const Net phase = scope_.reg(memory.stem + "_phase", format_of(Interval{0, skew.period - 1}));
    scope_.update(phase, {{ahead_.advance, mux(opens | (phase == skew.period - 1), 0, phase + 1)}});
    due = scope_.let(memory.stem + "_due", open & (phase == 0));
  }
  const Net closes = gives_size ? due & memory.net("_last") : is_at(skew.cycles.last);
  scope_.update(open, {{!ahead_.run, 0}, {ahead_.advance, opens | (open & !closes)}});

  Net is_blocked = !memory.net("_valid");
  if (memory.is_output())
    is_blocked =
        stage_.array.pipeline ? !scope_.wire(memory.stem + "_room") : memory.net("_valid") & !memory.net("_ready");
  waits_.emplace_back(&memory, scope_.let(memory.stem + "_waits", due & is_blocked));
  Beat& beat = beats_[&memory] = {at_array(due, memory.stem + "_crosses")};
  if (memory.is_output() && (memory.has_last || chip_.period))
    beat.is_last = delayed(closes, stage_.array.pipeline ? stall_latency : 0, 1);
  stage_.outline.probes.push_back({beat.crosses->text});
  if (gives_size) write_ending(memory);
}

void Timing::write_ending(const Memory& memory) {
  const Endless& endless = *chip_.endless;
  const Net& size = ahead_.sizes[endless.param];
  scope_.comment("Until the last beat gives the size, the counters go round in their steady state.");
  const Net ends = scope_.let("ends", memory.net("_due") & memory.net("_last"));
  const Net has_ended = scope_.reg(stage_.names.fresh("has_ended"));
  scope_.update(has_ended, {{!ahead_.run, 0}, {ahead_.advance & ends, 1}});
  scope_.assign(ahead_.rewind, (cycle_ == endless.steady + endless.period - 1) & !has_ended & !ends);

  const Coordinates now{{cycle_}, ahead_.sizes};
  const Affine taken = Affine::index(0) - memory.skew.cycles.last + endless.period * Affine::param(endless.param);
  const Net least = Net::constant(size.range().least);
  const Net found = now.number(ceil_div(taken, endless.period));
  scope_.update(size, {{!ahead_.run, endless.pretended}, {ahead_.advance & ends, max(found, least)}});
  const Net is_whole = now.condition(Guard::equal(floor_mod(taken, endless.period), {}));
  scope_.assign(reference(stage_.outline.alarms.at(Alarm::BadSize), {}),
                ahead_.advance & ends & ((found < least) | !is_whole));
}

Net Timing::is_free(const Memory* except) const {
  Net free = ahead_.run;
  for (const auto& [memory, waits] : waits_)
    if (memory != except) free = free & !waits;
  return free;
}

/// For open sizes: no sooner than any point, drain or beat, and never past the last cycle at the greatest sizes.
Net Timing::last_cycle() const {
  const Geometry& geometry = stage_.geometry;
  const Affine cycle = mapping::cycle_of(stage_.array);
  isl::set cycles = systole::map_of(geometry.states(stage_.array.busy), {cycle}).range();
  for (const Stage::Edge& drain : stage_.drains)
    cycles = cycles.unite(systole::map_of(geometry.states(drain.port.guard), {cycle - drain.port.lead}).range());
  std::vector<Affine> ends;
  if (!cycles.is_empty())
    cycles.lexmax_pw_multi_aff().foreach_piece(
        [&](const isl::set&, const isl::multi_aff& piece) { ends.push_back(to_affine(piece.at(0), {})); });
  for (const auto& [memory, waits] : waits_) ends.push_back(memory->skew.cycles.last);
  Net last = 0;
  for (size_t at = 0; at < ends.size(); ++at) {
    const auto is_later = [&](const Affine& other) {
      return over_sizes(chip_.design, other - ends[at]).first >= (&other < &ends[at] ? 0 : 1);
    };
    if (std::ranges::none_of(ends, is_later))
      last = max(last, Coordinates{{}, ahead_.sizes}.number(ends[at] + stage_.tail));
  }
  return min(last, stage_.outline.cycles.last);
}

void Timing::close(const Net& waits, const Net& is_settled) {
  scope_.blank();
  scope_.assign(ahead_.advance, is_free(nullptr) & !waits);
  Net ends;
  if (chip_.has_fixed_time()) {
    ends = is_at(Affine::number(stage_.outline.cycles.last));
  } else if (counts_cycles(stage_)) {
    ends = cycle_ == last_cycle();
  } else {
    ends = scope_.reg(stage_.names.fresh("is_ending"));
    Scope& scope = scope_.block(stage_.names.fresh("latest"));
    const Affine start = Affine::number(stage_.starts.last + stage_.tail);
    const Odometer::Shown latest = stage_.count_ahead(scope, {Nets(stage_.geometry.axes())}, start, ahead_);
    scope.update(ends, {{!ahead_.run, 0}, {ahead_.advance, latest.is_last}});
  }
  if (chip_.period) {
    ends = scope_.let("ends", ends);
    write_done(at_array(ahead_.advance & ends, stage_.names.fresh("has_ended")));
    ends = ends & !(wraps_ & reference("pending", {}));
    if (alive_.width() > 1) ends = ends & (bits(alive_, 0, alive_.width() - 1) == 0);
  }
  if (!over_.value()) scope_.update(over_, {{!is_current_, 0}, {ahead_.advance & ends, 1}});
  const Net finishes = at_array(chip_.design.bounds_memory ? over_ & is_current_ : ahead_.advance & ends,
                                stage_.names.fresh("finishes"));
  scope_.assign(reference(stage_.outline.finished, {}), finishes & is_settled);
}

/// A problem is done when the array has finished it and each of its outputs has left.
void Timing::write_done(const Net& ends) {
  const Net is_done = reference("is_done", {});
  const Format format = Format::holding({0, 8 + alive_.width()});
  const auto count = [&](const std::string& name, const Net& event) {
    const Net number = scope_.reg(name, format);
    scope_.update(number, {{reset_, 0}, {event ^ is_done, number + mux(is_done, -1, 1)}});
    return number != 0;
  };
  Net all = count(stage_.names.fresh("undone"), ends);
  for (const auto& [memory, waits] : waits_)
    if (memory->is_output()) all = all & count(memory->stem + "_delivered", memory->net("_leaving"));
  scope_.assign(is_done, all);
}

}  // namespace systole::verilog
