// The ports: words that move between memory and the PEs, one by one.
#pragma once

#include "backend/simulator/emitter.h"

namespace systole::simulator {

/// Turns the mask of each port into its list of Words, which stays right for as long as the cycles are quiet.
void emit_word_lists(Emitter& emitter);

/// Copy each listed word into the plane that feeds write, and out of a signal's plane. Both fail outside the memory.
void emit_feeds(Emitter& emitter);
void emit_drains(Emitter& emitter);

}  // namespace systole::simulator
