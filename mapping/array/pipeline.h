// The stages of a pipelined PE: in which cycle, counted from its point's, each operator takes its operands.
//
// An operator with a latency of 3 gives its result three cycles later, from a register. Those registers are the ones
// of the links, moved into the logic. So a loop of links needs at least as many as its operators' latencies add up to.
// Where some are to spare, an operator with no latency of its own gets a stage too.
#pragma once

#include <unordered_map>

#include "mapping/array/array.h"

namespace systole::mapping {

/// The cycles that a node must take, by the table or by what is given in its place.
int latency_of(const Expr& node, const Latencies& given);

/// Inequalities `time[to] >= time[from] + lag`, and the least times from 0 up that satisfy them.
class TimeConstraints {
 public:
  size_t add_time(std::optional<int64_t> deadline = std::nullopt);
  /// Adds the inequality, unless it can't hold with those before it and the deadlines.
  bool require(size_t from, size_t to, int64_t lag);
  /// After `require` has failed for a loop: the inequalities on it, numbered in the order of the calls.
  const std::vector<size_t>& loop() const { return loop_; }

  int64_t earliest(size_t time) const { return earliest_[time]; }
  /// The greatest times at which those that have a deadline, and those that lead to none, are no later than they must
  /// be.
  Vector latest() const;

 private:
  struct Edge {
    size_t from;
    size_t to;
    int64_t lag;
    size_t number;
  };

  Vector earliest_;
  std::vector<std::optional<int64_t>> deadlines_;
  std::vector<std::vector<Edge>> edges_;  ///< By `from`.
  size_t calls_ = 0;
  std::vector<size_t> loop_;
};

struct PipelineStages {
  struct Slot {
    int64_t start = 0;
    int64_t ready = 0;
  };

  /// Of each Apply and Lookup. One that isn't here starts and ends at 0.
  std::unordered_map<const Expr*, Slot> nodes;
  /// A wire chooses among its cases at `start`.
  std::vector<Slot> signals;

  Slot of(const Expr& node) const { return nodes.contains(&node) ? nodes.at(&node) : Slot(); }
  /// The registers that stay in the link.
  int64_t registers_of(const Link& link) const {
    return link.delay + signals[link.to].start - signals[link.from].ready;
  }
  int64_t depth() const;
};

/// The stages that it takes, counted from 1: `4`, or `1–3`.
std::string to_string(const PipelineStages::Slot& slot);

/// For an array whose drains have been delayed, so that they are at stage 0 as its feeds are. Each operator is as late
/// as it can be, which keeps the registers few. An array that isn't pipelined has only stage 0.
PipelineStages stages_of(const Array& array);

/// An operator, or a wire's choice among its cases, that takes at least one stage.
struct PipelineUnit {
  PipelineStages::Slot slot;
  std::string_view name;  ///< `mul`, `lookup`, `select`
  SignalId wire;          ///< For which it works.
};
/// Of the same array, in the order in which they start.
std::vector<PipelineUnit> units_of(const Array& array);

/// For an array whose drains haven't been delayed: the cycles by which they must be. Nothing if some loop has too few
/// registers.
std::optional<int64_t> depth_needed(const Array& array, const Latencies& latencies);

/// A loop of links that has no register to spare, in an array whose PEs can't start a point in every cycle.
struct LimitingLoop {
  std::vector<SignalId> wires;
  std::vector<const Expr*> operators;  ///< Those that take time.
};
std::optional<LimitingLoop> limiting_loop(const Array& array);

/// The signal whose values the drain stores, before any delay.
SignalId source_of_drain(const Array& array, const Port& drain);

/// Puts a link with that delay before each drain.
void delay_drains(Array& array, int64_t cycles);

}  // namespace systole::mapping
