#include "mapping/array/pipeline.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "runtime/error.h"

namespace systole::mapping {
namespace {

bool is_power_of_two(const Expr& node) {
  if (node.kind == Expr::Kind::Apply && node.op == Op::Convert) return is_power_of_two(*node.operands[0]);
  return node.kind == Expr::Kind::Constant && is_integer(node.type) && node.constant.integer > 0 &&
         std::has_single_bit<uint64_t>(node.constant.integer);
}

int float_latency(Op op, int bits) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
      return bits <= 16 ? 3 : bits <= 32 ? 4 : 6;
    case Op::Div:
    case Op::Mod:
    case Op::Sqrt:
      return bits / 2;
    case Op::Convert:
    case Op::Floor:
    case Op::Round:
      return 2;
    default:
      return 0;
  }
}

int exact_latency(Op op, Type type) {
  const bool is_galois = type == Type::Gf256;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Neg:
      return is_galois ? 0 : 1;
    case Op::Mul:
      return is_galois ? 1 : 3;
    case Op::Div:
    case Op::Mod:
    case Op::PowWhole:
      return is_galois ? 2 : std::max(type.bits / 2, 1);
    default:
      return 0;
  }
}

/// Which nodes get the registers that are to spare, from the first.
enum class Claim { Arithmetic, Choice, None };

class StageScheduler {
 public:
  StageScheduler(const Array& array, const Latencies& latencies, std::optional<int64_t> deadline)
      : array_(array), latencies_(latencies) {
    for (size_t id = 0; id < array.signals.size(); ++id) {
      const bool is_drained = std::ranges::count(array.drains, SignalId(id), &Port::signal) > 0;
      const size_t start = times_.add_time();
      signals_.push_back(
          {start, times_.add_time(is_drained ? deadline.value_or(no_deadline) : std::optional<int64_t>())});
    }
    for (size_t id = 0; id < array.signals.size(); ++id) {
      const std::vector<Case>& cases = array.signals[id].cases;
      wires_[requirements_] = id;
      require(signals_[id].start, signals_[id].ready, 0);
      for (const Case& option : cases) add_operand(*option.value, signals_[id].start);
      if (cases.size() > 1 && changes(cases[0].guard)) signals_[id].claim = Claim::Choice;
    }
    for (const Link& link : array.links) require(signals_[link.from].ready, signals_[link.to].start, -link.delay);
    for (const Claim claim : {Claim::Arithmetic, Claim::Choice})
      for (std::vector<Unit>* units : {&nodes_, &signals_})
        for (Unit& unit : *units)
          if (is_feasible_ && unit.claim == claim && times_.require(unit.start, unit.ready, 1)) unit.latency = 1;
  }

  bool is_feasible() const { return is_feasible_; }

  /// If it isn't feasible.
  LimitingLoop loop() const {
    LimitingLoop loop;
    for (const size_t number : times_.loop() | std::views::reverse) {
      if (wires_.contains(number) && !array_.signals[wires_.at(number)].is_register())
        loop.wires.push_back(wires_.at(number));
      if (operators_.contains(number)) loop.operators.push_back(operators_.at(number));
    }
    return loop;
  }

  int64_t depth() const {
    int64_t depth = 0;
    for (const Port& drain : array_.drains) depth = std::max(depth, times_.earliest(signals_[drain.signal].ready));
    return depth;
  }

  PipelineStages stages() const {
    const Vector latest = times_.latest();
    const auto slot = [&](const Unit& unit) {
      return PipelineStages::Slot{latest[unit.start], latest[unit.start] + unit.latency};
    };
    PipelineStages stages;
    for (const auto& [node, at] : positions_) stages.nodes[node] = slot(nodes_[at]);
    for (const Unit& unit : signals_) stages.signals.push_back(slot(unit));
    return stages;
  }

 private:
  static constexpr int64_t no_deadline = std::numeric_limits<int64_t>::max();

  struct Unit {
    size_t start;
    size_t ready;
    int latency = 0;
    Claim claim = Claim::None;
  };

  void require(size_t from, size_t to, int64_t lag) {
    ++requirements_;
    is_feasible_ = is_feasible_ && times_.require(from, to, lag);
  }

  bool changes(const Guard& guard) const {
    for (size_t at = 0; at < array_.counters.size(); ++at)
      if (guard.uses(array_.axes.size() + at)) return true;
    return false;
  }

