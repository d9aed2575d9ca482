// What all the writers of one design share.
#pragma once

#include "backend/verilog/axi/channel.h"
#include "backend/verilog/endless.h"
#include "backend/verilog/overlap.h"
#include "backend/verilog/parts.h"

namespace systole::verilog {

/// As narrow as its values allow.
Format format_of(const Signal& signal);
/// The element of a constant table at a row-major position.
Net entry_of(const std::string& name, const Tensor& table, const Net& position);

/// A variable of Design::memory.
struct Memory : Storage {
  const Variable& variable;
  std::string stem;       ///< Of all its identifiers: `A` in `A_data`, `A_valid`, `A_bank` and the like.
  bool has_last = false;  ///< Its stream says which beat is the last.

  bool is_input() const { return variable.role == Variable::Role::Input; }
  bool is_output() const { return variable.role == Variable::Role::Output; }
  bool is_direct() const { return kind == Kind::Direct; }
  bool is_external() const { return kind == Kind::External; }
  int width() const { return variable.type.bits; }
  Format format() const { return Format::of(variable.type); }
  Format beat_format() const { return Format::of_width(static_cast<int>(stream.lanes) * width()); }
  Format address_format() const { return Format::of_width(width_for(banks.groups() - 1)); }

  /// One of its identifiers in the top module.
  Net net(std::string_view ending, Format format = {}) const;
  /// `A_data[8*lane +: 8]`
  Net lane_of(std::string_view ending, const Net& lane) const;
  /// `A_bank[lane].words[address]`
  Net word(const Net& lane, const Net& address) const;
};

/// A wire that is 1 while an array works, for the bench to watch; with ranges, an array of such wires.
struct Probe {
  std::string name;
  std::vector<Interval> ranges;
};

/// An output of the top module that is high, until the next start, once something has gone wrong.
struct Alarm {
  enum Id { OutOfRange, Overflow, BadSize, BusError };

  std::string_view port;
  std::string_view wire;   ///< Of each PE and stage.
  std::string_view cause;  ///< For the module's first comment and the bench's message.
};

constexpr std::array<Alarm, 4> alarms{{{"out_of_range", "fault", "a subscript was outside its table"},
                                       {"overflow", "misfit", "a value overflowed or was divided by zero"},
                                       {"bad_size", "bad_length", "a size was out of range"},
                                       {"bus_error", "refusal", "the memory refused a transfer"}}};

/// What the top module and the bench know of a stage.
struct StageOutline {
  std::string block;                        ///< The generate block that holds it.
  std::string state;                        ///< The sequencer's state while it runs.
  std::string finished;                     ///< A wire that holds in its last cycle.
  std::map<Alarm::Id, std::string> alarms;  ///< For those that it can raise, a wire that holds when it does.
  std::map<SignalId, int64_t> leads;        ///< From hoist_results.

  // Known once the stage has been written.
  std::vector<Probe> probes;
  Interval cycles;  ///< Of the array, from the first to the last that the hardware runs; at the greatest sizes.
};

struct Chip {
  Chip(Design design, const std::string& name);
  Chip(const Chip&) = delete;
  Chip& operator=(const Chip&) = delete;

  Design design;  ///< With its results hoisted.
  std::string name;
  Names names;  ///< Of the top module's scope.
  Parts parts;
  std::vector<Geometry> geometries;
  std::vector<Memory> memories;  ///< By VariableId.
  std::vector<StageOutline> stages;
  std::vector<Alarm::Id> alarms;  ///< Those that can't be ruled out.

  std::vector<std::string> size_ports;  ///< By ParamId; empty for a size that is fixed or endless.
  Nets sizes;                           ///< By ParamId: a constant, or the register that holds an open one.
  std::optional<Endless> endless;
  std::optional<Overlap> overlap;
  Bus bus;

  bool is_pipelined() const { return !design.arrays.empty() && design.arrays[0].pipeline; }
  /// Whether every problem takes the same cycles when nothing stalls.
  bool has_fixed_time() const { return design.open_sizes.empty() && !design.bounds_memory; }
  /// If problems overlap and have a fixed size: the cycles from one to the next.
  std::optional<int64_t> fixed_period() const;
  /// The inputs, and then the outputs.
  std::vector<const Memory*> operands() const;
  /// Those of them that are streams.
  std::vector<const Memory*> streams() const;
  /// What an element that no drain stores holds: a preset, or zero.
  Net filler(VariableId memory, const Coordinates& coordinates, const std::vector<Affine>& element) const;
};

}  // namespace systole::verilog
