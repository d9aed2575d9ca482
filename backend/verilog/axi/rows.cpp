#include "backend/verilog/axi/rows.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace systole::verilog {
namespace {

Net base_of(const Chip& chip, const Channel& channel) {
  return chip.memories[channel.buffer.memory].net("_start", chip.bus.address_format());
}

Counting counting_of(const Chip& chip, const Channel& channel) {
  Counting counting{.before = {{}, chip.sizes}};
  if (!channel.stage) return counting;
  const Array& array = chip.design.arrays[*channel.stage];
  const Windows& windows = pieces_of(channel);
  counting.before.indices.resize(array.axes.size());
  counting.counters.assign(array.counters.begin(),
                           array.counters.begin() + windows.level + (windows.chunk > 0 ? 1 : 0));
  counting.steps.assign(counting.counters.size(), 1);
  if (windows.chunk > 0) counting.steps.back() = windows.chunk;
  Names names = chip.names;
  for (Counter& counter : counting.counters) counter.name = names.fresh(counter.name + "_count");
  return counting;
}

Net divided(const Net& value, int64_t divisor) {
  return Coordinates{{value}}.number(floor_div(Affine::index(0), divisor));
}

/// The piece that the walk enters next.
struct Piece {
  Box box;         ///< Its `lows` are those of the window's whole box.
  Net claims = 1;  ///< It is its window's first.
  Net corner = 0;  ///< Where the whole box lies in the ring, once it has been entered.
};

Piece write_piece(Scope& scope, const Channel& channel, const Counting& counting, const Reading& reading,
                  const Coordinates& window, const Box& box, const Clocking& clocking) {
  Piece piece{box};
  if (!channel.along) return piece;
  const size_t along = *channel.along;
  Net& first = piece.box.firsts[along];
  Net& high = piece.box.highs[along];
  Net continues;
  if (channel.buffer.parts) {
    Net is_last = 1;
    for (size_t at = channel.buffer.windows.level; at < reading.values.size(); ++at) {
      piece.claims = piece.claims & (reading.values[at] == bounds_of(counting.counters[at], window).first);
      is_last = is_last & reading.at_end[at];
    }
    const Box part = box_of(channel, *channel.buffer.parts, window);
    high = mux(is_last, high, min(high, part.highs[along]));
    piece.box.is_empty = part.is_empty & !is_last;
    continues = !piece.claims;
  } else {
    const Slide slide = write_slide(scope, channel, box, clocking);
    continues = slide.overlaps;
    piece.corner = slide.corner;
  }
  // A word is loaded whole, so that the next piece starts with a word of its own.
  const bool slides = channel.buffer.slides.has_value();
  const int64_t grain = std::lcm(channel.grain_along(along), slides ? 1 : channel.unit);
  if (along == channel.last() && grain > 1) {
    const Net end = slides ? window.number(channel.view.extents[along] - 1) : box.highs[along];
    high = assume(min(grain * divided(high, grain) + (grain - 1), end), {0, channel.view.shape[along] - 1});
  }
  const Net next = scope.reg("next_slice", format_of(Interval{0, channel.view.shape[along]}));
  first = mux(continues, next, first);
  piece.box.is_empty = piece.box.is_empty | (high < first);
  scope.update(next, {{clocking.advance, mux(piece.box.is_empty, first, high + 1)}});
  return piece;
}

}  // namespace

WindowTests window_at(const Windows& windows, const Geometry& geometry, const Odometer::Shown& shown) {
  const std::vector<Counter>& counters = geometry.array().counters;
  WindowTests tests{shown.coordinates, shown.is_live, shown.is_live};
  for (size_t at = windows.level; at < counters.size(); ++at) {
    const Net& value = shown.coordinates.indices[geometry.axes() + at];
    const auto [low, high] = bounds_of(counters[at], shown.coordinates);
    if (at != geometry.step() || windows.chunk == 0) {
      tests.is_first = tests.is_first & (value == low);
      tests.is_last = tests.is_last & (value == high);
    } else if (windows.chunk > 1) {
      const Net within = bits(value - low, 0, std::countr_zero<uint64_t>(windows.chunk));
      tests.is_first = tests.is_first & (within == 0);
      tests.is_last = tests.is_last & ((within == windows.chunk - 1) | (value == high));
      tests.start.indices[geometry.axes() + at] = assume(value - within, value.range());
    }
  }
  return tests;
}

