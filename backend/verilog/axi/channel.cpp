#include "backend/verilog/axi/channel.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "backend/verilog/chip.h"
#include "ir/traverse.h"
#include "mapping/array/windows.h"

namespace systole::verilog {
namespace {

/// With no limit on the bandwidth, the bus keeps up with the array's average, between these widths.
constexpr Interval usual_bus{4, 32};

constexpr std::array<std::string_view, 27> endings{
    "_valid", "_address", "_length", "_taken", "_accepts", "_first",   "_last",  "_data",  "_strobes",
    "_bank",  "_unit",    "_writes", "_place", "_lane",    "_opens",   "_frees", "_waits", "_settled",
    "_words", "_engine",  "_starts", "_ends",  "_opening", "_closing", "_reads", "_count", "_onward"};

/// The subscripts in a view, whose dimensions each stand for some neighbouring ones of the variable.
std::vector<Affine> in_view(const Layout& box, const Shape& view, const std::vector<Affine>& element) {
  std::vector<Affine> merged(view.size());
  size_t at = 0;
  int64_t covered = 1;
  for (size_t dimension = 0; dimension < element.size(); ++dimension) {
    if (view.size() == element.size()) at = dimension;
    for (; view.size() != element.size() && covered == view[at] && box.shape[dimension] > 1; covered = 1) ++at;
    merged[at] = box.shape[dimension] * merged[at] + element[dimension] - box.first[dimension];
    covered *= box.shape[dimension];
  }
  return merged;
}

/// One window, whose box is the variable.
PortBuffer whole(const Chip& chip, VariableId id, bool is_store) {
  const Layout& box = chip.memories[id].banks;
  PortBuffer buffer{.memory = id, .is_store = is_store, .view = box.shape.empty() ? Shape{1} : box.shape};
  buffer.bank = buffer.view;
  Region& all = buffer.windows.regions.emplace_back();
  for (size_t at = 0; at < buffer.view.size(); ++at) {
    all.lows.push_back({Affine()});
    all.highs.push_back({box.shape.empty() ? Affine() : box.extents[at] - 1});
  }
  return buffer;
}

bool looks_up(const Array& array, VariableId id) {
  const auto looks = [&](const Expr& node) { return node.kind == Expr::Kind::Lookup && node.variable == id; };
  return std::ranges::any_of(array.signals, [&](const Signal& signal) {
    return std::ranges::any_of(signal.cases, [&](const Case& option) { return any_node(*option.value, looks); });
  });
}

/// The buffers of the plan, and whole ones for the inputs that it keeps on the chip.
std::vector<Channel> channels_of(const Chip& chip, size_t stage) {
  const Geometry& geometry = chip.geometries[stage];
  const Array& array = geometry.array();
  std::vector<Channel> channels;
  for (const PortBuffer& buffer : array.port_buffers)
    if (chip.memories[buffer.memory].is_external())
      channels.push_back({.stage = stage,
                          .buffer = buffer,
                          .is_ordered = mapping::passes_through(array, buffer.memory),
                          .along = mapping::sliced_along(array, buffer)});
  for (size_t id = 0; id < chip.memories.size(); ++id) {
    if (!chip.memories[id].is_external()) continue;
    for (const bool is_store : {false, true}) {
      PortBuffer rest = whole(chip, id, is_store);
      Interval starts = interval_of(geometry.pes(), geometry.start());
      rest.early = starts.first;
      rest.late = starts.last;
      if (!is_store && looks_up(array, id)) channels.push_back({.stage = stage, .buffer = rest, .copies = true});
      const std::vector<Port>& ports = is_store ? array.drains : array.feeds;
      for (int at = 0; at < std::ssize(ports); ++at) {
        const auto serves = [&](const PortBuffer& it) {
          return it.is_store == is_store && std::ranges::count(it.ports, at) > 0;
        };
        if (ports[at].memory != VariableId(id) || std::ranges::any_of(array.port_buffers, serves)) continue;
        rest.ports.push_back(at);
        rest.early = std::min(rest.early, starts.first - ports[at].lead);
        rest.late = std::max(rest.late, starts.last - ports[at].lead);
      }
      if (!rest.ports.empty()) channels.push_back({.stage = stage, .buffer = rest});
    }
  }
  return channels;
}

int bus_bytes(const Chip& chip) {
  int64_t bytes = chip.design.bandwidth;
  if (bytes == 0) {
    for (const Array& array : chip.design.arrays)
      bytes = std::max(bytes, (array.figures.dram_read_bytes + array.figures.dram_write_bytes) /
                                  std::max<int64_t>(array.figures.cycles(), 1));
    bytes = std::clamp(bytes, usual_bus.first, usual_bus.last);
  }
  for (const Memory& memory : chip.memories)
    if (memory.is_external()) bytes = std::max<int64_t>(bytes, bytes_of(memory.variable.type));
  return static_cast<int>(std::bit_ceil<uint64_t>(std::min(bytes, mapping::widest_word)));
}

void add_lanes(const Chip& chip, Channel& channel) {
  const PortBuffer& buffer = channel.buffer;
  const Memory& memory = chip.memories[buffer.memory];
  Layout& view = channel.view = {.first = std::vector<Affine>(buffer.view.size()), .shape = buffer.view};
  for (size_t at = 0; at < view.shape.size(); ++at)
    view.extents.push_back(view.shape.size() == memory.banks.shape.size() ? memory.banks.extents[at]
                                                                          : Affine::number(view.shape[at]));
  if (view.shape.size() == memory.banks.shape.size()) view.shape = memory.banks.shape;
  std::vector<Access> accesses;
  channel.ports.reserve(buffer.ports.size());
  for (const int at : buffer.ports) {
    const Geometry& geometry = chip.geometries[*channel.stage];
    Port& port = channel.ports.emplace_back((buffer.is_store ? geometry.array().drains : geometry.array().feeds)[at]);
    port.element = in_view(memory.banks, view.shape, port.element);
    if (!geometry.where(port.guard).is_empty()) accesses.push_back({&geometry, &port, buffer.is_store});
  }
  if (!accesses.empty()) view = bank_layout(view, accesses);
}

/// The most groups that a box reaches into along a dimension.
int64_t groups_along(const Channel& channel, size_t at) {
  const int64_t grain = channel.grain_along(at);
  const auto is_aligned = [&](const Region& region) {
    return std::ranges::all_of(region.lows[at],
                               [&](const Affine& low) { return grain * floor_div(low, grain) == low; });
  };
  const int64_t slack = std::ranges::all_of(channel.buffer.windows.regions, is_aligned) ? 0 : grain - 1;
  const int64_t extent = std::min(channel.view.shape[at], channel.buffer.bank[at] + slack);
  return ceil_div(std::max<int64_t>(extent, 1), grain) * (grain / channel.lanes_along(at));
}

/// `word` is the elements that the bus can move in a beat.
void lay_out(Channel& channel, int64_t word) {
  channel.groups = channel.buffer.bank;
  const size_t last = channel.last();
  const int64_t lanes = channel.lanes_along(last);
  const int64_t groups = groups_along(channel, last);
  const int64_t filled = ceil_div(word, lanes);
  channel.unit = static_cast<int>(word);
  // A word holds a beat, or else a whole row.
  const bool grows = channel.along == last && (groups > 1 || channel.buffer.slides);
  channel.pack = static_cast<int>(std::bit_ceil<uint64_t>(grows ? filled : std::min(filled, groups)));
  for (size_t at = 0; at <= last; ++at) channel.groups[at] = groups_along(channel, at);
  if (!channel.buffer.slides) return;
  channel.slice = channel.groups[*channel.along];
  channel.groups[*channel.along] *= channel.buffer.banks;
}

}  // namespace

int64_t Channel::words() const {
  return std::reduce(groups.begin(), groups.end() - 1, turns() * words_in_row(), std::multiplies());
}

Bus plan_bus(Chip& chip) {
  Bus bus{.bytes = bus_bytes(chip)};
  for (size_t stage = 0; stage < chip.stages.size(); ++stage)
    std::ranges::move(channels_of(chip, stage), std::back_inserter(bus.channels));
  double bytes = 0;
  for (size_t id = 0; id < chip.memories.size(); ++id) {
    const Memory& memory = chip.memories[id];
    if (memory.is_external()) bytes += static_cast<double>(memory.banks.elements()) * bytes_of(memory.variable.type);
    if (memory.is_output() && !memory.drained.is_always())
      bus.channels.push_back({.buffer = whole(chip, id, true), .fills = true});
  }
  if (bytes > 0x1p31) bus.address_width = 64;
  for (Channel& channel : bus.channels) {
    channel.id = static_cast<int>(&channel - bus.channels.data());
    const char* role = channel.fills ? "_fill" : channel.buffer.is_store ? "_store" : "_load";
    channel.name = chip.names.fresh_stem(chip.memories[channel.buffer.memory].stem + role, endings);
    add_lanes(chip, channel);
    const VariableId id = channel.buffer.memory;
    const int64_t word = chip.design.bandwidth > 0 ? mapping::word_of(chip.design, id)
                                                   : bus.bytes / bytes_of(chip.memories[id].variable.type);
    lay_out(channel, channel.copies ? 1 : word);
  }
  return bus;
}

Net to_memory(const Net& element, Type type) {
  const int width = 8 * bytes_of(type);
  return bits(type == Type::Bf16 ? element << (width - type.bits) : wrap(element, Format::of(type)), 0, width);
}

Net from_memory(const Net& bytes, Type type) {
  return bits(bytes, type == Type::Bf16 ? bytes.width() - type.bits : 0, type.bits);
}

}  // namespace systole::verilog
