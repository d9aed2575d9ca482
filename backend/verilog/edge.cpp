#include "backend/verilog/edge.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/axi/buffers.h"
#include "backend/verilog/grid.h"
#include "backend/verilog/port.h"
#include "backend/verilog/timing.h"
#include "mapping/array/inspect.h"
#include "mapping/array/timeline.h"

namespace systole::verilog {
namespace {

class StageWriter {
 public:
  StageWriter(Scope& scope, Chip& chip, size_t number, const Net& is_current)
      : scope_(scope),
        stage_(chip, number),
        geometry_(stage_.geometry),
        timing_(scope, stage_, is_current),
        buffers_(scope, stage_, timing_.ahead(), is_current) {}

  void write() {
    for (size_t id = 0; id < stage_.chip.memories.size(); ++id) {
      const Memory& memory = stage_.chip.memories[id];
      stage_.copying[id] = {memory.net("_moves"), memory.net("_address", memory.address_format()),
                            memory.net("_data", memory.format())};
    }
    buffers_.write_loads();
    for (Stage::Edge& feed : stage_.feeds) {
      if (stage_.memory_of(feed).is_external()) continue;
      scope_.blank();
      stage_.memory_of(feed).is_direct() ? write_direct_feed(feed) : write_stored_feed(feed);
    }
    for (const Stage::Edge& drain : stage_.drains) watch(drain);
    scope_.blank();
    write_grid(scope_, stage_, work_to_show(), timing_.ahead().advance);
    for (Stage::Edge& drain : stage_.drains) {
      if (stage_.memory_of(drain).is_external()) continue;
      scope_.blank();
      stage_.memory_of(drain).is_direct() ? write_direct_drain(drain) : write_stored_drain(drain);
    }
    buffers_.write_stores();
    timing_.close(buffers_.waits(), buffers_.is_settled());
  }

 private:
  /// The first and last cycles in which the bench sees a word cross. Of a stream it sees the beats, without their skew.
  Interval cycles_of(const Stage::Edge& edge) const {
    const Memory& memory = stage_.memory_of(edge);
    if (memory.is_direct()) return {memory.skew.cycles.first.constant, memory.skew.cycles.last.constant};
    const Interval cycles = mapping::cycles_of(stage_.array, mapping::events(stage_.array, edge.port.guard));
    return {cycles.first - edge.port.lead, cycles.last - edge.port.lead};
  }

  void watch(const Stage::Edge& edge) {
    if (!stage_.chip.has_fixed_time()) return;
    const Interval cycles = cycles_of(edge);
    sees_first_cycle_ |= cycles.first == 0;
    sees_last_cycle_ |= cycles.last == stage_.array.figures.running_cycles() - 1;
  }

  /// When the PEs have to show that they work, for the bench to see both ends of the run. A run may begin with a PE
  /// that only makes a starting value.
  Guard work_to_show() const {
    if ((sees_first_cycle_ && sees_last_cycle_) || !stage_.chip.has_fixed_time()) return Guard::never();
    Guard works = stage_.array.busy;
    if (sees_first_cycle_ || stage_.array.figures.load == 0) return works;
    for (size_t id = 0; id < stage_.array.signals.size(); ++id)
      for (const Case& option : stage_.array.signals[id].cases)
        if (option.equation.empty() && !copied_by(option) && !stage_.outline.leads.contains(id))
          works = works || option.guard;
    return works;
  }

