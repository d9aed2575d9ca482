#include "mapping/array/box_sum.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/error.h"
#include "runtime/interrupt.h"
#include "runtime/limits.h"

namespace systole::mapping {
namespace {

/// A bit for each counter.
using CounterSet = uint64_t;

constexpr double samples_in_group = 256;
constexpr int64_t samples_of_counter = 16;

class BoxSum {
 public:
  BoxSum(const Array& array, const PortBuffer& buffer, Spans spans, bool is_exact)
      : array_(array),
        buffer_(buffer),
        regions_(buffer.windows.regions),
        spans_(std::move(spans)),
        is_exact_(is_exact),
        axes_(array.axes.size()),
        coordinates_(axes_ + array.counters.size()) {}

  long double total() {
    if (regions_.empty()) return 0;
    std::vector<CounterSet> groups = {0};
    const auto tie = [&](CounterSet tied) {
      for (const CounterSet group : groups) tied |= (group & tied) != 0 ? group : 0;
      std::erase_if(groups, [&](CounterSet group) { return (group & tied) != 0; });
      if (tied != 0) groups.push_back(tied);
    };
    for (size_t at = 0; at < spans_.size(); ++at) {
      if (spans_[at] == 0) continue;
      last_counter_ = at;
      const Counter& counter = array_.counters[at];
      tie(CounterSet{1} << at | (is_exact_ ? used_by(counter.lows) | used_by(counter.highs) : 0));
    }
    CounterSet all = 0;
    for (const Region& region : regions_) {
      for (const Guard& condition : conditions_of(region)) all |= used_by(condition), tie(used_by(condition));
      for (size_t at = 0; at < region.lows.size(); ++at) all |= used_by(region, at), tie(used_by(region, at));
    }
    // Which regions are in a box depends on all their dimensions.
    if (regions_.size() > 1) tie(all);
    const CounterSet home = regions_.size() > 1 ? all : 0;

    long double product = 1;
    for (const CounterSet group : groups) product *= sum_over(group, home);
    return product;
  }

 private:
  static std::span<const Guard> conditions_of(const Region& region) {
    return region.when.kind == Guard::Kind::All ? std::span(region.when.operands) : std::span(&region.when, 1);
  }

  CounterSet used_by(const auto& value) const {
    CounterSet used = 0;
    for (size_t at = 0; at < spans_.size(); ++at) used |= CounterSet{value.uses(axes_ + at)} << at;
    return used;
  }
  CounterSet used_by(const std::vector<Affine>& values) const {
    CounterSet used = 0;
    for (const Affine& value : values) used |= used_by(value);
    return used;
  }
  CounterSet used_by(const Region& region, size_t at) const {
    return used_by(region.lows[at]) | used_by(region.highs[at]);
  }

  /// Keeps the conditions and dimensions that belong to the group. The empty group has those that are constant.
  long double sum_over(CounterSet group, CounterSet home) {
    const auto belongs = [&](CounterSet used) { return used == 0 ? group == 0 : (used & group) != 0; };
    part_.clear();
    bool is_constant = true;
    if (regions_.size() > 1 && belongs(home)) part_ = regions_;
    if (regions_.size() == 1) {
      const Region& whole = regions_[0];
      Region& own = part_.emplace_back();
      for (const Guard& condition : conditions_of(whole))
        if (belongs(used_by(condition))) own.when.operands.push_back(condition), is_constant = false;
      for (size_t at = 0; at < whole.lows.size(); ++at) {
        const bool is_own = belongs(used_by(whole, at));
        own.lows.push_back(is_own ? whole.lows[at] : std::vector<Affine>(1));
        own.highs.push_back(is_own ? whole.highs[at] : std::vector<Affine>(1));
        is_constant = is_constant && !is_own;
      }
    } else if (part_.empty()) {
      part_.push_back({.lows = std::vector(buffer_.view.size(), std::vector<Affine>(1)),
                       .highs = std::vector(buffer_.view.size(), std::vector<Affine>(1))});
    } else {
      is_constant = false;
    }
    counters_.clear();
    for (size_t at = 0; at < spans_.size(); ++at)
      if ((group >> at & 1) != 0) counters_.push_back(at);
    is_constant_ = is_constant;
    samples_ = std::clamp<int64_t>(std::pow(samples_in_group, 1.0 / std::max<size_t>(counters_.size(), 1)), 3,
                                   samples_of_counter);
    readings_ = 0;
    return sum_from(0, false);
  }

