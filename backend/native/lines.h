// A line of independent points in vectors, with no masks.
#pragma once

#include "backend/native/lanes/boxes.h"

namespace systole::native {

/// What is done at some consecutive points, from the first.
struct LineBody {
  std::function<Values(Number first, int lanes)> evaluate;
  std::function<void(Number first, int lanes, const Values&)> store;
  /// The address at which a point stores, and the bytes to the next. Only a line that may be long needs it: its loop
  /// is then unrolled, and its stores are aligned.
  std::function<Value*(Number point)> address;
  int64_t bytes = 1;
  /// Whether no point overwrites what any reads. The line's ends are then simpler, and need no address.
  bool may_repeat = false;
};

/// The vectors at the ends overlap their neighbours. They are read first and written last, so a point may overwrite
/// what it or an earlier point reads. A line that is shorter than a vector runs as scalars.
void emit_line(Emitter& emitter, const RunTimeInterval& points, int lanes, const LineBody& body);

}  // namespace systole::native
