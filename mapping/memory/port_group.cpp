#include "mapping/memory/port_group.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <set>

#include "mapping/array/inspect.h"

namespace systole::mapping {
namespace {

/// The model has no latency, but a real memory has: the cycles until a transfer's first word moves.
constexpr int64_t memory_latency = 32;
/// A store frees its bank before it is answered, unless the stage loads the same variable.
constexpr int64_t posted_latency = 8;
/// A transfer is hidden if it has that latency and this share of a window's time.
constexpr double hiding_share = 31.0 / 32;
/// Steps aren't cut finer than this many cycles, unless it saves traffic or room.
constexpr double good_window_cycles = 256;
/// Where they are cut into more windows than this, each further one counts as that much traffic.
constexpr double free_windows = 1 << 14;
constexpr double window_bytes = 16;
/// The last store comes after the run. It is negligible if its window is at most this share of that.
constexpr double short_tail = 1.0 / 16;
/// With more windows, waiting for the whole of the first costs little.
constexpr double most_windows_in_parts = 64;

/// An estimate from samples may be as little as this share of the truth.
constexpr double sampling_margin = 0.5;

bool is_linear(const Region& region) {
  const auto are_linear = [](const std::vector<Affine>& bounds) {
    return std::ranges::all_of(bounds, &Affine::is_linear);
  };
  return std::ranges::all_of(region.lows, are_linear) && std::ranges::all_of(region.highs, are_linear);
}

/// The least count, from 1 on, that passes a test that all larger ones pass too.
int64_t least_that(const auto& passes) {
  int64_t enough = 1;
  while (!passes(enough)) enough *= 2;
  const auto counts = std::views::iota(enough / 2 + 1, enough + 1);
  return *std::ranges::partition_point(counts, std::not_fn(passes));
}

}  // namespace

PortGroup::PortGroup(const Design& design, const Array& array, std::vector<int> ports, bool are_drains)
    : array_(array),
      footprint_(design, array, std::move(ports), are_drains),
      element_bytes_(bytes_of(design.memory.variables[footprint_.whole().memory].type)),
      step_(step_of(array.counters)),
      latency_(are_drains && !passes_through(array, footprint_.whole().memory) ? posted_latency : memory_latency),
      word_(word_of(design, footprint_.whole().memory)),
      bandwidth_(std::min(design.bandwidth, widest_word)) {}

double PortGroup::count_windows(const Spans& spans) const { return mapping::count_windows(array_, spans); }

/// In bytes of the memory's time. A row that is shorter than a word takes a whole one.
double PortGroup::cost_of_element(const PortBuffer& buffer) const {
  const bool shares_words = buffer.slides == std::ssize(buffer.bank) - 1;
  return element_bytes_ * (shares_words ? 1 : std::max(1.0, 1.0 * word_ / buffer.bank.back()));
}

double PortGroup::traffic_of(const PortBuffer& buffer, const Spans& spans) const {
  const double traffic = std::round(estimate_elements(array_, buffer, spans) * cost_of_element(buffer));
  if (ways_.empty() || buffer.is_store || std::ranges::all_of(buffer.windows.regions, is_linear)) return traffic;
  // Boxes with quotients change by jumps, which samples may miss. That must not make them seem to beat a single load.
  const double once = ways_.front().traffic_bytes;
  return traffic > sampling_margin * once ? std::max(traffic, once + element_bytes_) : traffic;
}

int64_t PortGroup::sram_of(const PortBuffer& buffer) const {
  long double bytes = 1.0L * buffer.banks * element_bytes_;
  for (const int64_t extent : buffer.bank) bytes *= extent;
  return std::min(bytes, 0x1p61L);
}

PortBuffer PortGroup::buffer_for(const Spans& spans) {
  PortBuffer buffer = footprint_.buffer(spans);
  buffer.windows.level = std::count(spans.begin(), spans.end() - 1, 1);
  buffer.windows.chunk = spans.back();
  return buffer;
}

/// No more than the cycles of any `count` windows in a row.
int64_t PortGroup::shortest_run(const Windows& windows, int64_t count) const {
  const auto fewest = [](const Counter& counter) { return counter.has_bounds() ? counter.fewest : counter.extent; };
  const int64_t chunk = windows.chunk;
  if (chunk == 0) {
    for (size_t at = windows.level; at < array_.counters.size(); ++at) count *= fewest(array_.counters[at]);
    return count;
  }
  const Counter& counter = array_.counters[step_];
  const int64_t steps = fewest(counter);
  const int64_t stride = stride_of(array_, step_);
  if (steps < chunk) return stride * (count / 2 * steps + count % 2);
  // Only a pass's last window may be short.
  const int64_t per_pass = counter.has_bounds() ? steps / chunk + 1 : (steps - 1) / chunk + 1;
  const int64_t short_ones = (count + per_pass - 1) / per_pass;
  const int64_t shortest = counter.has_bounds() ? 1 : (steps - 1) % chunk + 1;
  return stride * ((count - short_ones) * chunk + short_ones * shortest);
}

void PortGroup::add_banks(PortBuffer buffer, double traffic) {
  const Windows& windows = buffer.windows;
  const double count = count_windows(spans_of(array_, windows));
  const double length = longest_window(array_, windows);
  const double run = array_.figures.running_cycles();
  // The skew keeps a box in use after its window, and a transfer has the time that the other banks' windows leave.
  const int64_t overlap = buffer.late - buffer.early;
  const auto time_with = [&](int64_t spare) { return shortest_run(windows, spare) - overlap; };
  std::set<int64_t> choices;
  for (const double time : {0.0, 1.0 * latency_, latency_ + hiding_share * length})
    choices.insert(std::min<double>(count, 1 + least_that([&](int64_t spare) { return time_with(spare) >= time; })));

  buffer.banks = 1;
  const double boxes =
      buffer.slides ? count : std::min(count, traffic / cost_of_element(buffer) * element_bytes_ / sram_of(buffer));
  double share = buffer.is_store && length > short_tail * run ? std::min(1.0, length / run) : 0;
  if (windows.chunk > 0) {
    share += std::max(0.0, 1 - length / good_window_cycles) / 4;
    traffic += std::max(0.0, count - free_windows) * window_bytes;
  }
  for (const int64_t banks : choices) {
    buffer.banks = banks;
    const double spare = banks >= count ? length : time_with(banks - 1) - latency_;
    const double waits = std::max(0.0, hiding_share - spare / length);
    // Cycles in which the memory idles count as the bytes that it could have moved. Another bank for a run of steps
    // takes no room that would save traffic, since the run can be shorter.
    const double late = std::clamp<double>(windows.chunk > 0 ? waits * length : -spare, 0, latency_);
    const double idle = std::round(boxes * late / banks) * bandwidth_;
    ways_.push_back(
        {sram_of(buffer), traffic + idle, std::round((share + waits) * traffic), {&buffers_.emplace_back(buffer)}});
  }
}

/// Gives the traffic of those that don't slide.
double PortGroup::add_ways(const Spans& spans, double coarser_traffic) {
  PortBuffer buffer = buffer_for(spans);
  const double traffic = traffic_of(buffer, spans);
  add_banks(buffer, traffic);
  if (buffer.is_store || traffic <= coarser_traffic || passes_through(array_, buffer.memory)) return traffic;

  const IndexId last = array_.axes.size() + (buffer.windows.chunk > 0 ? step_ : buffer.windows.level - 1);
  const auto uses_last = [&](const Affine& bound) { return bound.uses(last); };
  for (size_t at = 0; at < buffer.view.size() && !buffer.slides; ++at)
    for (const Region& region : buffer.windows.regions)
      if (std::ranges::any_of(region.lows[at], uses_last) || std::ranges::any_of(region.highs[at], uses_last))
        buffer.slides = at;
  if (!buffer.slides) return traffic;
  if (const double less = traffic_of(buffer, spans); less < traffic) add_banks(std::move(buffer), less);
  return traffic;
}

const Placements& PortGroup::ways() {
  if (!ways_.empty()) return ways_;
  Spans spans(step_ + 1);
  double coarser = std::numeric_limits<double>::infinity();
  for (size_t level = 0; level <= step_; ++level) {
    if (level > 0) spans[level - 1] = 1;
    coarser = add_ways(spans, coarser);
  }
  for (spans.back() = 1; spans.back() < array_.counters[step_].extent; spans.back() *= 2) add_ways(spans, coarser);
  return ways_;
}

Placement PortGroup::estimate(const Spans& spans) {
  PortBuffer buffer = footprint_.buffer(spans);
  const double count = count_windows(spans);
  const double length = array_.figures.running_cycles() / count;
  const int64_t overlap = buffer.late - buffer.early + (bandwidth_ > 0 ? latency_ : 0);
  buffer.banks = std::min(count, 1 + std::max(1.0, std::ceil(overlap / length)));
  const double traffic = traffic_of(buffer, spans);
  return {sram_of(buffer), traffic, buffer.is_store && 1 / count > short_tail ? std::round(traffic / count) : 0};
}

Placement PortGroup::whole() {
  const PortBuffer& buffer = buffers_.emplace_back(footprint_.whole());
  return {sram_of(buffer), static_cast<double>(sram_of(buffer)), 0, {&buffer}};
}

bool PortGroup::owns(const PortBuffer& buffer) const {
  return std::ranges::any_of(buffers_, [&](const PortBuffer& own) { return &own == &buffer; });
}

std::optional<Windows> PortGroup::parts_of(const PortBuffer& buffer) {
  const Spans own = spans_of(array_, buffer.windows);
  if (buffer.is_store || buffer.slides || buffer.windows.chunk > 0 || count_windows(own) > most_windows_in_parts ||
      passes_through(array_, buffer.memory))
    return std::nullopt;
  // As fine as is quick to count.
  constexpr double most_parts = 1 << 12;
  constexpr int64_t fewest_steps = 16;
  Spans spans = own;
  size_t level = buffer.windows.level;
  while (level < step_ && count_windows(spans) * array_.counters[level].extent <= 16 * most_parts) spans[level++] = 1;
  if (level == step_) {
    const int64_t steps = array_.counters[step_].extent;
    const int64_t chunk =
        std::bit_ceil<uint64_t>(std::max<int64_t>(fewest_steps, steps * count_windows(spans) / most_parts));
    if (chunk < steps) spans.back() = chunk;
  }
  return spans == own ? std::nullopt : std::optional(buffer_for(spans).windows);
}

}  // namespace systole::mapping
