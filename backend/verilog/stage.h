// One array inside the top module: the names in its block, and loops over its PEs.
#pragma once

#include "backend/verilog/odometer.h"
#include "mapping/array/pipeline.h"

namespace systole::verilog {

struct Stage {
  /// The registers that a signal passes on its way to a link's receiver. Links that differ only in direction share one.
  struct Line {
    SignalId from;
    int64_t registers;
    std::string port;  ///< Of the PE; empty if the value never leaves its PE.
    NetArray wires;    ///< With that port of every PE.
  };

  /// The wires between a feed or drain and its PEs.
  struct Edge {
    const Port& port;
    isl::set pes;
    NetArray wires;
    std::optional<Net> word;      ///< Of a feed that offers one word to all its PEs, in place of `wires`.
    std::optional<NetArray> due;  ///< Says when a word crosses, if the hardware must know.
  };

  /// The words of a table on their way to the PEs that look it up.
  struct Copying {
    Net moves;
    Net address;
    Net word;
  };

  /// A generate block for each of some PEs.
  struct AtPe {
    Scope& scope;
    Coordinates coordinates;  ///< The position.
  };

  Stage(Chip& chip, size_t number);

  Chip& chip;
  size_t number;
  StageOutline& outline;
  const Geometry& geometry;
  const Array& array;
  mapping::PipelineStages stages;
  Names names;
  std::vector<std::string> signals;
  std::vector<std::string> coordinates;
  Vector offsets;  ///< From a position to its subscripts.
  std::vector<Line> lines;
  std::vector<Edge> feeds;
  std::vector<Edge> drains;
  std::map<SignalId, NetArray> drained;  ///< Each is named as the PE's port.
  std::map<VariableId, Copying> copying;

  /// The hardware starts at least a cycle before the array, to read the first words from its memories.
  int64_t first_cycle = -1;
  /// The cycles at which the PEs' and the ports' odometers show their first readings.
  Interval starts;
  int64_t tail = 0;  ///< The cycles after the last point in which an alarm may still come out of a pipeline.
  std::map<Alarm::Id, Net> aligned_alarms;  ///< If problems overlap: those of all PEs, at the times of Overlap::alarms.
  std::optional<Odometer> odometer;
  Pace pace;  ///< Of the array and its edge.

  const Line& line_of(const Link& link) const;
  /// Whether the register's only source is its own PE, so that it needs no port.
  bool is_internal(SignalId signal) const;
  const Memory& memory_of(const Edge& edge) const { return chip.memories[edge.port.memory]; }

  /// A position's subscripts in the arrays of wires. They are never negative, which Yosys doesn't allow.
  Nets subscripts(const Coordinates& coordinates, std::vector<Affine> position) const;
  /// The subscripts of a PE, or of the one that sends to it along a direction.
  Nets here(const AtPe& pe, const Vector& direction = {}) const {
    return subscripts(pe.coordinates, geometry.position(direction));
  }
  /// The subscripts of the axes' box, grown to hold the senders along these directions.
  std::vector<Interval> ranges(const std::vector<Vector>& directions = {}) const;
  /// Declares an array of wires over those.
  NetArray declare(Scope& scope, const NetArray& wires, const std::vector<Vector>& directions = {},
                   std::string remark = {}, bool is_chained = false) const;

  /// The set isn't empty.
  AtPe for_each_pe(Scope& scope, const isl::set& pes, const std::string& label) const;
  /// An odometer that shows in each cycle what that of a PE, or of one that starts at that cycle, shows a cycle later.
  Odometer::Shown count_ahead(Scope& scope, const Coordinates& position, const Affine& start, const Pace& pace,
                              const Net& exists = 1);
};

}  // namespace systole::verilog