  void write_direct_feed(Stage::Edge& feed) {
    const Memory& memory = stage_.memory_of(feed);
    const bool has_lanes = memory.stream.lanes > 1;
    scope_.comment(fmt::format("Input {} goes from its stream{} to the array's edge.", memory.variable.name,
                               has_lanes ? " through skew registers" : ""));
    watch(feed);
    const Affine delay = memory.skew.delay + stage_.stages.signals[feed.port.signal].start;
    const auto word = [&](Scope& scope, const Net& lane) {
      const Net taken = delayed(memory.lane_of("_data", lane), stage_.array.pipeline ? stall_latency : 0, 1);
      return stage_.chip.parts.delay(scope, stage_.names, memory.stem + "_skewed", taken,
                                     Coordinates{{lane}}.number(delay), stage_.pace);
    };
    if (memory.skew.is_tapped) {
      stage_.declare(scope_, feed.wires);
      const Stage::AtPe pe = stage_.for_each_pe(scope_, feed.pes, memory.stem + "_lanes");
      return pe.scope.assign(feed.wires[stage_.here(pe)], word(pe.scope, pe.coordinates.indices[0]));
    }
    if (!has_lanes) {
      const Net value = word(scope_, 0);
      feed.word = scope_.wire(feed.wires.name, feed.wires.format);
      return scope_.assign(*feed.word, value);
    }
    stage_.declare(scope_, feed.wires);
    const auto [scope, lane] = scope_.loop(memory.stem + "_lanes", "lane", {0, memory.stream.lanes - 1});
    scope.assign(feed.wires[stage_.subscripts({{lane}}, memory.skew.position)], word(scope, lane));
  }

  void write_direct_drain(const Stage::Edge& drain) {
    const Memory& memory = stage_.memory_of(drain);
    const bool has_lanes = memory.stream.lanes > 1;
    scope_.comment(fmt::format("Output {} goes from the array's edge{} to its stream.", memory.variable.name,
                               has_lanes ? " through deskew registers" : ""));
    // Its words wait in no more bits than their values need.
    const Format narrow = drain.wires.format;
    const int lanes = static_cast<int>(memory.stream.lanes);
    const Net row = scope_.wire(memory.stem + "_row", Format::of_width(lanes * narrow.width));
    const auto part_of = [&](const Net& whole, const Net& lane) {
      return netlist::reference(fmt::format("{}[{{}} +: {}]", whole->text, narrow.width),
                                Format::of_width(narrow.width), {narrow.width * lane});
    };
    if (has_lanes) {
      const auto [scope, lane] = scope_.loop(memory.stem + "_lanes", "lane", {0, lanes - 1});
      const Net word = drain.wires[stage_.subscripts({{lane}}, memory.skew.position)];
      scope.assign(part_of(row, lane),
                   stage_.chip.parts.delay(scope, stage_.names, memory.stem + "_deskewed", word,
                                           Coordinates{{lane}}.number(memory.skew.delay), stage_.pace));
    } else {
      std::vector<Affine> position;
      for (const int64_t coordinate : coordinates_of(drain.pes.sample_point()))
        position.push_back(Affine::number(coordinate));
      scope_.assign(row, drain.wires[stage_.subscripts({}, position)]);
    }

    const Net word = write_handshake(memory, row);
    if (!has_lanes)
      return scope_.assign(memory.lane_of("_data", 0),
                           wrap(bits(word, 0, narrow.width), Format::of_width(narrow.width, narrow.is_signed)));
    const auto [scope, lane] = scope_.loop(stage_.names.fresh(memory.stem + "_widening"), "lane", {0, lanes - 1});
    scope.assign(memory.lane_of("_data", lane),
                 wrap(part_of(word, lane), Format::of_width(narrow.width, narrow.is_signed)));
  }

  /// Gives the beat that is on offer, in its low bits.
  Net write_handshake(const Memory& memory, const Net& row) {
    const Timing::Beat& beat = timing_.beat_of(memory);
    const Net reset = netlist::reference("rst", {});
    const Net valid = memory.net("_valid");
    const Net sends = scope_.let(memory.stem + "_sends", stage_.pace.advance & beat.crosses);
    const bool is_tagged = memory.has_last || stage_.chip.overlap;
    const Net tagged = is_tagged ? concat({bits(beat.is_last, 0, 1), row}) : row;
    Net word;
    if (stage_.array.pipeline) {
      word = scope_.wire(memory.stem + "_word", tagged.format());
      stage_.chip.parts.queue(
          scope_, memory.stem + "_queue", reset,
          {sends, tagged, memory.net("_ready"), memory.net("_room"), memory.net("_empty"), word, valid});
    } else {
      word = scope_.reg(memory.stem + "_word", tagged.format());
      scope_.update(word, {{sends, tagged}});
      scope_.update(valid, {{1, (!reset) & (sends | (valid & !memory.net("_ready")))}});
    }
    if (memory.has_last) scope_.assign(memory.net("_last"), bit(word, row.width()));
    if (stage_.chip.overlap)
      scope_.assign(memory.net("_leaving"), valid & memory.net("_ready") & bit(word, row.width()));
    return word;
  }

