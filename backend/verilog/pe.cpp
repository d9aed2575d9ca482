#include "backend/verilog/pe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ir/traverse.h"

namespace systole::verilog {
namespace {

/// By signal and case, the PEs in which that case is ever the first to hold.
using Reach = std::vector<std::vector<isl::set>>;

Reach reach_of(const Geometry& geometry) {
  Reach reach;
  for (const Signal& signal : geometry.array().signals) {
    isl::set left = geometry.states(Guard::always());
    reach.emplace_back();
    for (const Case& option : signal.cases) {
      const isl::set states = geometry.states(option.guard);
      reach.back().push_back(geometry.where(left.intersect(states)));
      left = left.subtract(states).coalesce();
    }
  }
  return reach;
}

std::vector<isl::set> split_by_equations(const Geometry& geometry, const Reach& reach) {
  std::vector<isl::set> kinds{geometry.pes()};
  for (size_t signal = 0; signal < reach.size(); ++signal) {
    std::map<std::string, isl::set> computing;
    for (size_t at = 0; at < reach[signal].size(); ++at) {
      const std::string& equation = geometry.array().signals[signal].cases[at].equation;
      if (equation.empty()) continue;
      isl::set& pes = computing.try_emplace(equation, reach[signal][at]).first->second;
      pes = pes.unite(reach[signal][at]);
    }
    for (const auto& [equation, pes] : computing) {
      std::vector<isl::set> finer;
      for (const isl::set& kind : kinds)
        for (const isl::set& part : {kind.intersect(pes), kind.subtract(pes)})
          if (!part.is_empty()) finer.push_back(part.coalesce());
      kinds = std::move(finer);
    }
  }
  return kinds;
}

/// The user's variables that some PEs compute.
std::vector<std::string> computed_by(const Array& array, const Reach& reach, const isl::set& pes) {
  std::vector<std::string> computed;
  for (size_t id = 0; id < reach.size(); ++id)
    for (size_t at = 0; at < reach[id].size(); ++at) {
      const Signal& signal = array.signals[id];
      if (!signal.cases[at].equation.empty() && !reach[id][at].is_disjoint(pes) &&
          std::ranges::count(computed, signal.variable) == 0)
        computed.push_back(signal.variable);
    }
  return computed;
}

Module& add_module(const Stage& stage, const Reach& reach, const isl::set& pes) {
  constexpr size_t most_in_name = 4;
  const std::vector<std::string> computed = computed_by(stage.array, reach, pes);
  const std::span named(computed.begin(), std::min(computed.size(), most_in_name));
  const Guard where = guard_of(pes, stage.geometry.pes());
  return stage.chip.parts.add(named.empty() ? "pe_relay" : fmt::format("pe_{}", fmt::join(named, "_")),
                              fmt::format("The PE {}{}.",
                                          computed.empty() ? "that only starts and passes on values"
                                                           : fmt::format("that computes {}", fmt::join(computed, ", ")),
                                          where.is_always() ? "" : ", where " + stage.geometry.text_of(where)));
}

class PeWriter {
 public:
  PeWriter(Stage& stage, const Reach& reach, const isl::set& pes)
      : stage_(stage),
        array_(stage.array),
        reach_(reach),
        module_(add_module(stage, reach, pes)),
        kind_{.module = module_.name, .pes = pes, .counting = isl::set::empty(pes.space())},
        names_(stage.names),
        clocking_{module_.input("run"), module_.input("advance")} {}

  PeKind write() && {
    std::vector<std::pair<std::string, std::pair<Format, Net>>> outputs;
    for (const Stage::Line& line : stage_.lines)
      if (!line.port.empty())
        outputs.push_back({line.port, {line.wires.format, later(signal(line.from), line.registers)}});
    for (const auto& [id, wires] : stage_.drained) outputs.push_back({wires.name, {wires.format, signal(id)}});
    // What a register keeps may show that another is needed.
    for (size_t at = 0; at < held_.size(); ++at) {  // NOLINT(modernize-loop-convert)
      const Link& link = *held_[at];
      const Net value = later(signal(link.from), stage_.stages.registers_of(link));
      module_.assign(signal(link.to), value);
    }
    for (const auto& [port, output] : outputs) module_.output(port, output.first, output.second);
    for (const auto& [id, cause] : alarms_) {
      if (cause.is(0)) continue;
      kind_.alarms.insert(id);
      const std::string port(alarms[id].wire);
      if (array_.pipeline)
        module_.update(module_.port(netlist::Port::Kind::OutputRegister, port),
                       {{!clocking_.run, 0}, {clocking_.advance, cause}});
      else
        module_.output(port, {}, cause);
    }
    return std::move(kind_);
  }