Box box_of(const Channel& channel, const Windows& windows, const Coordinates& window) {
  const Layout& view = channel.view;
  const size_t rank = view.shape.size();
  Box box{Nets(rank), Nets(rank), Nets(rank), 1};
  for (const Region& region : windows.regions) {
    Box own{{}, {}, {}, !window.condition(region.when)};
    for (size_t at = 0; at < rank; ++at) {
      const int64_t lanes = channel.lanes_along(at);
      const int64_t grain = channel.grain_along(at);
      const auto tightest = [&](const std::vector<Affine>& bounds, int64_t divisor, auto choose) {
        Net bound = window.number(floor_div(bounds[0], divisor));
        for (const Affine& other : std::span(bounds).subspan(1))
          bound = choose(bound, window.number(floor_div(other, divisor)));
        return bound;
      };
      const Net first = tightest(region.lows[at], 1, netlist::max);
      const Net high = tightest(region.highs[at], 1, netlist::min);
      const ValueRange all{0, std::max<int64_t>(view.shape[at] - 1, 0)};
      own.is_empty = own.is_empty | (high < first);
      const Net low =
          assume(grain == 1 ? first : tightest(region.lows[at], grain, netlist::max), {0, all.greatest / grain});
      own.lows.push_back(grain / lanes * low);
      own.firsts.push_back(at == channel.last() || grain == 1 ? grain * low : assume(first, all));
      own.highs.push_back(assume(high, all));
    }
    for (size_t at = 0; at < rank; ++at) {
      const auto widened = [&](const Net& so_far, const Net& more, auto choose) {
        return box.is_empty.is(1) ? more : mux(box.is_empty, more, mux(own.is_empty, so_far, choose(so_far, more)));
      };
      box.lows[at] = widened(box.lows[at], own.lows[at], netlist::min);
      box.firsts[at] = widened(box.firsts[at], own.firsts[at], netlist::min);
      box.highs[at] = widened(box.highs[at], own.highs[at], netlist::max);
    }
    box.is_empty = box.is_empty & own.is_empty;
  }
  return box;
}

Net in_ring(const Net& place, int64_t size) { return assume(mux(place >= size, place - size, place), {0, size - 1}); }

Slide write_slide(Scope& scope, const Channel& channel, const Box& box, const Clocking& clocking) {
  const size_t along = *channel.along;
  const auto before = [&](const char* name, size_t at, const Net& value) {
    return held(scope, fmt::format("{}{}_before", name, at), clocking.advance, value);
  };
  const Net has_box = scope.reg("has_box");
  scope.update(has_box, {{!clocking.run, 0}, {clocking.advance, 1}});
  Net overlaps = has_box;
  for (size_t at = 0; at < box.firsts.size(); ++at) {
    const Net first = before("first", at, box.firsts[at]);
    const Net high = before("last", at, box.highs[at]);
    overlaps = overlaps & (at == along ? (box.firsts[at] >= first) & (box.firsts[at] <= high)
                                       : (box.firsts[at] == first) & (box.highs[at] == high));
  }
  const Net moved = assume(box.lows[along] - before("low", along, box.lows[along]), {0, channel.slice});
  const Net corner = scope.reg("corner", format_of(Interval{0, channel.groups[along] - 1}));
  const Net next = in_ring(corner + mux(overlaps, moved, channel.slice), channel.groups[along]);
  scope.update(corner, {{!clocking.run, 0}, {clocking.advance, next}});
  return {overlaps, next, corner};
}

Net place_of_row(const Channel& channel, const Net& bank, const Nets& groups) {
  Coordinates coordinates{{bank}};
  Affine place = Affine::index(0);
  for (size_t at = 0; at < channel.last(); ++at) {
    coordinates.indices.push_back(assume(groups[at], {0, channel.groups[at] - 1}));
    place = channel.groups[at] * place + Affine::index(at + 1);
  }
  return coordinates.number(channel.words_in_row() * place);
}

