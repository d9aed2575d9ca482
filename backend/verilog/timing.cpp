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
  const Net period = chip_.overlap ? chip_.overlap->period(chip_.sizes) : stage_.outline.cycles.extent() + 1;
  cycle_ = scope_.reg("cycle", Format::holding({first, first + period.range().greatest - 1}));
  Net next = cycle_ + 1;
  if (chip_.endless) next = next - mux(ahead_.rewind, chip_.endless->period, 0);
  if (chip_.overlap) {
    scope_.comment(
        "Problems overlap: 'cycle' starts again for each, and bit q of 'alive' says that one began q turns ago.");
    const Net takes_next = reference("takes_next", {});
    wraps_ = scope_.reg("wraps");
    scope_.update(wraps_, {{!ahead_.run, 0}, {ahead_.advance, cycle_ == period + (first - 2)}});
    next = mux(wraps_, first, next);
    const int64_t turns = chip_.overlap->param ? 2 : ceil_div(stage_.outline.cycles.extent(), *chip_.fixed_period());
    alive_ = scope_.reg("alive", Format::of_width(static_cast<int>(turns)));
    scope_.assign(takes_next, ahead_.advance & wraps_);
    scope_.update(alive_, {{!ahead_.run, 1}, {takes_next, concat({alive_, reference("pending", {})})}});
    for (const Net& size : chip_.sizes)
      sizes_before_.push_back(
          size.value() ? size : held(scope_, stage_.names.fresh(size->text + "_before"), takes_next, size));
  }
  scope_.update(cycle_, {{!ahead_.run, first}, {ahead_.advance, next}});
}

Nets Timing::problems_at(const Affine& cycle) const {
  Nets found;
  for (int turn = 0; turn < alive_.width(); ++turn) {
    const Nets& sizes = turn == 0 ? chip_.sizes : sizes_before_;
    const Net then = Coordinates{{}, sizes}.number(cycle) - turn * chip_.overlap->period(sizes);
    found.push_back(bit(alive_, turn) & (cycle_ == then));
  }
  return found;
}

Net Timing::is_at(const Affine& cycle) const {
  return chip_.overlap ? any_of(problems_at(cycle)) : cycle_ == Coordinates{{}, ahead_.sizes}.number(cycle);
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
  if (memory.is_output() && (memory.has_last || chip_.overlap))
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
  if (chip_.overlap) {
    const Nets ending = problems_at(chip_.overlap->last_cycle);
    write_done(at_array(ahead_.advance & any_of(ending), stage_.names.fresh("has_ended")));
    for (int turn = 0; turn < alive_.width(); ++turn)
      ends = ends | (ending[turn] & (turn == 0 ? 1 : bits(alive_, 0, turn) == 0));
    ends = scope_.let("ends", ends & !(wraps_ & reference("pending", {})));
  } else if (chip_.has_fixed_time()) {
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
  if (!over_.value()) scope_.update(over_, {{!is_current_, 0}, {ahead_.advance & ends, 1}});
  const Net finishes = at_array(chip_.design.bounds_memory ? over_ & is_current_ : ahead_.advance & ends,
                                stage_.names.fresh("finishes"));
  scope_.assign(reference(stage_.outline.finished, {}), finishes & is_settled);
}

/// A problem is done when the array has finished it and each of its outputs has left.
void Timing::write_done(const Net& ends) {
  const Net is_done = reference("is_done", {});
  const auto has_any = [&](const std::string& name, const Net& event) {
    return count_between(scope_, name, queued_beats + alive_.width(), !reset_, event, is_done) != 0;
  };
  Net all = has_any(stage_.names.fresh("undone"), ends);
  for (const auto& [memory, waits] : waits_)
    if (memory->is_output()) all = all & has_any(memory->stem + "_delivered", memory->net("_leaving"));
  scope_.assign(is_done, all);
  if (stage_.aligned_alarms.empty()) return;
  const auto reaches = [&](const Affine& cycle, const char* name) {
    return at_array(ahead_.advance & is_at(cycle), stage_.names.fresh(name));
  };
  const Net opens = reaches(chip_.overlap->alarms.first, "alarms_begin");
  const Net closes = reaches(chip_.overlap->alarms.last, "alarms_end");
  for (const auto& [id, aligned] : stage_.aligned_alarms) write_alarm(id, opens, closes);
}

/// What a problem has raised waits in a queue until the problem is done.
void Timing::write_alarm(Alarm::Id id, const Net& opens, const Net& closes) {
  const auto name = [&](const char* ending) { return stage_.names.fresh(std::string(alarms[id].wire) + ending); };
  const Net is_done = reference("is_done", {});
  const Net seen = scope_.reg(name("_seen"));
  const Net raised = (seen & !opens) | stage_.aligned_alarms.at(id);
  scope_.update(seen, {{stage_.pace.advance, raised}});
  const int64_t places = queued_beats + alive_.width() + 1;
  const NetArray queue = scope_.memory(name("_queue"), {}, places);
  scope_.update(queue[{count_round(scope_, name("_tail"), places, {!reset_, closes})}], {{closes, raised}});
  const Net oldest = queue[{count_round(scope_, name("_head"), places, {!reset_, is_done})}];
  scope_.assign(reference(stage_.outline.alarms.at(id), {}), is_done & oldest);
}

}  // namespace systole::verilog
