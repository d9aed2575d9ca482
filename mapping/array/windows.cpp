#include "mapping/array/windows.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "mapping/array/inspect.h"

namespace systole::mapping {
namespace {

Interval extent_at(const Region& region, size_t dimension, std::span<const int64_t> coordinates) {
  Interval range{std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
  for (const Affine& low : region.lows[dimension]) range.first = std::max(range.first, low.evaluate({}, coordinates));
  for (const Affine& high : region.highs[dimension]) range.last = std::min(range.last, high.evaluate({}, coordinates));
  return range;
}

Interval hull_of(Interval a, Interval b) { return {std::min(a.first, b.first), std::max(a.last, b.last)}; }

bool is_same(Interval a, Interval b) { return a.first == b.first && a.last == b.last; }

}  // namespace

int64_t volume_of(const Bounds& box) {
  int64_t volume = 1;
  for (const Interval& range : box)
    if (__builtin_mul_overflow(volume, range.extent(), &volume)) throw std::overflow_error("a box is too large");
  return volume;
}

bool find_box(const std::vector<Region>& regions, std::span<const int64_t> coordinates, Bounds& box) {
  // Each region's own box is put after that of those before it.
  box.clear();
  bool has_box = false;
  for (const Region& region : regions) {
    if (!region.when.holds({}, coordinates)) continue;
    const size_t rank = region.lows.size();
    bool is_empty = false;
    for (size_t at = 0; at < rank && !is_empty; ++at)
      is_empty = box.emplace_back(extent_at(region, at, coordinates)).extent() < 1;
    if (has_box && !is_empty)
      for (size_t at = 0; at < rank; ++at) box[at] = hull_of(box[at], box[rank + at]);
    has_box = has_box || !is_empty;
    box.resize(has_box ? rank : 0);
  }
  return has_box;
}

int64_t slices_shared(const PortBuffer& buffer, const Bounds& before, const Bounds& box) {
  if (!buffer.slides) return 0;
  const size_t along = *buffer.slides;
  for (size_t at = 0; at < box.size(); ++at)
    if (at != along && !is_same(before[at], box[at])) return 0;
  const Interval& behind = before[along];
  const Interval& ahead = box[along];
  return ahead.first < behind.first || ahead.last < behind.last ? 0
                                                                : std::max<int64_t>(0, behind.last - ahead.first + 1);
}

int64_t bytes_of(const Design& design, const PortBuffer& buffer) {
  int64_t bytes = bytes_of(design.memory.variables[buffer.memory].type);
  bool overflows = __builtin_mul_overflow(bytes, buffer.banks, &bytes);
  for (const int64_t extent : buffer.bank) overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
  if (overflows) throw std::overflow_error("a buffer is too large");
  return bytes;
}

int64_t word_of(const Design& design, VariableId memory) {
  const auto bytes = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::min(design.bandwidth, widest_word)));
  return std::max<int64_t>(bytes / bytes_of(design.memory.variables[memory].type), 1);
}

std::optional<size_t> sliced_along(const Array& array, const PortBuffer& buffer) {
  if (!buffer.parts) return buffer.slides;
  for (size_t counter = buffer.windows.level; counter < array.counters.size(); ++counter) {
    const auto uses_it = [&](const Affine& bound) { return bound.uses(array.axes.size() + counter); };
    for (const Region& region : buffer.parts->regions)
      for (size_t at = 0; at < region.highs.size(); ++at)
        if (std::ranges::any_of(region.highs[at], uses_it)) return at;
  }
  return 0;
}

int64_t longest_window(const Array& array, const Windows& windows) {
  return (windows.chunk > 0 ? windows.chunk : array.counters[windows.level].extent) * stride_of(array, windows.level);
}

bool passes_through(const Array& array, VariableId memory) {
  return std::ranges::count(array.feeds, memory, &Port::memory) > 0 &&
         std::ranges::count(array.drains, memory, &Port::memory) > 0;
}

int64_t horizon_of(const Array& array, const PortBuffer& buffer) {
  return buffer.banks * longest_window(array, buffer.windows);
}

WindowWalk::WindowWalk(const Array& array, const Timeline& timeline, const PortBuffer& buffer, const Windows& windows)
    : array_(array),
      timeline_(timeline),
      buffer_(buffer),
      windows_(windows),
      coordinates_(first_reading(array.counters, array.axes.size())) {
  for (size_t at = 0; at < array.counters.size(); ++at) strides_.push_back(stride_of(array, at));
}

bool WindowWalk::advance_window() {
  const size_t axes = array_.axes.size();
  const size_t level = windows_.level;
  if (array_.counters[level].role == Counter::Role::Step) {
    int64_t& step = coordinates_[axes + level];
    const int64_t left = range_at(array_.counters[level], coordinates_).last - step + 1;
    const int64_t steps = windows_.chunk > 0 ? std::min(left, windows_.chunk) : left;
    time_ += steps * strides_[level];
    step += steps;
    if (steps < left) return true;
  }
  const std::optional<size_t> advanced = advance(array_.counters, axes, level, coordinates_);
  is_done_ = !advanced;
  if (array_.counters[level].role != Counter::Role::Step) {
    int64_t plain = is_done_ ? strides_[0] * array_.counters[0].extent : 0;
    for (size_t at = 0; at < level && !is_done_; ++at)
      plain += strides_[at] * (coordinates_[axes + at] - array_.counters[at].first);
    time_ = is_done_ ? plain - timeline_.skipped_before(plain) : timeline_.local_time(plain);
  }
  return windows_.chunk == 0 && advanced == level - 1;
}

