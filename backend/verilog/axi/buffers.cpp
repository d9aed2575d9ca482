#include "backend/verilog/axi/buffers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "backend/verilog/port.h"

namespace systole::verilog {
namespace {

using netlist::reference;

Format address_format(const Channel& channel) { return Format::of_width(width_for(channel.words() - 1)); }

Net part_of(const Net& whole, const Net& index, int width) {
  if (whole.width() == width) return whole;
  return reference(fmt::format("{}[{{}} +: {}]", whole->text, width), Format::of_width(width), {width * index});
}

/// The position in a unit, or among all of a store's memories, of one element of a lane's word.
Net position_of(const Channel& channel, const Net& lane, int slot) {
  return channel.has_lanes_in_rows() ? slot * channel.view.lanes + lane : lane * channel.pack + slot;
}

/// The wires by which a channel's engine tells its memories where a unit is.
struct PlaceWires : UnitPlace {
  PlaceWires(Scope& scope, const Channel& channel) {
    address = scope.wire(channel.name + "_place", address_format(channel));
    if (straddles(channel) || !channel.buffer.is_store)
      part = scope.wire(channel.name + "_lane", Format::of_width(width_for(channel.view.lanes * channel.pack - 1)));
    if (straddles(channel)) onward = scope.wire(channel.name + "_onward", address_format(channel));
  }

  void drive(Scope& engine, const UnitPlace& place) const {
    for (const auto wire : {&UnitPlace::address, &UnitPlace::part, &UnitPlace::onward})
      if (!(this->*wire).value()) engine.assign(this->*wire, place.*wire);
  }