 private:
  /// What has gone wrong on the way to a value travels with it, and counts only if the value is used.
  struct Value {
    Net net;
    Net is_outside = 0;
    Net overflows = 0;
  };

  Net later(const Net& net, int64_t cycles) {
    if (cycles == 0) return net;
    std::map<int64_t, Net>& taps = taps_.try_emplace(net.node(), std::map<int64_t, Net>{{0, net}}).first->second;
    const auto& [known, tap] = *std::prev(taps.upper_bound(cycles));
    if (known == cycles) return tap;
    if (cycles - known <= 3 && cycles - known > 1)
      return taps[cycles] = delayed(later(net, cycles - 1), 1, clocking_.advance);
    const std::string stem = net->operands.empty() || net->kind == netlist::Node::Kind::Name ? net->text : "value";
    return taps[cycles] = stage_.chip.parts.delay(module_, names_, fmt::format("{}_after_{}", stem, cycles), tap,
                                                  cycles - known, clocking_);
  }

  Value later(const Value& value, int64_t cycles) {
    return {later(value.net, cycles), later(value.is_outside, cycles), later(value.overflows, cycles)};
  }

  /// At the stage at which it is ready. A wire is written when it is first read, so the module holds only what its
  /// outputs need.
  Net signal(SignalId id) {
    if (const auto found = signals_.find(id); found != signals_.end()) return found->second;
    const Signal& it = array_.signals[id];
    if (!it.is_register()) {
      const Net value = wire(id);
      return signals_[id] = value;
    }
    if (!stage_.is_internal(id)) {
      kind_.registers.insert(id);
      return signals_[id] = module_.input(stage_.signals[id], format_of(it));
    }
    held_.push_back(&*std::ranges::find(array_.links, id, &Link::to));
    return signals_[id] = module_.wire(stage_.signals[id], format_of(it));
  }

  /// Where no case holds the wire may have any value, so the last case needs no test unless it can fault.
  Net wire(SignalId id) {
    const Signal& it = array_.signals[id];
    const auto [start, ready] = stage_.stages.signals[id];
    const int64_t lag = start - (stage_.outline.leads.contains(id) ? stage_.outline.leads.at(id) : 0);
    std::vector<size_t> live;
    for (size_t at = 0; at < it.cases.size(); ++at)
      if (!reach_[id][at].is_disjoint(kind_.pes)) live.push_back(at);
    std::vector<netlist::Alternative> alternatives;
    std::string remark;
    Net is_open = 1;
    for (const size_t at : live) {
      const Case& option = it.cases[at];
      evaluating_.push_back(reach_[id][at].intersect(kind_.pes));
      const Value value = value_of(*option.value, start);
      evaluating_.pop_back();
      const bool needs_test = at != live.back() || !value.is_outside.is(0) || !value.overflows.is(0);
      const Net holds =
          needs_test ? condition({option.guard, lag, true}, fmt::format("{}_case{}", it.name, at + 1)) : 1;
      // If problems overlap, the time at which an alarm leaves the PE says whose it is.
      const int64_t wait = stage_.chip.overlap ? stage_.stages.depth() - start : 0;
      for (const auto& [alarm, cause] :
           {std::pair(Alarm::OutOfRange, value.is_outside), {Alarm::Overflow, value.overflows}})
        alarms_[alarm] = alarms_[alarm] | delayed(is_open & holds & cause, wait, clocking_.advance);
      alternatives.push_back({at == live.back() ? 1 : holds, value.net});
      is_open = is_open & !holds;
      if (!option.equation.empty() && equations_.insert(option.equation).second) remark += option.equation + "\n";
    }
    const Format format = format_of(it);
    const Net chosen = wrap(assume(first_of(alternatives, 0), format.range), format);
    Net result = named(delayed(chosen, ready - start, clocking_.advance), stage_.signals[id], remark);
    if (ready == start && alternatives.size() == 1 && extremes_.contains(alternatives[0].value.node())) {
      const Extreme& known = extremes_.at(alternatives[0].value.node());
      extremes_.insert({result.node(), {known.op, result, known.among}});
    }
    return result;
  }

