#include "backend/verilog/axi/transfers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/verilog/axi/bus.h"
#include "mapping/array/box_sum.h"

namespace systole::verilog {
namespace {

/// Bursts that may wait for their answer.
constexpr int most_unanswered = 63;

int log_of(int64_t power) { return std::countr_zero<uint64_t>(power); }
Net low_bits(const Net& value, int64_t modulus) { return modulus == 1 ? Net(0) : bits(value, 0, log_of(modulus)); }

/// A row in terms of units.
struct Units {
  Units(const Channel& channel, const Row& row)
      : first(row.address >> log_of(channel.unit)),
        offset(low_bits(row.address, channel.unit)),
        count((offset + row.count + (channel.unit - 1)) >> log_of(channel.unit)) {}

  Net first;
  Net offset;  ///< The elements before the row's in its first unit.
  Net count;
};

/// The beats from a unit on that one burst may have, less one.
Net burst_length(const Net& unit, const Net& left) {
  return assume(min(left - 1, ~low_bits(unit, longest_burst)), {0, longest_burst - 1});
}

/// Of the row's unit with that number, which the clocking counts.
UnitPlace write_place(Scope& scope, const Channel& channel, const Row& row, const Net& unit, const Clocking& clocking) {
  const auto address_of = [&](const Net& word) {
    const bool wraps = channel.buffer.slides && channel.along == channel.last();
    const Net column = wraps ? in_ring(row.column + word, channel.words_in_row()) : row.column + word;
    return bits(row.place + column, 0, width_for(channel.words() - 1));
  };
  if (straddles(channel)) {
    const int64_t elements = channel.view.lanes * channel.pack;
    const Net word = scope.reg("word_in_row", format_of(Interval{0, channel.words_in_row()}));
    const Net part = scope.reg("place_in_word", format_of(Interval{0, elements - 1}));
    const Net end = part + channel.unit;
    scope.update(word, {{!clocking.run, 0}, {clocking.advance & (end >= elements), word + 1}});
    scope.update(part, {{!clocking.run, 0}, {clocking.advance, in_ring(end, elements)}});
    return {address_of(word), part, address_of(word + 1)};
  }
  const Coordinates coordinates{{unit}};
  return {address_of(coordinates.number(floor_div(Affine::index(0), channel.units_in_word()))),
          channel.has_lanes_in_rows() ? coordinates.number(floor_mod(Affine::index(0), channel.units_in_word()))
                                      : row.lane};
}

/// A unit's worth of elements, from the element `skipped` of the earlier unit on.
Net funnel(const Net& later, const Net& earlier, const Net& skipped, int elements) {
  const int width = earlier.width() / elements;
  Net both = concat({bits(later, 0, earlier.width()), earlier});
  for (int at = 0; at < skipped.width() && !skipped.is(0); ++at)
    both = mux(bit(skipped, at), both >> (width << at), both);
  return bits(both, 0, earlier.width());
}

void write_asking(Scope& scope, const Bus& bus, const Channel& channel, const Row& row, const Net& run, const Net& take,
                  int unit_bytes) {
  const BusRequest request = request_of(bus, channel);
  const Units units(channel, row);
  const Net is_asking = scope.reg("is_asking");
  const Net next = scope.reg("next_unit", Format::of_width(units.first.width()));
  const Net left = scope.reg("units_left", Format::holding(hull(units.count.range(), {0, 1})));
  const Net beats = request.length + 1;
  const Net is_done = scope.let("has_asked", (!is_asking) | (request.taken & (left == beats)));
  scope.assign(request.valid, run & is_asking);
  scope.assign(request.address, next << log_of(unit_bytes));
  scope.assign(request.length, burst_length(next, left));
  scope.assign(take, row.valid & is_done);
  scope.update(is_asking, {{!run, 0}, {is_done, row.valid & (row.count != 0)}});
  scope.update(next, {{take, units.first}, {request.taken, next + beats}});
  scope.update(left, {{take, units.count}, {request.taken, left - beats}});
}

/// Holds once for each window that `closes`, when the bursts that were then `unanswered` have had their answers.
Net write_confirming(Scope& scope, int64_t banks, const Net& run, const Net& closes, const Net& unanswered,
                     const Net& answers) {
  scope.comment("Each window that has been sent is marked with the count that the answers must reach.");
  const Format format = Format::of_width(width_for(most_unanswered + banks) + 1);
  const Net answered = scope.reg("answered", format);
  scope.update(answered, {{!run, 0}, {answers, answered + 1}});
  Net finishes = scope.wire("finishes");
  const NetArray marks = scope.memory("marks", format, std::max<int64_t>(banks, 2));
  scope.update(marks[{count_round(scope, "newest", banks, {run, closes})}], {{closes, answered + unanswered}});
  const Net surplus = answered - marks[{count_round(scope, "oldest", banks, {run, finishes})}];
  scope.assign(finishes,
               (count_between(scope, "marked", banks, run, closes, finishes) != 0) & !bit(surplus, format.width - 1));
  return finishes;
}

}  // namespace

bool straddles(const Channel& channel) {
  return !std::has_single_bit<uint64_t>(channel.lanes_along(channel.last())) && channel.groups.back() > 1;
}

Net part_at(const Net& whole, const Net& index, int width) {
  const auto parts = static_cast<int>(ceil_div(whole.width(), width));
  if (parts == 1) return whole;
  const int half = static_cast<int>(std::bit_ceil<unsigned>(parts) / 2);
  return bits(mux(bit(index, log_of(half)), part_at(bits(whole, half * width, (parts - half) * width), index, width),
                  part_at(bits(whole, 0, half * width), index, width)),
              0, width);
}

int64_t pieces_in_banks(const Chip& chip, const Channel& channel) {
  const auto count = [&](const Windows& windows) {
    const Array& array = chip.design.arrays[*channel.stage];
    return mapping::count_windows(array, mapping::spans_of(array, windows));
  };
  return channel.buffer.banks * std::llround(count(pieces_of(channel)) / count(channel.buffer.windows));
}

Loading write_loading(Scope& scope, Chip& chip, const Channel& channel, const Net& run, const Net& has_bank) {
  const Type type = chip.memories[channel.buffer.memory].variable.type;
  const Bus& bus = chip.bus;
  const int unit_bytes = channel.unit * bytes_of(type);
  const RowWalk walk(chip, channel);
  scope.comment("One walk asks for the rows, in bursts.");
  const Net asks = scope.wire("asks");
  const Net may_ask = scope.wire("may_ask");
  const Row asked = walk.instantiate(scope, "asking", run, may_ask, asks);
  scope.assign(may_ask, has_bank | !asked.claims);
  write_asking(scope, bus, channel, asked, run, asks, unit_bytes);

  scope.blank();
  scope.comment(
      "Another follows it, and takes their beats. Each is written once the next has brought its upper elements.");
  const Net takes = scope.wire("takes");
  const Net may_follow = scope.wire("may_follow");
  const Row row = walk.instantiate(scope, "taking", run, may_follow, takes);
  scope.assign(may_follow, count_between(scope, "pieces_ahead", pieces_in_banks(chip, channel), run, asked.starts,
                                         row.starts) != 0);
  const Units units(channel, row);
  const Net accepts = request_of(bus, channel).accepts;
  scope.assign(accepts, run & row.valid & (row.count != 0));
  const Net arrives =
      scope.let("arrives", accepts & bus_signal(bus, "rvalid") & (bus_signal(bus, "rid") == channel.id));
  const Net beat = scope.reg("beat", Format::holding(hull(units.count.range(), {0, 1})));
  scope.assign(takes, row.valid & ((row.count == 0) | (arrives & (beat + 1 == units.count))));
  scope.update(beat, {{(!run) | takes, 0}, {arrives, beat + 1}});

  const Net bytes =
      part_at(bus_signal(bus, "rdata"), low_bits(units.first + beat, bus.bytes / unit_bytes), 8 * unit_bytes);
  Nets elements;
  for (int at = channel.unit; at-- > 0;)
    elements.push_back(from_memory(bits(bytes, 8 * bytes_of(type) * at, 8 * bytes_of(type)), type));
  const Net unit = scope.let("arriving", concat(elements));
  const Net is_kept = scope.reg("is_kept");
  const Net ends_row = scope.reg("ends_row");
  const Net closes = scope.reg("closes");
  scope.update(is_kept, {{!run, 0}, {arrives, (beat << log_of(channel.unit)) < row.count}, {ends_row, 0}});
  scope.update(ends_row, {{1, run & takes}});
  scope.update(closes, {{1, run & takes & row.closes}});
  const UnitPlace place = write_place(scope, channel, row, beat, {run & !takes, arrives});
  const Net left =
      straddles(channel) ? assume(min(row.count - (beat << log_of(channel.unit)), channel.unit), {0, channel.unit}) : 0;
  return {
      asked.starts & asked.claims,
      is_kept & (ends_row | arrives),
      funnel(unit, held(scope, "kept", arrives, unit), held(scope, "kept_offset", arrives, units.offset), channel.unit),
      held(scope, "kept_count", arrives, left),
      {held(scope, "kept_address", arrives, place.address), held(scope, "kept_part", arrives, place.part),
       held(scope, "kept_onward", arrives, place.onward)},
      closes};
}

Storing write_storing(Scope& scope, Chip& chip, const Channel& channel, const Net& run, const Net& may_start,
                      const UnitSource& source) {
  const Type type = chip.memories[channel.buffer.memory].variable.type;
  const Bus& bus = chip.bus;
  const int unit_bytes = channel.unit * bytes_of(type);
  const BusRequest request = request_of(bus, channel);
  const Net takes = scope.wire("takes");
  const Row row = RowWalk(chip, channel).instantiate(scope, "storing", run, may_start, takes);
  const Units units(channel, row);
  const Net answers = bus_signal(bus, "bvalid") & (bus_signal(bus, "bid") == channel.id);
  const Net ends_burst = scope.wire("ends_burst");
  const Net unanswered = count_between(scope, "unanswered", most_unanswered, run, ends_burst, answers);

  scope.comment("A beat takes its upper elements from one unit on the chip, and its lower ones from the unit before.");
  const Net is_offered = scope.reg("is_offered");
  const Net beat = scope.reg("beat", Format::holding(hull(units.count.range(), {0, 1})));
  const Net reads = scope.let(
      "reads", row.valid & (row.count != 0) & ((!is_offered) | request.taken) & (unanswered != most_unanswered));
  const Net ends_row = beat + 1 == units.count;
  scope.assign(takes, row.valid & ((row.count == 0) | (reads & ends_row)));
  scope.update(beat, {{(!run) | takes, 0}, {reads, beat + 1}});
  scope.update(is_offered, {{!run, 0}, {1, reads | (is_offered & !request.taken)}});

  Nets subscripts(row.origin.end() - static_cast<int64_t>(channel.groups.size()), row.origin.end());
  subscripts.back() = subscripts.back() + (beat << log_of(channel.unit));
  const UnitPlace place = write_place(scope, channel, row, beat, {run & !takes, reads});
  const Net later = scope.let("later", source.read(reads, place, subscripts));
  const int unit_width = channel.unit * type.bits;
  Net unit = bits(later, 0, unit_width);
  if (channel.unit > 1)
    unit = funnel(unit, bits(held(scope, "earlier", reads, unit), 0, unit_width),
                  held(scope, "skipped", reads, channel.unit - units.offset), channel.unit);

  Nets bytes;
  Nets strobes;
  for (int at = channel.unit; at-- > 0;) {
    const Net column = (beat << log_of(channel.unit)) + at - units.offset;
    Coordinates element{row.origin, chip.sizes};
    element.indices.back() = element.indices.back() + column;
    const Net is_stored = (column >= 0) & (column < row.count) & element.condition(source.written);
    strobes.push_back(bits(is_stored, 0, 1));
    bytes.push_back(to_memory(bits(unit, at * type.bits, type.bits), type));
  }
  const Net stored = held(scope, "stored", reads, concat(strobes));
  const Net at_unit = held(scope, "at_unit", reads, bits(units.first + beat, 0, units.first.width()));
  const int parts = bus.bytes / unit_bytes;
  strobes.clear();
  for (int at = bus.bytes; at-- > 0;)
    strobes.push_back(
        bits(bit(stored, at % unit_bytes / bytes_of(type)) & (low_bits(at_unit, parts) == at / unit_bytes), 0, 1));
  const Net in_burst = low_bits(units.first + beat, longest_burst);
  scope.assign(request.valid, run & is_offered);
  scope.assign(request.address, at_unit << log_of(unit_bytes));
  scope.assign(request.length, held(scope, "burst_length", reads, burst_length(in_burst, units.count - beat)));
  scope.assign(request.first, held(scope, "is_first", reads, (beat == 0) | (in_burst == 0)));
  const Net is_last = ends_row | (in_burst == longest_burst - 1);
  scope.assign(ends_burst, reads & is_last);
  scope.assign(request.last, held(scope, "is_last", reads, is_last));
  scope.assign(request.data, concat(Nets(parts, bits(concat(bytes), 0, 8 * unit_bytes))));
  scope.assign(request.strobes, concat(strobes));

  Net finishes = takes & row.closes;
  if (channel.is_ordered)
    finishes = write_confirming(scope, channel.buffer.banks, run, finishes, unanswered + ends_burst, answers);
  return {row.starts, finishes, row.is_over & (unanswered == 0)};
}

}  // namespace systole::verilog
