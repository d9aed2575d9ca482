// One array inside the top module: the names in its block, and loops over its PEs.
#pragma once

#include "backend/verilog/chip.h"

namespace systole::verilog {

struct Stage {
  /// The registers that a signal passes on its way to a link's receiver. Links that differ only in direction share one.
  struct Line {
    SignalId from;
    int64_t delay;
    std::string port;   ///< Of the PE.
    std::string wires;  ///< An array with that port of every PE; empty if the value never leaves its PE.
  };

  /// The array of wires between a feed or drain and its PEs.
  struct Edge {
    const Port& port;
    isl::set pes;
    std::string wires;
    std::string due;  ///< An array that says when a word crosses; empty if the hardware needn't know.
  };

  Stage(Chip& chip, size_t number);

  Chip& chip;
  StageOutline& outline;
  const Geometry& geometry;
  const Array& array;
  Names names;
  std::vector<std::string> signals;
  Odometer odometer;
  Coordinates coordinates;
  Vector offsets;  ///< From a position to its subscripts.
  std::vector<Line> lines;
  std::vector<Edge> feeds;
  std::vector<Edge> drains;
  std::map<SignalId, std::string> drained;  ///< The PE's port for each signal that is drained.

  const Line& line_of(const Link& link) const;
  /// Whether the register's only source is its own PE, so that it needs no port.
  bool is_internal(SignalId signal) const;

  /// A position's subscripts in the arrays of wires. They are never negative, which Yosys doesn't allow.
  std::vector<Affine> wire_subscripts(std::vector<Affine> position) const;
  /// `[i][j]`, or the subscripts of the PE that sends along a direction.
  std::string here(const Vector& direction = {}) const;
  /// The test for a set of PEs, among those of the context.
  Term among(const isl::set& pes, const isl::set& context) const;
  /// The subscripts of the axes' box, grown to hold the senders along these directions.
  std::vector<Interval> ranges(const std::vector<Vector>& directions = {}) const;

  /// Generate loops whose body is made for each PE of a set that isn't empty.
  void for_each_pe(Code& code, const isl::set& pes, std::string_view label, const std::function<void()>& body) const;
};

/// ` [1:4][0:4]`
std::string dimensions(const std::vector<Interval>& ranges);

}  // namespace systole::verilog