  /// A constant if the guard is one in this kind of PE, else an input.
  Net condition(Condition condition, const std::string& fallback_name) {
    const Geometry& geometry = stage_.geometry;
    condition.is_exact = condition.is_exact && geometry.has_passes() && !condition.guard.is_always();
    const Guard guard = geometry.simplified(condition.guard, kind_.pes);
    if (guard.is_never() || (guard.is_always() && !condition.is_exact)) return guard.is_always() ? 1 : 0;
    if (!geometry.changes(guard) && !condition.is_exact) condition = {guard};
    const std::string text = guard.is_always() ? "running" : geometry.text_of(guard);
    const auto found = std::ranges::find_if(kind_.tests, [&](const PeKind::Test& test) {
      return test.text == text && test.condition.lag == condition.lag && test.condition.is_exact >= condition.is_exact;
    });
    if (found != kind_.tests.end()) return netlist::reference(found->port, {});
    kind_.tests.push_back({names_.fresh(netlist::name_for_test(text, fallback_name)), condition, text});
    return module_.input(
        kind_.tests.back().port, {},
        fmt::format("({}){}", text, condition.lag > 0 ? fmt::format(" in stage {}", condition.lag) : ""));
  }

  Value value_of(const Expr& node, int64_t stage) {
    switch (node.kind) {
      case Expr::Kind::Constant:
        return {constant_of(node.constant)};
      case Expr::Kind::IndexValue:
        return {wrap(index_value(node.affine[0], stage), Format::of(node.type))};
      case Expr::Kind::Test:
        return {condition({node.guard, stage}, "test")};
      case Expr::Kind::Read: {
        const SignalId id = signal_read_by(node);
        return {later(signal(id), stage - stage_.stages.signals[id].ready)};
      }
      case Expr::Kind::Lookup:
      case Expr::Kind::Apply:
        return later(result_of(node), stage - stage_.stages.of(node).ready);
      default:
        throw Bug("a PE's program has no reduction and no pick");
    }
  }

  Value result_of(const Expr& node) {
    if (results_.contains(&node) && !contains(node, Expr::Kind::IndexValue)) return results_.at(&node);
    const auto [start, ready] = stage_.stages.of(node);
    Nets operands;
    Value failures;
    for (const ExprPtr& operand : node.operands) {
      const Value value = value_of(*operand, start);
      Net is_taken = 1;
      if (is_lazy(node) && !operands.empty())
        is_taken = node.op != Op::Or && operands.size() == 1 ? operands[0] : !operands[0];
      failures.is_outside = failures.is_outside | (is_taken & value.is_outside);
      failures.overflows = failures.overflows | (is_taken & value.overflows);
      operands.push_back(value.net);
    }
    if (node.kind == Expr::Kind::Lookup) {
      const Value element = lookup(node.variable, operands);
      return results_[&node] =
                 later({element.net, failures.is_outside | element.is_outside, failures.overflows}, ready - start);
    }
    const bool is_extreme = array_.pipeline && (node.op == Op::Max || node.op == Op::Min) && is_integer(node.type);
    const Outcome outcome =
        is_extreme ? Outcome{delayed(extreme(node.op, operands), ready - start, clocking_.advance)}
                   : stage_.chip.parts.apply(module_, names_, node, operands, ready - start, clocking_.advance);
    failures = later(failures, ready - start);
    return results_[&node] = {outcome.value, failures.is_outside, failures.overflows | outcome.stops};
  }

  /// Where a loop leaves no register between maxima, their comparisons are made side by side, if they are few.
  Net extreme(Op op, const Nets& operands) {
    constexpr size_t most_comparisons = 4;
    std::vector<Extreme> sides;
    for (const Net& operand : operands) {
      const auto known = extremes_.find(operand.node());
      sides.push_back(known != extremes_.end() && known->second.op == op ? known->second
                                                                         : Extreme{op, operand, {operand}});
    }
    while (sides[0].among.size() * sides[1].among.size() > most_comparisons) {
      Extreme& larger = sides[sides[0].among.size() < sides[1].among.size() ? 1 : 0];
      larger.among = {larger.value};
    }
    const Extreme result = extreme_of(sides[0], sides[1]);
    extremes_.insert({result.value.node(), result});
    return result.value;
  }