const Window* WindowWalk::next() {
  while (!is_done_) {
    const bool has_box = find_box(windows_.regions, coordinates_, box_);
    if (has_box) {
      window_.shared = follows_box_ ? slices_shared(buffer_, window_.box, box_) : 0;
      std::swap(window_.box, box_);
    }
    window_.times.first = time_;
    follows_box_ = advance_window() && has_box;
    window_.times.last = time_ - 1;
    if (has_box) return &window_;
  }
  return nullptr;
}

TransferQueue::TransferQueue(const Design& design, const Array& array, const Timeline& timeline,
                             const PortBuffer& buffer)
    : buffer_(buffer),
      element_bytes_(bytes_of(design.memory.variables[buffer.memory].type)),
      word_(word_of(design, buffer.memory)),
      along_(sliced_along(array, buffer)),
      cycles_(array.figures.running_cycles()),
      horizon_(passes_through(array, buffer.memory) ? horizon_of(array, buffer) : 0),
      walk_(array, timeline, buffer, buffer.windows) {
  if (buffer.parts) parts_ = std::make_unique<WindowWalk>(array, timeline, buffer, *buffer.parts);
  if (parts_) part_ = parts_->next();
  pop();
}

void TransferQueue::pop() {
  is_empty_ = !(buffer_.is_store ? next_store() : next_load());
  if (is_empty_) return;
  transfer_.bytes = element_bytes_ * volume_of(transfer_.moved);
  transfer_.cost = word_ == 1 || transfer_.bytes == 0 ? transfer_.bytes : cost();
  transfer_.ready = std::clamp<int64_t>(transfer_.ready, 0, cycles_);
  transfer_.due = std::clamp<int64_t>(transfer_.due, transfer_.ready, cycles_);
}

bool TransferQueue::next_store() {
  for (const Window* window = nullptr; std::ssize(upcoming_) <= buffer_.banks && (window = walk_.next());)
    upcoming_.push_back(*window);
  if (upcoming_.empty()) return false;
  transfer_.due = std::ssize(upcoming_) > buffer_.banks ? upcoming_.back().times.first + buffer_.early : cycles_;
  transfer_.window = std::move(upcoming_.front());
  upcoming_.pop_front();
  const Interval times = transfer_.window.times;
  transfer_.box = transfer_.moved = transfer_.window.box;
  transfer_.ready = times.last + buffer_.late + 1;
  if (horizon_ > 0) transfer_.due = std::min(transfer_.due, times.first + buffer_.early + horizon_);
  return true;
}

bool TransferQueue::next_load() {
  transfer_.opens =
      transfer_.box.empty() || !along_ || transfer_.box[*along_].last == transfer_.window.box[*along_].last;
  if (!transfer_.opens) {
    next_part(transfer_.box[*along_].last);
    return true;
  }
  const Window* window = walk_.next();
  if (!window) return false;
  transfer_.window = *window;
  transfer_.box = transfer_.moved = window->box;
  transfer_.due = window->times.first + buffer_.early;
  const int64_t release = window->times.last + buffer_.late + 1;
  transfer_.ready = horizon_ > 0 ? release - horizon_ : 0;
  releases_.push_back(release);
  if (std::ssize(releases_) > buffer_.banks) {
    transfer_.ready = std::max(transfer_.ready, releases_.front());
    releases_.pop_front();
  }
  if (window->shared > 0) transfer_.moved[*along_].first += window->shared;
  while (part_ && part_->times.first < window->times.first) part_ = parts_->next();
  if (part_ && part_->times.first <= window->times.last) next_part(window->box[*along_].first - 1);
  return true;
}

/// The slices up to `reached` are on the chip. The window's last part takes all that are left.
void TransferQueue::next_part(int64_t reached) {
  const Window& window = transfer_.window;
  int64_t last = std::clamp(part_->box[*along_].last, reached, window.box[*along_].last);
  transfer_.due = part_->times.first + buffer_.early;
  part_ = parts_->next();
  if (!part_ || part_->times.first > window.times.last) last = window.box[*along_].last;
  transfer_.box[*along_].last = last;
  transfer_.moved[*along_] = {reached + 1, last};
}

/// The rows are taken to start equally often at each place in a word that their strides allow.
int64_t TransferQueue::cost() const {
  const Bounds& moved = transfer_.moved;
  const size_t last = moved.size() - 1;
  Interval row = moved[last];
  if (along_ == last) {
    // The slices that share a word come together.
    const bool continues = row.first > transfer_.window.box[last].first;
    row = {word_ * (continues ? ceil_div(row.first, word_) : floor_div(row.first, word_)),
           std::min(word_ * ceil_div(row.last + 1, word_), buffer_.view[last]) - 1};
    if (row.extent() < 1) return 0;
  }
  int64_t rows = 1;
  int64_t start = row.first;
  int64_t stride = 1;
  int64_t strides = word_;
  for (size_t at = last; at-- > 0;) {
    stride *= buffer_.view[at + 1];
    start += stride * moved[at].first;
    rows *= moved[at].extent();
    if (moved[at].extent() > 1) strides |= stride;
  }
  const int64_t grain = strides & -strides;
  return element_bytes_ * rows * (((start & (grain - 1)) + row.extent() - 1) / grain * grain + word_);
}

}  // namespace systole::mapping
