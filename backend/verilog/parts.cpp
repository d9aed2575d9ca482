#include "backend/verilog/parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/netlist/stages.h"

namespace systole::verilog {
namespace {

using netlist::Connection;
using netlist::Instance;

constexpr int64_t longest_inline = 3;
constexpr int64_t longest_line = 32;

Outcome in_stages(const Expr& node, Nets operands, int64_t latency, const Net& advance) {
  // A wire keeps the logic from reaching past its operands.
  for (Net& operand : operands)
    if (latency > 1 && operand->kind != netlist::Node::Kind::Reference) operand = named(operand, "operand");
  const Outcome outcome = operator_logic(node, operands);
  const Nets results = netlist::pipelined({outcome.value, outcome.stops}, operands, static_cast<int>(latency), advance);
  return {results[0], results[1]};
}

std::string operand_name(size_t at) { return std::string(1, static_cast<char>('a' + at)); }

}  // namespace

Connection clock_port() { return {"clk", netlist::reference("clk", {})}; }

Parts::Parts(std::string top) : top_(std::move(top)) { names_.fresh(top_ + "_tb"); }

Module& Parts::add(std::string_view role, std::string description) {
  Module& module = modules_.emplace_back(names_.fresh(fmt::format("{}_{}", top_, role)), std::move(description));
  module.input("clk");
  return module;
}

std::string Parts::delay_module(int width, int64_t longest) {
  // All short lines share a module, and so do the long ones whose addresses are equally wide.
  const int address_width = longest > longest_line ? width_for(longest - 2) : 0;
  std::string& name = delays_[{width, address_width}];
  if (!name.empty()) return name;
  Module& module = add(fmt::format("delay{}", width), "A word, DELAY steps later.");
  const Format format = Format::of_width(width);
  const Net delay = module.parameter("DELAY", {0, std::max(longest_line, (int64_t{1} << address_width) + 1)});
  const Net run = module.input("run");
  const Net advance = module.input("advance");
  const Net in = module.input("in", format);
  const Net out = module.port(netlist::Port::Kind::Output, "out", format);

  Scope& line = address_width == 0 ? module : module.block("storage", delay <= longest_line);
  const NetArray taps = line.wires("taps", format, {{0, delay}}, {}, true);
  line.assign(taps[{0}], in);
  const auto [stage, at] = line.loop("stages", "at", {1, delay});
  const Net word = stage.reg("word", format);
  stage.update(word, {{advance, taps[{at - 1}]}});
  stage.assign(taps[{at}], word);
  line.assign(out, taps[{delay}]);
  if (address_width == 0) return name = module.name;

  Scope& ring = module.otherwise();
  const NetArray words = ring.memory("words", format, int64_t{1} << address_width);
  const Net place = ring.reg("place", Format::of_width(address_width));
  const Net oldest = ring.reg("oldest", format);
  ring.update(place, {{!run, 0}, {advance, mux(place == delay - 2, 0, place + 1)}});
  ring.update(oldest, {{advance, words[{place}]}});
  ring.update(words[{place}], {{advance, in}});
  ring.assign(out, oldest);
  return name = module.name;
}

Net Parts::delay(Scope& scope, Names& names, const std::string& name, const Net& value, const Net& cycles,
                 const Clocking& clocking) {
  if (value.value() || value->is_static) return value;
  if (cycles.value() && *cycles.value() <= longest_inline)
    return delayed(value, static_cast<int64_t>(*cycles.value()), clocking.advance);
  const Net out = scope.wire(names.fresh(name), value.format());
  scope.instantiate(
      {delay_module(value.width(), static_cast<int64_t>(cycles.range().greatest)),
       names.fresh(name + "_line"),
       {{"DELAY", cycles}},
       {clock_port(), {"run", clocking.run}, {"advance", clocking.advance}, {"in", value}, {"out", out}}});
  return out;
}

Outcome Parts::apply(Scope& scope, Names& names, const Expr& node, const Nets& operands, int64_t latency,
                     const Net& advance) {
  const bool has_constant =
      std::ranges::any_of(operands, [](const Net& operand) { return operand.value().has_value(); });
  if (!is_large(node, latency) ||
      (has_constant && is_integer(node.type) && is_integer(node.operands[0]->type) && latency < 2))
    return in_stages(node, operands, latency, advance);

  const std::string role = fmt::format("{}_{}", operation(node.op).name, name_of(node.type));
  std::string key =
      fmt::format("{} {} {} {}", role, name_of(node.operands[0]->type), latency, static_cast<int>(node.overflow));
  // A constant has no port, but a wire with only one value has.
  for (const Net& operand : operands)
    key += fmt::format(" {}..{} {}", operand.range().least, operand.range().greatest, operand.value().has_value());
  const auto [entry, is_new] = operators_.try_emplace(key);
  Operator& known = entry->second;
  if (is_new) {
    Module& module = add(role, fmt::format("The operator '{}' of {}, with a latency of {}.",
                                           operation(node.op).spelling, name_of(node.operands[0]->type), latency));
    const Net step = module.input("advance");
    Nets inputs = operands;
    for (size_t at = 0; at < inputs.size(); ++at)
      if (!inputs[at].value()) inputs[at] = module.input(operand_name(at), operands[at].format());
    known = {module.name, in_stages(node, inputs, latency, step)};
    module.output("result", known.outcome.value.format(), known.outcome.value);
    if (!known.outcome.stops.value()) module.output("stops", {}, known.outcome.stops);
  }

  const std::string name = names.fresh(operation(node.op).name);
  Outcome outcome{scope.wire(names.fresh(name + "_result"), known.outcome.value.format()), known.outcome.stops};
  Instance instance{known.module, name, {}, {clock_port(), {"advance", advance}}};
  for (size_t at = 0; at < operands.size(); ++at)
    if (!operands[at].value()) instance.ports.push_back({operand_name(at), operands[at]});
  instance.ports.push_back({"result", outcome.value});
  if (!outcome.stops.value())
    instance.ports.push_back({"stops", outcome.stops = scope.wire(names.fresh(name + "_stops"))});
  scope.instantiate(std::move(instance));
  return outcome;
}

std::string Parts::queue_module(int width) {
  const int address_width = width_for(queued_beats - 1);
  std::string& name = queues_[width];
  if (!name.empty()) return name;
  Module& module =
      add(fmt::format("queue{}", width),
          "Beats on their way out. It has room for those that the array still sends once 'room' has fallen.");
  const Format format = Format::of_width(width);
  const Net reset = module.input("rst");
  const Net push = module.input("push");
  const Net word = module.input("word", format);
  const Net ready = module.input("ready");
  const Net room = module.port(netlist::Port::Kind::OutputRegister, "room");
  const Net valid = module.port(netlist::Port::Kind::OutputRegister, "valid");
  const Net tail = module.reg("tail", Format::of_width(address_width));
  const Net head = module.reg("head", tail.format());
  const Net waiting = module.let("waiting", head != tail);
  const Net pops = module.let("pops", waiting & (!valid | ready));
  const auto queued = [&](const std::string& stem, const Net& value) {
    const NetArray words = module.memory(stem + "s", value.format(), queued_beats, "no_rw_check");
    module.update(words[{tail}], {{push, value}});
    return held(module, "oldest_" + stem, pops, words[{head}]);
  };
  // The highest bit may mark a problem's last beat, and a block RAM would give that to the control too late.
  Nets out{queued("mark", bit(word, width - 1))};
  if (width > 1) out.push_back(queued("word", bits(word, 0, width - 1)));
  module.output("out", format, concat(out));
  module.update(tail, {{reset, 0}, {push, tail + 1}});
  module.update(head, {{reset, 0}, {pops, head + 1}});
  module.update(valid, {{reset, 0}, {1, waiting | (valid & !ready)}});
  // Less than 3 words, and the stall_latency + 2 that may follow, fit.
  module.update(room, {{reset, 1}, {1, bits(tail - head, 0, address_width) < 3}});
  module.output("is_empty", {}, !waiting & !valid);
  return name = module.name;
}

void Parts::queue(Scope& scope, const std::string& name, const Net& reset, const Queue& it) {
  scope.instantiate({queue_module(it.word.width()),
                     name,
                     {},
                     {clock_port(),
                      {"rst", reset},
                      {"push", it.push},
                      {"word", it.word},
                      {"ready", it.ready},
                      {"room", it.room},
                      {"out", it.out},
                      {"valid", it.valid},
                      {"is_empty", it.is_empty}}});
}

}  // namespace systole::verilog
