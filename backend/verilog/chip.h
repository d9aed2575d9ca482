// What all the printers of one design share.
#pragma once

#include "backend/verilog/parts.h"
#include "backend/verilog/storage.h"

namespace systole::verilog {

/// A variable of Design::memory.
struct Memory : Storage {
  const Variable& variable;
  std::string stem;  ///< Of all its identifiers: `A` in `A_data`, `A_valid`, `A_bank` and the like.

  bool is_input() const { return variable.role == Variable::Role::Input; }
  bool is_output() const { return variable.role == Variable::Role::Output; }
  bool is_direct() const { return kind == Kind::Direct; }
  int width() const { return width_of(variable.type); }
  int address_width() const { return width_for(banks.groups() - 1); }
  /// `A_data[8*lane +: 8]`
  std::string lane_of(std::string_view ending) const;
};

/// A wire that is 1 while an array works, for the bench to watch; with ranges, an array of such wires.
struct Probe {
  std::string name;
  std::vector<Interval> ranges;
};

/// What the top module and the bench know of a stage.
struct StageOutline {
  std::string block;     ///< The generate block that holds it.
  std::string state;     ///< The sequencer's state while it runs.
  std::string finished;  ///< A wire that holds in its last cycle.
  std::string fault;     ///< A wire that holds when it reads outside a table.
  std::vector<Probe> probes;
};

struct Chip {
  Chip(const Design& design, const std::string& name);

  const Design& design;
  std::string name;
  Names names;  ///< Of the top module's scope.
  Parts parts;
  std::vector<Geometry> geometries;
  std::vector<Memory> memories;  ///< By VariableId.
  std::vector<StageOutline> stages;

  /// The inputs, and then the outputs.
  std::vector<const Memory*> streams() const;
  bool has_lookups() const;
  /// What an element that no drain stores holds: a preset, or zero.
  Term filler(VariableId memory, const Coordinates& coordinates, const std::vector<Affine>& element) const;
};

}  // namespace systole::verilog
