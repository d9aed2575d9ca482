// The most arithmetic that a core can do.
#pragma once

namespace systole::bench {

/// The `f32` operations a second of a loop of nothing but vector multiply-adds, at its fastest.
double measure_peak();

}  // namespace systole::bench