RowWalk::RowWalk(Chip& chip, const Channel& channel)
    : chip_(chip),
      channel_(channel),
      module_(chip.parts.add(channel.name + "_rows", fmt::format("Walks through the rows of each box of {}.",
                                                                 chip.memories[channel.buffer.memory].variable.name))) {
  Module& module = module_;
  const Net run = module.input("run");
  const Net may_start = module.input("may_start");
  const Net take = module.input("take");
  const Net base = module.input("base", chip.bus.address_format());
  for (const OpenSize& size : chip.design.open_sizes)
    module.input(chip.sizes[size.param]->text, chip.sizes[size.param].format());

  module.comment("The next piece. Windows that have no box are passed over.");
  const Net starts = module.wire("enters");
  const Net skips = module.wire("skips");
  const Counting counting = counting_of(chip, channel);
  const Reading reading = add_counters(module, counting, {run, starts | skips});
  const Net has_more = module.reg("has_more");
  module.update(has_more, {{!run, 1}, {(starts | skips) & reading.is_last, 0}});
  Coordinates window = counting.before;
  window.indices.insert(window.indices.end(), reading.values.begin(), reading.values.end());
  const Box whole = box_of(channel, channel.buffer.windows, window);
  module.assign(skips, run & has_more & !takes_bank(channel, whole));
  const Piece piece = write_piece(module, channel, counting, reading, window, whole, {run, starts});
  const Box& box = piece.box;
  const Net bank = count_round(module, "bank", channel.turns(), {run, starts & piece.claims}, channel.turns() - 1);

  module.blank();
  module.comment("The row at hand.");
  const Layout& view = channel.view;
  const size_t last = channel.last();
  const Net is_busy = module.reg("is_busy");
  const Net is_offered = module.reg("is_offered");
  const Net passes = module.let("passes", is_busy & ((!is_offered) | take));
  const Net is_empty = held(module, "is_empty", starts, channel.is_ordered || channel.along ? box.is_empty : 0);
  const auto group_of = [&](size_t at, const Net& subscript) {
    const Net group =
        divided(subscript, channel.lanes_along(at)) - held(module, fmt::format("low{}", at), starts, box.lows[at]);
    if (!channel.buffer.slides || channel.along != at) return assume(group, {0, channel.groups[at] - 1});
    return in_ring(piece.corner + assume(group, {0, channel.slice}), channel.groups[at]);
  };
  Nets subscripts(last + 1);
  Nets groups(last + 1);
  Net carry = 1;
  Net lane = 0;
  subscripts[last] = held(module, "first_column", starts, box.firsts[last]);
  if (channel.along == last) groups[last] = group_of(last, subscripts[last]);
  for (size_t at = last; at-- > 0;) {
    const Net first = held(module, fmt::format("first{}", at), starts, box.firsts[at]);
    const Net high = held(module, fmt::format("last{}", at), starts, box.highs[at]);
    const Net row = subscripts[at] =
        module.reg(fmt::format("row{}", at), format_of(Interval{0, std::max<int64_t>(view.shape[at] - 1, 1)}));
    module.update(row, {{starts, box.firsts[at]}, {passes & carry, mux(row == high, first, row + 1)}});
    carry = carry & (row == high);
    groups[at] = group_of(at, row);
    if (channel.lanes_along(at) > 1) lane = Coordinates{{row}}.number(floor_mod(Affine::index(0), view.lanes));
  }
  const int64_t longest = channel.groups[last] * channel.lanes_along(last);
  const Net length = assume(box.highs[last] - box.firsts[last] + 1, {0, longest});
  const Net count = held(module, "length", starts, is_empty.is(0) ? length : mux(box.is_empty, 0, length));
  const Net closes = is_empty | carry;
  module.assign(starts, run & has_more & takes_bank(channel, whole) & may_start & ((!is_busy) | (passes & closes)));
  module.update(is_busy, {{!run, 0}, {starts, 1}, {passes & closes, 0}});
  module.update(is_offered, {{!run, 0}, {1, passes | (is_offered & !take)}});

  Net position = 0;
  for (size_t at = 0; at <= last; ++at)
    position = position * assume(window.number(view.extents[at]), {0, view.shape[at]}) + subscripts[at];
  const int shift = std::countr_zero<unsigned>(bytes_of(chip.memories[channel.buffer.memory].variable.type));
  module.blank();
  module.comment("The row on offer.");
  outputs_ = {{"starts", starts},
              {"claims", piece.claims},
              {"is_over", (!has_more) & (!is_busy) & !is_offered},
              {"valid", is_offered}};
  const auto offer = [&](const std::string& name, const Net& value) {
    outputs_.emplace_back(name, held(module, "offered_" + name, passes, value));
  };
  offer("closes", closes);
  offer("address", bits((base >> shift) + position, 0, base.width() - shift));
  offer("count", count);
  offer("place", place_of_row(channel, bank, groups));
  offer("word", divided(groups[last], channel.pack));
  offer("row_lane", lane);
  if (channel.buffer.is_store) {
    for (size_t at = 0; at < window.indices.size(); ++at)
      offer(fmt::format("coordinate{}", at), held(module, fmt::format("window{}", at), starts, window.indices[at]));
    for (size_t at = 0; at <= last; ++at) offer(fmt::format("subscript{}", at), subscripts[at]);
  }
  for (const auto& [name, value] : outputs_)
    if (!value.value()) module.output(name, value.format(), value);
}

Row RowWalk::instantiate(Scope& scope, const std::string& name, const Net& run, const Net& may_start,
                         const Net& take) const {
  netlist::Instance instance{
      module_.name,
      name,
      {},
      {clock_port(), {"run", run}, {"may_start", may_start}, {"take", take}, {"base", base_of(chip_, channel_)}}};
  for (const OpenSize& size : chip_.design.open_sizes)
    instance.ports.push_back({chip_.sizes[size.param]->text, chip_.sizes[size.param]});
  Nets wires;
  for (const auto& [port, value] : outputs_) {
    wires.push_back(value.value() ? value : scope.wire(fmt::format("{}_{}", name, port), value.format()));
    if (!value.value()) instance.ports.push_back({port, wires.back()});
  }
  scope.instantiate(std::move(instance));
  return {wires[0],
          wires[1],
          wires[2],
          wires[3],
          wires[4],
          wires[5],
          wires[6],
          wires[7],
          wires[8],
          wires[9],
          {wires.begin() + 10, wires.end()}};
}

}  // namespace systole::verilog