  /// Whether the feed takes an element of an output that is a constant, and so isn't in memory.
  bool meets_holes(const Stage::Edge& feed) const {
    const Memory& memory = stage_.memory_of(feed);
    return memory.is_output() && !geometry_.places(feed.port).domain().is_subset(
                                     set_of(geometry_.design(), memory.variable.rank, memory.drained));
  }

  /// Whether each PE takes one word, which may as well be offered all the time.
  bool is_steady(const Stage::Edge& feed, const Location& location) const {
    return !geometry_.uses_counters(location.address) && !meets_holes(feed) &&
           std::ranges::count(stage_.array.feeds, feed.port.signal, &Port::signal) == 1 &&
           std::ranges::count(stage_.array.drains, feed.port.memory, &Port::memory) == 0 &&
           (stage_.array.figures.load == 0 || !stage_.chip.has_fixed_time() || cycles_of(feed).first != 0);
  }

  static Net stored_word(const Memory& memory, const Stage::AtPe& pe, const Affine& lane, const Net& address) {
    if (memory.variable.values) return entry_of(memory.stem + "_table", *memory.variable.values, address);
    return memory.word(lane_of(pe, lane), address);
  }

  void write_stored_feed(Stage::Edge& feed) {
    const Memory& memory = stage_.memory_of(feed);
    const Location location = locate(geometry_, feed.port, memory.banks);
    const int width = memory.address_format().width;
    scope_.comment(fmt::format("Feeds {} from memory.", memory.variable.name));
    if (is_steady(feed, location)) {
      stage_.declare(scope_, feed.wires);
      const Stage::AtPe pe = stage_.for_each_pe(scope_, feed.pes, stage_.names.fresh(memory.stem + "_feeds"));
      const Net address = pe.scope.let("address", bits(pe.coordinates.number(location.address), 0, width));
      return pe.scope.assign(feed.wires[stage_.here(pe)], stored_word(memory, pe, location.bank, address));
    }
    watch(feed);
    const PortControl port = write_port(scope_, stage_, feed, true);
    const Coordinates& ahead = port.ahead.coordinates;
    Net word = stored_word(memory, port.pe, location.bank,
                           port.now("address", bits(ahead.number(location.address), 0, width), stage_));
    if (meets_holes(feed)) {
      const Net is_hole =
          port.now("hole", !ahead.condition(memory.drained.substitute(by_position(feed.port.element))), stage_);
      word = mux(is_hole, port.now("filler", stage_.chip.filler(feed.port.memory, ahead, feed.port.element), stage_),
                 word);
    }
    feed_word(stage_, feed, port.pe, word);
  }

  void write_stored_drain(Stage::Edge& drain) {
    const Memory& memory = stage_.memory_of(drain);
    const Location location = locate(geometry_, drain.port, memory.banks);
    scope_.comment(fmt::format("Drains {} to memory.", memory.variable.name));
    const PortControl port = write_port(scope_, stage_, drain, false);
    const Net address = port.now(
        "address", bits(port.ahead.coordinates.number(location.address), 0, memory.address_format().width), stage_);
    port.pe.scope.update(memory.word(lane_of(port.pe, location.bank), address),
                         {{stage_.pace.advance & port.due, drain.wires[stage_.here(port.pe)]}});
  }

  Scope& scope_;
  Stage stage_;
  const Geometry& geometry_;
  Timing timing_;
  StageBuffers buffers_;
  bool sees_first_cycle_ = false;
  bool sees_last_cycle_ = false;
};

}  // namespace

void write_stage(Scope& top, Chip& chip, size_t number, const Net& is_current) {
  StageWriter(top.block(chip.stages[number].block), chip, number, is_current).write();
}

}  // namespace systole::verilog
