#include "backend/simulator/interval.h"

#include <llvm/Support/MathExtras.h>

#include <stdexcept>

#include "mapping/inspect.h"

namespace systole::simulator {
namespace {

/// sum + factor·term
Interval plus(Interval sum, int64_t factor, Interval term) {
  if (factor < 0) std::swap(term.low, term.high);
  if (llvm::MulOverflow(term.low, factor, term.low) || llvm::MulOverflow(term.high, factor, term.high) ||
      llvm::AddOverflow(sum.low, term.low, sum.low) || llvm::AddOverflow(sum.high, term.high, sum.high))
    throw std::overflow_error("a counter or a test of it is beyond 64 bits");
  return sum;
}

Interval divided(Interval value, int64_t divisor) {
  if (divisor == 1) return value;
  return {floor_div(value.low, divisor), floor_div(value.high, divisor)};
}

Interval point(int64_t value) { return {value, value}; }

}  // namespace

Interval range_of(const Affine& value, const Bounds& bounds) {
  Interval range = point(value.constant);
  for (const auto& [coordinate, factor] : value.indices) range = plus(range, factor, bounds[coordinate]);
  for (const Affine::Quotient& quotient : value.quotients)
    range = plus(range, quotient.coefficient, divided(range_of(quotient.numerator, bounds), quotient.divisor));
  return range;
}

Bounds box_of(const Array& array) {
  Bounds box;
  for (const Axis& axis : array.axes) box.push_back(plus(point(axis.first), 1, {0, axis.extent - 1}));
  return box;
}

Affine skew_of(const Array& array) {
  Affine skew;
  for (size_t axis = 0; axis < array.axes.size(); ++axis) skew = skew + array.skew[axis] * Affine::index(axis);
  return skew;
}

Readings readings_of(const Array& array, const Bounds& positions, Interval cycles, int64_t lead) {
  Interval time = plus(plus(cycles, 1, point(lead)), -1, point(array.start));
  for (size_t axis = 0; axis < positions.size(); ++axis) time = plus(time, -array.skew[axis], positions[axis]);

  Readings readings{positions};
  for (size_t at = 0; at < array.counters.size(); ++at) {
    const Counter& counter = array.counters[at];
    const int64_t stride = stride_of(array, at);
    Interval count = divided(time, stride);
    if (at > 0) {
      const Interval passes = divided(count, counter.extent);
      count = passes.is_point() ? plus(count, -counter.extent, passes) : Interval{0, counter.extent - 1};
      readings.innermost_wraps |= stride == 1 && counter.extent > 1 && !passes.is_point();
    }
    readings.coordinates.push_back(plus(count, 1, point(counter.first)));
  }
  return readings;
}

IndexId innermost_counter(const Array& array) {
  size_t counter = array.counters.size() - 1;
  while (counter > 0 && array.counters[counter].extent == 1) --counter;
  return array.axes.size() + counter;
}

}  // namespace systole::simulator
