// The part of a cycle that doesn't depend on the data: which guards hold, which signals are full, and what is wrong.
#pragma once

#include "backend/simulator/emitter.h"

namespace systole::simulator {

/// Fills the masks of the comparisons that test only the position, or else of all the others.
void emit_comparisons(Emitter& emitter, bool fixed);

/// Runs the PEs on one bit a signal, full or empty, up to 512 of them in an instruction. It fills the masks of the
/// links, ports, cases and signals, adds to Report::busy and Report::changed, and fails on any misuse of a signal.
void emit_control(Emitter& emitter);

}  // namespace systole::simulator