  Claim claim_of(const Expr& node) const {
    if (node.kind == Expr::Kind::Lookup) return Claim::Arithmetic;
    if (latencies_.contains(node.op)) return Claim::None;
    const Expr& first = *node.operands[0];
    if (node.op == Op::Select)
      return first.kind != Expr::Kind::Test || changes(first.guard) ? Claim::Choice : Claim::None;
    const bool shifts = node.op == Op::ShiftLeft || node.op == Op::ShiftRight;
    const bool compares = is_comparison(node.op) || node.op == Op::Min || node.op == Op::Max || node.op == Op::Saturate;
    return compares || node.op == Op::Popcount || (node.op == Op::Abs && is_exact(node.type)) ||
                   (shifts && node.operands[1]->kind != Expr::Kind::Constant)
               ? Claim::Arithmetic
               : Claim::None;
  }

  void add_operand(const Expr& node, size_t reader) {
    if (node.kind == Expr::Kind::Read) return require(signals_[signal_read_by(node)].ready, reader, 0);
    if (node.operands.empty()) return;
    if (!positions_.contains(&node)) {
      Unit unit{times_.add_time(), times_.add_time(), latency_of(node, latencies_)};
      if (unit.latency == 0) unit.claim = claim_of(node);
      for (const ExprPtr& operand : node.operands) add_operand(*operand, unit.start);
      if (unit.latency > 0) operators_[requirements_] = &node;
      require(unit.start, unit.ready, unit.latency);
      positions_[&node] = nodes_.size();
      nodes_.push_back(unit);
    }
    require(nodes_[positions_.at(&node)].ready, reader, 0);
  }

  const Array& array_;
  const Latencies& latencies_;
  TimeConstraints times_;
  std::vector<Unit> signals_;
  std::vector<Unit> nodes_;
  std::unordered_map<const Expr*, size_t> positions_;
  size_t requirements_ = 0;
  std::map<size_t, SignalId> wires_;  ///< By the number of the requirement that leads through each.
  std::map<size_t, const Expr*> operators_;
  bool is_feasible_ = true;
};

}  // namespace

int latency_of(const Expr& node, const Latencies& given) {
  if (node.kind != Expr::Kind::Apply) return 0;
  const Type operand = node.operands.back()->type;
  const bool is_inexact = !is_exact(node.type) || !is_exact(operand);
  const bool scales = node.op == Op::Mul || node.op == Op::Div || node.op == Op::Mod;
  const bool is_wiring = (node.op == Op::Convert && !is_inexact) || (scales && is_power_of_two(*node.operands[1])) ||
                         (node.op == Op::Mul && is_power_of_two(*node.operands[0]));
  if (is_wiring) return 0;
  if (const auto found = given.find(node.op); found != given.end()) return found->second;
  if (node.op == Op::Sub && given.contains(Op::Add)) return given.at(Op::Add);
  if (!is_inexact) return exact_latency(node.op, node.type);
  if (!is_complex(node.type)) return float_latency(node.op, node.type.bits);
  return (scales ? 2 : 1) * float_latency(node.op, part_of(node.type).bits);
}

size_t TimeConstraints::add_time(std::optional<int64_t> deadline) {
  earliest_.push_back(0);
  deadlines_.push_back(deadline);
  edges_.emplace_back();
  return earliest_.size() - 1;
}

bool TimeConstraints::require(size_t from, size_t to, int64_t lag) {
  const Edge added{from, to, lag, calls_++};
  std::map<size_t, std::pair<int64_t, Edge>> raised;  // Each time as it was, and the inequality that raised it last.
  bool holds = true;
  loop_.clear();
  for (std::deque<Edge> open{added}; holds && !open.empty(); open.pop_front()) {
    const Edge edge = open.front();
    const int64_t time = earliest_[edge.from] + edge.lag;
    if (time <= earliest_[edge.to]) continue;
    holds = edge.to != from && time <= deadlines_[edge.to].value_or(time);
    if (edge.to == from)
      for (Edge back = edge; loop_.push_back(back.number), back.number != added.number;)
        back = raised.at(back.from).second;
    raised.try_emplace(edge.to, earliest_[edge.to], edge).first->second.second = edge;
    earliest_[edge.to] = time;
    open.insert(open.end(), edges_[edge.to].begin(), edges_[edge.to].end());
  }
  if (holds) edges_[from].push_back(added);
  if (!holds)
    for (const auto& [time, before] : raised) earliest_[time] = before.first;
  return holds;
}

