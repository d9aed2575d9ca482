// The modules below the top one, and the small ones among them that every design may need.
#pragma once

#include <map>

#include "backend/verilog/counters.h"
#include "backend/verilog/operators.h"

namespace systole::verilog {

/// The cycles that a step takes to reach the PEs of a pipelined array, through a tree of registers.
constexpr int stall_latency = 2;
/// That a queue of an output holds.
constexpr int queued_beats = 8;

/// The clock, which the printer supplies wherever there is a register.
netlist::Connection clock_port();

/// Every module's name starts with the top one's, so that several designs can share a project.
class Parts {
 public:
  explicit Parts(std::string top);

  /// A module with a clock, for the caller to fill.
  Module& add(std::string_view role, std::string description);
  const std::deque<Module>& modules() const { return modules_; }

  /// The value after a static number of cycles that advance. A long line is a ring in a memory.
  Net delay(Scope& scope, Names& names, const std::string& name, const Net& value, const Net& cycles,
            const Clocking& clocking);

  /// The outcome of an Apply, that many cycles after its operands.
  Outcome apply(Scope& scope, Names& names, const Expr& node, const Nets& operands, int64_t latency,
                const Net& advance);

  /// Words that wait for a receiver. After `room` falls, the array may send as many more as a stall takes to reach it.
  struct Queue {
    Net push, word, ready;           ///< These go in,
    Net room, is_empty, out, valid;  ///< and these are wires that it drives.
  };
  void queue(Scope& scope, const std::string& name, const Net& reset, const Queue& queue);

 private:
  struct Operator {
    std::string module;
    Outcome outcome;  ///< For the formats.
  };

  std::string delay_module(int width, int64_t longest);
  std::string queue_module(int width);

  std::string top_;
  Names names_;
  std::deque<Module> modules_;
  std::map<std::pair<int, int64_t>, std::string> delays_;
  std::map<int, std::string> queues_;
  std::map<std::string, Operator> operators_;
};

}  // namespace systole::verilog