  /// With an input for each open size that the values use.
  Nets sizes_for(const std::vector<Affine>& values) {
    std::set<ParamId> used;
    for (const Affine& value : values) add_params(value, used);
    const Nets& sizes = stage_.chip.sizes;
    for (const ParamId param : used)
      if (!sizes[param].value() && kind_.sizes.insert(param).second)
        module_.input(sizes[param]->text, sizes[param].format());
    return sizes;
  }

  Net index_value(const Affine& value, int64_t stage) {
    const size_t axes = stage_.geometry.axes();
    Coordinates coordinates{Nets(stage_.geometry.rank()), sizes_for({value})};
    for (size_t at = 0; at < coordinates.indices.size(); ++at) {
      if (!value.uses(at)) continue;
      const Format format = at < axes ? format_of(mapping::box_of(array_)[at]) : stage_.odometer->format_of(at - axes);
      if (kind_.coordinates.emplace(at, format).second)
        coordinates_[at] = module_.input(stage_.coordinates[at], format);
      coordinates.indices[at] = later(coordinates_.at(at), at < axes ? 0 : stage + 1);
    }
    if (stage_.geometry.uses_counters(value)) kind_.counting = kind_.counting.unite(evaluating_.back());
    return coordinates.number(value);
  }

  Value lookup(VariableId table, const Nets& subscripts) {
    const Memory& memory = stage_.chip.memories[table];
    const std::vector<Affine> element = identity_map(subscripts.size());
    const Guard inside = memory.variable.contains(element);
    std::vector<Affine> ends;
    for (std::vector<const Guard*> open{&inside}; !open.empty();) {
      const Guard* guard = open.back();
      open.pop_back();
      ends.push_back(guard->value);
      for (const Guard& operand : guard->operands) open.push_back(&operand);
    }
    const Coordinates coordinates{subscripts, sizes_for(ends)};
    const Net is_outside = !coordinates.condition(inside);
    const Net address = bits(coordinates.number(memory.banks.position(element)), 0, memory.address_format().width);
    if (memory.variable.values) return {entry_of(memory.stem + "_entry", *memory.variable.values, address), is_outside};
    if (!memory.variable.is_given()) {
      const auto& port = kind_.read_ports.emplace_back(
          PeKind::ReadPort{table, names_.fresh(memory.stem + "_at"), names_.fresh(memory.stem + "_found")});
      module_.output(port.address, memory.address_format(), address);
      return {module_.input(port.word, memory.format()), is_outside};
    }
    const NetArray copy{memory.stem + "_copy", memory.format()};
    if (kind_.copies.insert(table).second) {
      const Net moves = module_.input(memory.stem + "_moves");
      const Net place = module_.input(memory.stem + "_address", memory.address_format());
      module_.memory(copy.name, copy.format, std::max<int64_t>(memory.banks.groups(), 1));
      module_.update(copy[{place}], {{moves, module_.input(memory.stem + "_data", copy.format)}});
    }
    return {copy[{address}], is_outside};
  }

  Stage& stage_;
  const Array& array_;
  const Reach& reach_;
  Module& module_;
  PeKind kind_;
  Names names_;
  Clocking clocking_;
  std::map<SignalId, Net> signals_;
  std::map<IndexId, Net> coordinates_;
  std::map<const Expr*, Value> results_;
  std::map<const netlist::Node*, Extreme> extremes_;
  std::map<const netlist::Node*, std::map<int64_t, Net>> taps_;  ///< Each net, by the cycles that it has been delayed.
  std::vector<const Link*> held_;     ///< The links into the internal registers that are read.
  std::vector<isl::set> evaluating_;  ///< The PEs of each case at hand, innermost last.
  std::map<Alarm::Id, Net> alarms_;   ///< When each is raised.
  std::set<std::string> equations_;
};

}  // namespace

std::vector<PeKind> write_pes(Stage& stage) {
  const Reach reach = reach_of(stage.geometry);
  std::vector<PeKind> kinds;
  for (const isl::set& pes : split_by_equations(stage.geometry, reach))
    kinds.push_back(PeWriter(stage, reach, pes).write());
  return kinds;
}

}  // namespace systole::verilog