Vector TimeConstraints::latest() const {
  constexpr int64_t open = std::numeric_limits<int64_t>::max();
  Vector times(earliest_.size(), open);
  const auto settle = [&] {
    for (bool changed = true; std::exchange(changed, false);)
      for (auto edges = edges_.rbegin(); edges != edges_.rend(); ++edges)
        for (const Edge& edge : *edges)
          if (times[edge.to] != open && times[edge.to] - edge.lag < times[edge.from]) {
            times[edge.from] = times[edge.to] - edge.lag;
            changed = true;
          }
  };
  for (size_t at = 0; at < times.size(); ++at)
    if (deadlines_[at]) times[at] = earliest_[at];
  settle();
  // A long link would let a time move far beyond the last that is needed.
  const int64_t last = earliest_.empty() ? 0 : std::ranges::max(earliest_);
  for (size_t at = 0; at < times.size(); ++at)
    times[at] = times[at] == open ? earliest_[at] : std::min(times[at], last);
  settle();
  return times;
}

int64_t PipelineStages::depth() const {
  int64_t depth = 0;
  for (const Slot& slot : signals) depth = std::max(depth, slot.ready);
  return depth;
}

std::string to_string(const PipelineStages::Slot& slot) {
  return (slot.ready > slot.start + 1 ? std::to_string(slot.start + 1) + "–" : "") + std::to_string(slot.ready);
}

PipelineStages stages_of(const Array& array) {
  if (!array.pipeline) return {.signals = std::vector<PipelineStages::Slot>(array.signals.size())};
  const StageScheduler scheduler(array, *array.pipeline, 0);
  ensure(scheduler.is_feasible(), "a pipelined array has the registers that its operators need");
  return scheduler.stages();
}

std::vector<PipelineUnit> units_of(const Array& array) {
  const PipelineStages stages = stages_of(array);
  std::vector<PipelineUnit> units;
  std::set<const Expr*> seen;
  for (SignalId id = 0; id < std::ssize(array.signals); ++id) {
    const auto add = [&](const PipelineStages::Slot& slot, std::string_view name) {
      if (slot.ready > slot.start) units.push_back({slot, name, id});
    };
    const auto visit = [&](const auto& self, const Expr& node) -> void {
      if (!seen.insert(&node).second) return;
      for (const ExprPtr& operand : node.operands) self(self, *operand);
      add(stages.of(node), node.kind == Expr::Kind::Lookup ? "lookup" : operation(node.op).name);
    };
    for (const Case& option : array.signals[id].cases) visit(visit, *option.value);
    add(stages.signals[id], "select");
  }
  std::ranges::stable_sort(units, {}, [](const PipelineUnit& unit) { return unit.slot.start; });
  return units;
}

std::optional<int64_t> depth_needed(const Array& array, const Latencies& latencies) {
  const StageScheduler scheduler(array, latencies, std::nullopt);
  return scheduler.is_feasible() ? std::optional(scheduler.depth()) : std::nullopt;
}

std::optional<LimitingLoop> limiting_loop(const Array& array) {
  const auto phase = std::ranges::find(array.counters, Counter::Role::Phase, &Counter::role);
  if (!array.pipeline || phase == array.counters.end()) return std::nullopt;
  Array quicker = array;
  for (Link& link : quicker.links) link.delay -= link.delay / phase->extent;
  const StageScheduler scheduler(quicker, *array.pipeline, std::nullopt);
  return scheduler.is_feasible() ? std::nullopt : std::optional(scheduler.loop());
}

SignalId source_of_drain(const Array& array, const Port& drain) {
  for (const Link& link : array.links)
    if (link.to == drain.signal && link.shifts && is_zero(link.direction) && link.when.is_always()) return link.from;
  return drain.signal;
}

void delay_drains(Array& array, int64_t cycles) {
  if (cycles == 0) return;
  std::map<SignalId, SignalId> delayed;
  for (Port& drain : array.drains) {
    const auto [entry, is_new] = delayed.try_emplace(drain.signal, array.signals.size());
    if (is_new) {
      Signal late = array.signals[drain.signal];
      late.cases.clear();
      late.element.clear();
      do late.name += "_late";
      while (std::ranges::count(array.signals, late.name, &Signal::name) +
                 std::ranges::count(array.axes, late.name, &Axis::name) +
                 std::ranges::count(array.counters, late.name, &Counter::name) >
             0);
      array.signals.push_back(std::move(late));
      array.links.push_back({.from = drain.signal,
                             .to = entry->second,
                             .direction = Vector(array.axes.size()),
                             .delay = cycles,
                             .dependence = Vector(array.mapping.indices.size()),
                             .shifts = true});
    }
    drain.signal = entry->second;
    drain.lead -= cycles;
  }
}

}  // namespace systole::mapping