  /// In the memory for that place in a word.
  Net address_at(const Net& position) const { return onward.value() ? address : mux(position < part, onward, address); }
};

/// In terms of the window's coordinates and the element's subscripts: that a drain writes it in that window.
Guard written_in_window(const Channel& channel, const Geometry& geometry) {
  const Design& design = geometry.design();
  const Windows& windows = channel.buffer.windows;
  const size_t rank = geometry.rank();
  const Affine start = Affine::index(rank);
  std::vector<Affine> window(geometry.axes());
  for (int at = 0; at < windows.level; ++at) window.push_back(Affine::index(geometry.axes() + at));
  Guard is_within = Guard::equal(start, {});
  if (windows.chunk > 0) {
    window.push_back(start);
    is_within = Range{start, start + (windows.chunk - 1)}.contains(Affine::index(geometry.axes() + geometry.step()));
  }
  const size_t size = window.size() + channel.groups.size();
  isl::set written = set_of(design, size, Guard::never());
  for (const Port& port : channel.ports) {
    std::vector<Affine> values = window;
    values.insert(values.end(), port.element.begin(), port.element.end());
    const isl::set events =
        where_among(set_of(design, rank + 1, is_within), identity_map(rank), geometry.states(port.guard));
    written = written.unite(systole::map_of(events, values).range());
  }

  Guard known;
  for (size_t axis = 0; axis < geometry.axes(); ++axis) known = known && Guard::equal(Affine::index(axis), {});
  for (size_t at = geometry.axes(); at < window.size(); ++at) {
    const Counter& counter = geometry.array().counters[at - geometry.axes()];
    known = known && Interval::of(counter.first, counter.extent).contains(Affine::index(at));
  }
  for (size_t at = 0; at < channel.groups.size() && windows.regions.size() == 1; ++at) {
    const Region& region = windows.regions[0];
    const Affine subscript = Affine::index(window.size() + at);
    const int64_t lanes = at == channel.last() ? channel.lanes_along(at) : 1;
    known = known && region.when;
    for (const Affine& low : region.lows[at]) known = known && Guard::at_most(lanes * floor_div(low, lanes), subscript);
    for (const Affine& high : region.highs[at]) known = known && Guard::at_most(subscript, high);
  }
  return guard_of(written, set_of(design, size, known));
}

}  // namespace

StageBuffers::WindowEvents StageBuffers::write_events(const Channel& channel) {
  const auto event = [&](const char* ending, const char* label, int64_t start, const Pace& pace, const Windows& windows,
                         Net WindowTests::* test) {
    const Net is_due = scope_.reg(channel.name + ending);
    Scope& scope = scope_.block(channel.name + label);
    const Odometer::Shown shown =
        stage_.count_ahead(scope, {Nets(stage_.geometry.axes())}, Affine::number(start), pace);
    const Windows& own = channel.buffer.windows;
    const Net has_bank = takes_bank(channel, box_of(channel, own, window_at(own, stage_.geometry, shown).start));
    scope.update(is_due, {{!pace.run, 0}, {pace.advance, window_at(windows, stage_.geometry, shown).*test & has_bank}});
    return is_due;
  };
  const Net is_opening =
      event("_opening", "_starts", channel.buffer.early, ahead_, pieces_of(channel), &WindowTests::is_first);
  const Net is_closing =
      event("_closing", "_ends", channel.buffer.late, stage_.pace, channel.buffer.windows, &WindowTests::is_last);
  return {is_opening, scope_.let(channel.name + "_opens", ahead_.advance & is_opening),
          scope_.let(channel.name + "_frees", stage_.pace.run & stage_.pace.advance & is_closing)};
}

void StageBuffers::write_loads() {
  for (const Channel& channel : stage_.chip.bus.channels)
    if (channel.stage == stage_.number && !channel.buffer.is_store) write_load(channel);
}

void StageBuffers::write_stores() {
  for (const Channel& channel : stage_.chip.bus.channels)
    if (channel.stage == stage_.number && channel.buffer.is_store) write_store(channel);
}

void StageBuffers::write_load(const Channel& channel) {
  const Memory& memory = stage_.chip.memories[channel.buffer.memory];
  const int64_t banks = channel.buffer.banks;
  const std::string& name = channel.name;
  scope_.blank();
  scope_.comment(channel.copies ? fmt::format("Loads {} into the PEs that look it up.", memory.variable.name)
                                : fmt::format("Loads boxes of up to {} elements of {} into {} banks, which take turns.",
                                              fmt::join(channel.buffer.bank, " x "), memory.variable.name, banks));
  const WindowEvents events = write_events(channel);
  const Net writes = scope_.wire(name + "_writes");
  const Net unit = scope_.wire(name + "_unit", Format::of_width(channel.unit * memory.width()));
  const PlaceWires place(scope_, channel);
  const Net count = straddles(channel) ? scope_.wire(name + "_count", format_of(Interval{0, channel.unit})) : 0;
  const Net waits = scope_.wire(name + "_waits");
  waits_ = waits_ | waits;

  Scope& engine = scope_.block(name + "_engine");
  const Net has_bank = engine.wire("has_bank");
  const Loading loading = write_loading(engine, stage_.chip, channel, is_current_, has_bank);
  engine.assign(has_bank, count_between(engine, "claimed", banks, is_current_, loading.claims, events.frees) != banks);
  // A cycle more lets a block RAM read what has just been written.
  const Net has_landed = delayed(loading.finishes & is_current_, 1, 1);
  engine.assign(waits, events.is_opening & (count_between(engine, "loaded", pieces_in_banks(stage_.chip, channel),
                                                          is_current_, has_landed, events.opens) == 0));
  engine.assign(writes, is_current_ & loading.writes);
  engine.assign(unit, loading.unit);
  place.drive(engine, loading.place);
  if (straddles(channel)) engine.assign(count, loading.count);
  if (channel.copies) {
    stage_.copying[channel.buffer.memory] = {writes, place.address, unit};
    return;
  }

  if (straddles(channel)) {
    const int64_t elements = channel.view.lanes * channel.pack;
    const auto [bank, position] = scope_.loop(name + "_bank", "lane", {0, elements - 1});
    const NetArray words =
        bank.memory("words", Format::of_width(memory.width()), std::max<int64_t>(channel.words(), 2), "no_rw_check");
    const Net at = bank.let("slot", in_ring(position + elements - place.part, elements));
    bank.update(words[{place.address_at(position)}], {{writes & (at < count), part_at(unit, at, memory.width())}});
    return write_ports(channel);
  }

  const auto [bank, lane] = scope_.loop(name + "_bank", "lane", {0, channel.view.lanes - 1});
  const NetArray words = bank.memory("words", Format::of_width(channel.pack * memory.width()),
                                     std::max<int64_t>(channel.words(), 2), "no_rw_check");
  Nets word;
  for (int slot = channel.pack; slot-- > 0;)
    word.push_back(part_of(unit,
                           channel.has_lanes_in_rows() ? position_of(channel, lane, slot) % channel.unit : Net(slot),
                           memory.width()));
  const Net is_meant = place.part == (channel.has_lanes_in_rows() ? lane / channel.unit : lane);
  bank.update(words[{place.address}], {{writes & is_meant, channel.has_lanes_in_rows() ? concat(word) : unit}});
  write_ports(channel);
}

void StageBuffers::write_store(const Channel& channel) {
  const Memory& memory = stage_.chip.memories[channel.buffer.memory];
  const int64_t banks = channel.buffer.banks;
  const std::string& name = channel.name;
  scope_.blank();
  scope_.comment(fmt::format("Stores boxes of up to {} elements of {} from {} banks, which take turns.",
                             fmt::join(channel.buffer.bank, " x "), memory.variable.name, banks));
  const WindowEvents events = write_events(channel);
  const int64_t memories = channel.view.lanes * channel.pack;
  const Net reads = scope_.wire(name + "_reads");
  const PlaceWires wires(scope_, channel);
  const Net all = scope_.wire(name + "_words", Format::of_width(static_cast<int>(memories) * memory.width()));
  const auto [bank, position] = scope_.loop(name + "_bank", "lane", {0, memories - 1});
  const NetArray words =
      bank.memory("words", memory.format(), std::max<int64_t>(channel.words(), 2), "nomem2reg, no_rw_check");
  const Net word = bank.reg("word", memory.format());
  bank.update(word, {{reads, words[{wires.address_at(position)}]}});
  bank.assign(part_of(all, position, memory.width()), word);
  write_ports(channel);

  const Net waits = scope_.wire(name + "_waits");
  const Net is_settled = scope_.wire(name + "_settled");
  waits_ = waits_ | waits;
  is_settled_ = is_settled_ & is_settled;
  Scope& engine = scope_.block(name + "_engine");
  const auto read = [&](const Net& now, const UnitPlace& place, const Nets&) {
    engine.assign(reads, now);
    wires.drive(engine, place);
    const Net part = delayed(place.part, 1, now);
    if (!straddles(channel))
      return part_at(all, part, (channel.has_lanes_in_rows() ? channel.unit : channel.pack) * memory.width());
    Nets unit;
    for (int at = channel.unit; at-- > 0;) unit.push_back(part_at(all, in_ring(part + at, memories), memory.width()));
    return concat(unit);
  };
  const Net may_start = engine.wire("may_start");
  const Storing storing = write_storing(engine, stage_.chip, channel, is_current_, may_start,
                                        {read, written_in_window(channel, stage_.geometry)});
  engine.assign(may_start, count_between(engine, "full", banks, is_current_, events.frees, storing.starts) != 0);
  engine.assign(waits, events.is_opening & (count_between(engine, "claimed", banks, is_current_, events.opens,
                                                          storing.finishes) == banks));
  engine.assign(is_settled, storing.is_over);
}

void StageBuffers::write_ports(const Channel& channel) {
  const bool is_store = channel.buffer.is_store;
  const std::vector<Port>& ports = is_store ? stage_.array.drains : stage_.array.feeds;
  const int width = stage_.chip.memories[channel.buffer.memory].width();
  for (Stage::Edge& edge : is_store ? stage_.drains : stage_.feeds) {
    const size_t at = std::ranges::find(channel.buffer.ports, &edge.port - ports.data()) - channel.buffer.ports.begin();
    if (at == channel.ports.size()) continue;
    const PortControl port = write_port(scope_, stage_, edge, !is_store);
    Scope& scope = port.pe.scope;
    const WindowTests window = window_at(channel.buffer.windows, stage_.geometry, port.ahead);
    const Box box = box_of(channel, channel.buffer.windows, window.start);
    const Net moves = stage_.pace.advance & takes_bank(channel, box);
    const Net bank = count_round(scope, "turn", channel.turns(), {stage_.pace.run, moves & window.is_last});

    const auto [lane, place] = find_group(stage_.geometry, channel.ports[at], channel.view);
    Nets groups;
    for (size_t dimension = 0; dimension < place.size(); ++dimension)
      groups.push_back(port.ahead.coordinates.number(place[dimension]) - box.lows[dimension]);
    if (channel.buffer.slides) {
      const Slide slide = write_slide(scope, channel, box, {stage_.pace.run, moves & window.is_first});
      Net& group = groups[*channel.along];
      group = in_ring(mux(window.is_first, slide.next, slide.corner) + assume(group, {0, channel.slice - 1}),
                      channel.groups[*channel.along]);
    }
    const Net column = assume(groups.back(), {0, channel.groups.back() - 1});
    const int shift = std::countr_zero<unsigned>(channel.pack);
    const Net address = port.now(
        "address", bits(place_of_row(channel, bank, groups) + (column >> shift), 0, address_format(channel).width),
        stage_);
    const Net slot = shift == 0 ? Net(0) : port.now("slot", bits(column, 0, shift), stage_);
    const Net own_lane = lane_of(port.pe, lane);
    const auto word = [&](const Net& memory, int word_width) {
      return reference(channel.name + "_bank[{}].words[{}]", Format::of_width(word_width), {memory, address});
    };
    if (!is_store) {
      Nets slots;
      for (int own = channel.pack; straddles(channel) && own-- > 0;)
        slots.push_back(word(position_of(channel, own_lane, own), width));
      feed_word(stage_, edge, port.pe,
                part_at(slots.empty() ? word(own_lane, channel.pack * width) : concat(slots), slot, width));
    }
    for (int own = 0; is_store && own < channel.pack; ++own)
      scope.update(word(position_of(channel, own_lane, own), width),
                   {{stage_.pace.advance & port.due & (slot == own), edge.wires[stage_.here(port.pe)]}});
  }
}

Net write_fills(Scope& top, Chip& chip, const Net& run) {
  Net is_over = 1;
  for (const Channel& channel : chip.bus.channels) {
    if (!channel.fills) continue;
    const Memory& memory = chip.memories[channel.buffer.memory];
    top.blank();
    top.comment(fmt::format("Stores the elements of {} that are constants.", memory.variable.name));
    const Net is_settled = top.wire(channel.name + "_settled");
    is_over = is_over & is_settled;
    std::vector<Affine> element;
    for (int at = 0; at < memory.variable.rank; ++at) element.push_back(Affine::index(at) + memory.banks.first[at]);
    const auto read = [&](const Net& now, const UnitPlace&, const Nets& subscripts) {
      Nets unit;
      for (int at = channel.unit; at-- > 0;) {
        Coordinates coordinates{subscripts, chip.sizes};
        coordinates.indices.back() = subscripts.back() + at;
        unit.push_back(bits(chip.filler(channel.buffer.memory, coordinates, element), 0, memory.width()));
      }
      return delayed(concat(unit), 1, now);
    };
    Scope& engine = top.block(channel.name + "_engine");
    const Storing storing =
        write_storing(engine, chip, channel, run, 1, {read, !memory.drained.substitute(by_position(element))});
    engine.assign(is_settled, storing.is_over);
  }
  return is_over;
}

}  // namespace systole::verilog
