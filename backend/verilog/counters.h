// Counters in mixed radix, with the bounds that array.h allows.
#pragma once

#include "backend/verilog/coordinates.h"
#include "mapping/array/array.h"

namespace systole::verilog {

/// While `run` is low, state goes back to its beginning. Otherwise it takes a step whenever `advance` is high.
struct Clocking {
  Net run;
  Net advance;
};

/// A register that takes the value whenever `when` holds. A constant needs none.
Net held(Scope& scope, const std::string& name, const Net& when, const Net& value);
/// A register that counts up and down from 0, to at most `most`.
Net count_between(Scope& scope, const std::string& name, int64_t most, const Net& run, const Net& up, const Net& down);
/// A register that goes round from 0 to `count - 1`.
Net count_round(Scope& scope, const std::string& name, int64_t count, const Clocking& clocking, int64_t initial = 0);

/// The first and last value of a counter after the earlier ones.
netlist::Bounds bounds_of(const Counter& counter, const Coordinates& earlier);

struct Counting {
  std::vector<Counter> counters;  ///< Their names are free identifiers.
  Coordinates before;             ///< What their bounds call the coordinates before them, and the params.
  Nets initial;                   ///< If there are none, each starts at its low.
  Vector steps;                   ///< By how much each goes up; if there are none, by 1.
  /// If it is set, the first counter takes only these values, and starts again only at a bound of its own.
  std::optional<Interval> outermost;
  Net rewind;  ///< Is taken off the first counter.
};

struct Reading {
  Nets values;
  Nets first;   ///< The values that they start with,
  Nets next;    ///< and those after a step.
  Nets at_end;  ///< Whether each is at its last value.
  Net is_last;  ///< They all start again at the next step.
};

Reading add_counters(Scope& scope, const Counting& counting, const Clocking& clocking);

}  // namespace systole::verilog