  /// Narrows the values of a counter to an interval around those at which a guard may hold, given the earlier ones.
  Interval where(const Guard& guard, size_t at, Interval range) {
    if (guard.kind == Guard::Kind::All) {
      for (const Guard& operand : guard.operands) range = where(operand, at, range);
      return range;
    }
    if (guard.kind == Guard::Kind::Any) {
      Interval hull{range.last + 1, range.first - 1};
      for (const Guard& operand : guard.operands) widen(hull, where(operand, at, range));
      return hull;
    }
    if (!guard.value.is_linear() || used_by(guard.value) >> at > 1) return range;
    coordinates_[axes_ + at] = 0;
    const int64_t rest = guard.value.evaluate({}, coordinates_);
    const int64_t factor = guard.value.coefficient(axes_ + at);
    if (factor > 0) range.first = std::max(range.first, -floor_div(rest, factor));
    if (factor < 0) range.last = std::min(range.last, floor_div(rest, -factor));
    return range;
  }

  static void widen(Interval& hull, Interval more) {
    if (more.extent() > 0) hull = {std::min(hull.first, more.first), std::max(hull.last, more.last)};
  }

  long double sum_from(size_t depth, bool follows) {
    if (depth == counters_.size()) return volume(follows);
    const size_t at = counters_[depth];
    const Counter& counter = array_.counters[at];
    const Interval range = is_exact_ ? range_at(counter, coordinates_) : Interval::of(counter.first, counter.extent);
    // Samples would miss the few windows in which a port works, such as the steps that drain a tile.
    Interval active{range.last + 1, range.first - 1};
    for (const Region& region : part_) widen(active, where(region.when, at, range));
    const int64_t skipped = -floor_div(range.first - active.first, spans_[at]);
    const int64_t count = floor_div(active.last - range.first, spans_[at]) - skipped + 1;
    if (count < 1) return 0;
    if (is_constant_ && depth + 1 == counters_.size()) return count;
    const auto term = [&](int64_t window) {
      coordinates_[axes_ + at] = range.first + (skipped + window) * spans_[at];
      return sum_from(depth + 1, at == last_counter_ && skipped + window > 0);
    };
    long double sum = 0;
    if (is_exact_ || count <= samples_) {
      readings_ += count;
      if (readings_ > limits::counted_windows)
        throw Error(fmt::format("a buffer would be filled more than {} times, which is too many to count",
                                limits::counted_windows))
            .help("give smaller sizes, or more SRAM");
      for (int64_t window = 0; window < count; ++window) sum += term(window);
      if (count > samples_of_counter) check_interrupt();
      return sum;
    }
    const int64_t inner = samples_ - 2;
    for (int64_t sample = 0; sample < inner; ++sample) sum += term(1 + (count - 2) * (2 * sample + 1) / (2 * inner));
    return sum * (count - 2) / inner + term(0) + term(count - 1);
  }

  int64_t volume(bool follows) {
    if (!find_box(part_, coordinates_, box_)) return 0;
    if (!follows || !buffer_.slides) return volume_of(box_);
    int64_t& value = coordinates_[axes_ + last_counter_];
    value -= spans_[last_counter_];
    if (find_box(part_, coordinates_, before_)) box_[*buffer_.slides].last -= slices_shared(buffer_, before_, box_);
    value += spans_[last_counter_];
    return volume_of(box_);
  }

  const Array& array_;
  const PortBuffer& buffer_;
  const std::vector<Region>& regions_;
  Spans spans_;
  bool is_exact_;
  size_t axes_;
  size_t last_counter_ = 0;

  // Of the group at hand.
  std::vector<size_t> counters_;
  std::vector<Region> part_;
  bool is_constant_ = false;  ///< Every window counts 1.
  int64_t samples_ = 0;
  int64_t readings_ = 0;
  Vector coordinates_;
  Bounds box_;
  Bounds before_;
};

}  // namespace

Spans spans_of(const Array& array, const Windows& windows) {
  Spans spans(step_of(array.counters) + 1);
  std::fill_n(spans.begin(), windows.level, 1);
  spans.back() = windows.chunk;
  return spans;
}

double count_windows(const Array& array, const Spans& spans) {
  double count = 1;
  for (size_t at = 0; at < spans.size(); ++at)
    if (spans[at] > 0) count *= static_cast<double>(floor_div(array.counters[at].extent - 1, spans[at]) + 1);
  return count;
}

int64_t elements_moved(const Array& array, const PortBuffer& buffer) {
  const long double total = BoxSum(array, buffer, spans_of(array, buffer.windows), true).total();
  if (total > 0x1p56) throw std::overflow_error("too many elements are moved");
  return total;
}

double estimate_elements(const Array& array, const PortBuffer& buffer, const Spans& spans) {
  return BoxSum(array, buffer, spans, false).total();
}

}  // namespace systole::mapping
