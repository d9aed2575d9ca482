#include "backend/verilog/axi/bus.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "mapping/array/windows.h"

namespace systole::verilog {
namespace {

using netlist::reference;

/// More beats on their way would only delay a read that is urgent.
constexpr int most_beats_in_flight = 64;
constexpr int incrementing_burst = 1;

int size_of(const Chip& chip, const Channel& channel) {
  return std::countr_zero<unsigned>(channel.unit * bytes_of(chip.memories[channel.buffer.memory].variable.type));
}

/// Those with the smallest boxes come first: they hold the others up least, and mostly have the least time.
std::vector<const Channel*> by_urgency(const Chip& chip) {
  std::vector<const Channel*> channels;
  channels.reserve(chip.bus.channels.size());
  for (const Channel& channel : chip.bus.channels) channels.push_back(&channel);
  std::ranges::stable_sort(channels, {}, [&](const Channel* channel) {
    return mapping::bytes_of(chip.design, channel->buffer) / channel->buffer.banks;
  });
  return channels;
}

/// Whether a channel's request holds up less urgent reads, or writes. The two share a bandwidth that has a limit.
Net holds_up(const Chip& chip, const Channel& channel, bool stores) {
  return channel.buffer.is_store == stores || chip.design.bandwidth > 0 ? request_of(chip.bus, channel).valid : 0;
}

/// Loads the registers of an address channel, `ar` or `aw`, from the request that is taken.
void write_address(Scope& top, const Chip& chip, const std::string& kind,
                   const std::vector<std::pair<const Channel*, Net>>& grants) {
  const auto signal = [&](const char* name) { return bus_signal(chip.bus, kind + name); };
  const auto load = [&](const char* name, const auto& value_of) {
    std::vector<netlist::Alternative> values{{reference("rst", {}), 0}};
    for (const auto& [channel, is_granted] : grants) values.push_back({is_granted, value_of(*channel)});
    top.update(signal(name), values);
  };
  load("id", [](const Channel& channel) { return Net(channel.id); });
  load("addr", [&](const Channel& channel) { return request_of(chip.bus, channel).address; });
  load("len", [&](const Channel& channel) { return request_of(chip.bus, channel).length; });
  load("size", [&](const Channel& channel) { return Net(size_of(chip, channel)); });
  top.assign(signal("burst"), incrementing_burst);
  Net any = 0;
  for (const auto& [channel, is_granted] : grants) any = any | is_granted;
  top.update(signal("valid"), {{reference("rst", {}), 0}, {1, any | (signal("valid") & !signal("ready"))}});
}

void write_reading(Scope& top, const Chip& chip) {
  const auto signal = [&](const char* name) { return bus_signal(chip.bus, name); };
  top.comment("Reads: the most urgent channel that asks gets the next burst, and each takes the beats with its id.");
  const Net in_flight = top.reg("in_flight", format_of(Interval{0, most_beats_in_flight + longest_burst}));
  Net is_free = ((!signal("arvalid")) | signal("arready")) & (in_flight < most_beats_in_flight);
  Net asked = 0;
  Net accepts = 0;
  std::vector<std::pair<const Channel*, Net>> grants;
  for (const Channel* channel : by_urgency(chip)) {
    const Net has_turn = std::exchange(is_free, is_free & !holds_up(chip, *channel, false));
    if (channel->buffer.is_store) continue;
    const BusRequest request = request_of(chip.bus, *channel);
    top.assign(request.taken, has_turn & request.valid);
    grants.emplace_back(channel, request.taken);
    asked = mux(request.taken, request.length + 1, asked);
    accepts = accepts | ((signal("rid") == channel->id) & request.accepts);
  }
  write_address(top, chip, "ar", grants);
  top.assign(signal("rready"), signal("rvalid") & accepts);
  top.update(in_flight, {{reference("rst", {}), 0}, {1, in_flight + asked - signal("rready")}});
}

void write_writing(Scope& top, const Chip& chip) {
  const auto signal = [&](const char* name) { return bus_signal(chip.bus, name); };
  const Net reset = reference("rst", {});
  top.comment("Writes: a burst's address goes out with its first beat, and its channel keeps the bus until its last.");
  const Net in_burst = top.reg("in_burst");
  const Net has_room = (!signal("wvalid")) | signal("wready");
  Net may_begin = (!in_burst) & ((!signal("awvalid")) | signal("awready"));
  Net any = 0;
  std::vector<std::pair<const Channel*, Net>> grants;
  std::vector<netlist::Alternative> data, strobes, lasts{{reset, 0}}, bursts{{reset, 0}};
  for (const Channel* channel : by_urgency(chip)) {
    const Net has_turn = std::exchange(may_begin, may_begin & !holds_up(chip, *channel, true));
    if (!channel->buffer.is_store) continue;
    const BusRequest request = request_of(chip.bus, *channel);
    top.assign(request.taken, request.valid & has_room & ((!request.first) | has_turn));
    grants.emplace_back(channel, request.taken & request.first);
    data.push_back({request.taken, request.data});
    strobes.push_back({request.taken, request.strobes});
    lasts.push_back({request.taken, request.last});
    bursts.push_back({request.taken, !request.last});
    any = any | request.taken;
  }
  write_address(top, chip, "aw", grants);
  for (auto* values : {&data, &strobes})
    if (values->empty()) values->push_back({1, 0});
  top.update(signal("wdata"), data);
  top.update(signal("wstrb"), strobes);
  top.update(signal("wlast"), lasts);
  top.update(in_burst, bursts);
  top.update(signal("wvalid"), {{reset, 0}, {1, any | !has_room}});
  top.assign(signal("bready"), 1);
}

}  // namespace

std::vector<BusSignal> signals_of(const Bus& bus) {
  std::vector<BusSignal> signals;
  const auto add = [&](const std::string& name, int width, bool is_input) {
    signals.push_back({"m_axi_" + name, Format::of_width(width), is_input});
  };
  for (const std::string kind : {"aw", "w", "b", "ar", "r"}) {
    const bool is_answer = kind == "b" || kind == "r";
    if (kind != "w") add(kind + "id", bus.id_format().width, is_answer);
    if (kind.size() == 2)
      for (const auto& [name, width] : {std::pair("addr", bus.address_width), {"len", 8}, {"size", 3}, {"burst", 2}})
        add(kind + name, width, false);
    if (kind == "w" || kind == "r") add(kind + "data", 8 * bus.bytes, is_answer);
    if (kind == "w") add("wstrb", bus.bytes, false);
    if (is_answer) add(kind + "resp", 2, true);
    if (kind == "w" || kind == "r") add(kind + "last", 1, is_answer);
    add(kind + "valid", 1, is_answer);
    add(kind + "ready", 1, !is_answer);
  }
  return signals;
}

Net bus_signal(const Bus& bus, std::string_view name) {
  const std::vector<BusSignal> signals = signals_of(bus);
  const BusSignal& signal = *std::ranges::find(signals, "m_axi_" + std::string(name), &BusSignal::name);
  return reference(signal.name, signal.format);
}

BusRequest request_of(const Bus& bus, const Channel& channel) {
  const auto wire = [&](const char* ending, Format format = {}) { return reference(channel.name + ending, format); };
  BusRequest request{wire("_valid"), wire("_address", bus.address_format()),
                     wire("_length", Format::holding({0, longest_burst - 1})), wire("_taken")};
  if (!channel.buffer.is_store) request.accepts = wire("_accepts");
  if (channel.buffer.is_store)
    std::tie(request.first, request.last, request.data, request.strobes) = std::tuple(
        wire("_first"), wire("_last"), wire("_data", bus.data_format()), wire("_strobes", Format::of_width(bus.bytes)));
  return request;
}

void declare_bus(Module& top, const Chip& chip) {
  using Direction = netlist::Port::Kind;
  for (const Memory& memory : chip.memories)
    if (memory.is_external()) top.input(memory.stem + "_base", chip.bus.address_format());
  for (const auto& [name, format, is_input] : signals_of(chip.bus)) {
    const bool is_wire = name.ends_with("burst") || name.ends_with("ready");
    top.port(is_input ? Direction::Input : is_wire ? Direction::Output : Direction::OutputRegister, name, format);
  }
}

void write_bus(Scope& top, const Chip& chip, const Net& begins) {
  const Bus& bus = chip.bus;
  top.blank();
  top.comment("The base addresses are sampled at the start.");
  for (const Memory& memory : chip.memories)
    if (memory.is_external())
      top.update(top.reg(memory.stem + "_start", bus.address_format()),
                 {{begins, memory.net("_base", bus.address_format())}});
  for (const Channel& channel : bus.channels) {
    const BusRequest it = request_of(bus, channel);
    for (const Net& wire :
         {it.valid, it.address, it.length, it.taken, it.accepts, it.first, it.last, it.data, it.strobes})
      if (!wire.value()) top.wire(wire->text, wire.format());
  }
  top.blank();
  write_reading(top, chip);
  top.blank();
  write_writing(top, chip);
  const auto fails = [&](const std::string& kind) {
    return bus_signal(bus, kind + "valid") & bit(bus_signal(bus, kind + "resp"), 1);
  };
  top.assign(reference(std::string(alarms[Alarm::BusError].wire), {}), fails("r") | fails("b"));
}

}  // namespace systole::verilog
