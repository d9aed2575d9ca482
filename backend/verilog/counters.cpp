#include "backend/verilog/counters.h"

namespace systole::verilog {

Net held(Scope& scope, const std::string& name, const Net& when, const Net& value) {
  if (value.value()) return value;
  Net kept = scope.reg(name, value.format());
  scope.update(kept, {{when, value}});
  return kept;
}

Net count_between(Scope& scope, const std::string& name, int64_t most, const Net& run, const Net& up, const Net& down) {
  Net count = scope.reg(name, format_of(Interval{0, most}));
  scope.update(count, {{!run, 0}, {up ^ down, count + mux(down, -1, 1)}});
  return count;
}

Net count_round(Scope& scope, const std::string& name, int64_t count, const Clocking& clocking, int64_t initial) {
  if (count == 1) return 0;
  Net turn = scope.reg(name, format_of(Interval{0, count - 1}));
  scope.update(turn, {{!clocking.run, initial}, {clocking.advance, mux(turn == count - 1, 0, turn + 1)}});
  return turn;
}

netlist::Bounds bounds_of(const Counter& counter, const Coordinates& earlier) {
  const int64_t last = counter.first + counter.extent - 1;
  Net low = counter.first;
  Net high = last;
  if (!counter.has_bounds()) return {low, high};
  for (const Affine& bound : counter.lows) low = max(low, earlier.number(bound));
  for (const Affine& bound : counter.highs) high = min(high, earlier.number(bound));
  low = named(min(low, last - counter.fewest + 1), counter.name + "_low");
  return {low, named(max(high, low + (counter.fewest - 1)), counter.name + "_high")};
}

Reading add_counters(Scope& scope, const Counting& counting, const Clocking& clocking) {
  const size_t count = counting.counters.size();
  const auto step_of = [&](size_t at) { return counting.steps.empty() ? 1 : counting.steps[at]; };
  Coordinates now = counting.before;
  Coordinates first = counting.before;
  Reading reading;
  Nets& at_end = reading.at_end;
  for (size_t at = 0; at < count; ++at) {
    const Counter& counter = counting.counters[at];
    const bool is_free = at == 0 && counting.outermost;
    const Interval range = is_free ? *counting.outermost : Interval::of(counter.first, counter.extent);
    const Net value = range.is_point() ? Net(range.first) : scope.reg(counter.name, format_of(range));
    const Net high = bounds_of(counter, now).last;
    at_end.push_back(is_free && !counter.has_bounds() ? Net(0)
                     : step_of(at) == 1               ? value == high
                                                      : value > high - step_of(at));
    now.indices.push_back(reading.values.emplace_back(value));
    first.indices.push_back(
        reading.first.emplace_back(counting.initial.empty() ? bounds_of(counter, first).first : counting.initial[at]));
  }

  Nets carries(count + 1, 1);
  for (size_t at = count; at-- > 0;) carries[at] = at_end[at] & carries[at + 1];
  reading.is_last = carries[0];
  Coordinates next = counting.before;
  for (size_t at = 0; at < count; ++at) {
    const Net& value = reading.values[at];
    const Net stepped = mux(at_end[at], bounds_of(counting.counters[at], next).first, value + step_of(at));
    const Net moved = mux(carries[at + 1], stepped, value);
    next.indices.push_back(reading.next.emplace_back(assume(moved, value.range())));
    if (value.value()) continue;
    const bool rewinds = at == 0 && !counting.rewind.is(0);
    scope.update(value, {{!clocking.run, reading.first[at]},
                         {rewinds ? clocking.advance : clocking.advance & carries[at + 1],
                          rewinds ? moved - counting.rewind : stepped}});
  }
  return reading;
}

}  // namespace systole::verilog
