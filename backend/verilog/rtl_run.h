// Runs a design's Verilog in a simulator that isn't ours.
#pragma once

#include "mapping/array.h"

namespace systole {

enum class RtlSimulator { Icarus, Verilator };

/// `Icarus Verilog` or `Verilator`.
std::string_view name_of(RtlSimulator simulator);
/// Whether its programs are on the PATH.
bool is_installed(RtlSimulator simulator);

struct RtlOptions {
  RtlSimulator simulator = RtlSimulator::Icarus;
  int stalls = 0;    ///< The percentage of cycles, below 100, in which each stream stalls.
  int problems = 1;  ///< To run back to back. The last has the given inputs, and the one before it others.
};

struct RtlResult {
  Tensors outputs;     ///< As read from the module's ports.
  int64_t cycles = 0;  ///< Counted at the arrays' edges. With no stalls they are the simulator's.
};

/// Emits the design into a temporary folder and runs its bench there. Throws what emit_verilog does, and an Error with
/// the tool's words if it isn't installed or fails. Ctrl-C stops it.
RtlResult run_rtl(const System& system, const Design& design, const Tensors& inputs, const RtlOptions& options = {});

}  // namespace systole
