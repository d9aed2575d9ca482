// The values of a cycle.
#pragma once

#include "backend/simulator/emitter.h"

namespace systole::simulator {

/// Copies each shift register that has drifted to the end of its room back to the start. It comes before the feeds.
void emit_rewinds(Emitter& emitter);

/// One vector loop over the PEs that works out every signal as the masks of emit_control say, and stores those that
/// links or drains will read. A block of PEs skips the signals that are empty in it, and the cases that it doesn't
/// take.
void emit_datapath(Emitter& emitter);

}  // namespace systole::simulator
