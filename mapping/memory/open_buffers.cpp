#include "mapping/memory/open_buffers.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "mapping/array/coordinates.h"
#include "mapping/array/inspect.h"
#include "mapping/array/memory_figures.h"
#include "mapping/array/windows.h"

namespace systole::mapping {
namespace {

bool is_same(const Design& one, VariableId in_one, const Design& other, VariableId in_other) {
  return one.memory.variables[in_one].name == other.memory.variables[in_other].name;
}

/// A scalar counts as one element of one dimension.
Affine extent_of(const Variable& variable, size_t dimension) {
  return variable.rank == 0 ? Affine::number(1) : variable.box[dimension].extent();
}

class OpenBuffers {
 public:
  OpenBuffers(Design& design, size_t stage)
      : design_(design),
        array_(design.arrays[stage]),
        axes_(array_.axes.size()),
        rank_(axes_ + array_.counters.size()),
        step_(step_of(array_.counters)) {}

  void add(const Design& at_bounds, const Array& planned) {
    if (step_ == 0) bound_steps();
    for (const bool are_drains : {false, true}) {
      const std::vector<Port>& ports = are_drains ? array_.drains : array_.feeds;
      std::map<std::pair<VariableId, const PortBuffer*>, std::vector<int>> served;
      for (int at = 0; at < std::ssize(ports); ++at)
        if (std::ranges::count(array_.resident, ports[at].memory) == 0)
          served[{ports[at].memory, buffer_for(ports[at], are_drains, at_bounds, planned)}].push_back(at);
      for (const auto& [key, own] : served) {
        const auto [memory, model] = key;
        PortBuffer& buffer = array_.port_buffers.emplace_back(PortBuffer{memory, are_drains, own});
        if (!model) continue;
        buffer.windows = {model->windows.level, model->windows.chunk};
        buffer.banks = model->banks;
      }
    }
    std::ranges::stable_sort(array_.port_buffers, {}, &PortBuffer::memory);
    for (PortBuffer& buffer : array_.port_buffers) add_boxes(buffer);
    for (const PortBuffer& buffer : array_.port_buffers)
      if (passes_through(array_, buffer.memory)) keep_distance(buffer);
    lengthen_windows();
  }

 private:
  /// With no passes, nothing else has said where a problem's windows end.
  void bound_steps() {
    isl::set used = events_of({.guard = array_.busy}, {});
    for (const std::vector<Port>* ports : {&array_.feeds, &array_.drains})
      for (const Port& port : *ports) used = used.unite(events_of(port, {}));
    std::vector<Affine> values(rank_);
    values.push_back(Affine::index(axes_));
    Region region;
    add_faces(hull_of(map_of(used, values).range().coalesce()), std::vector<Affine>(rank_), region);
    std::ranges::copy_if(region.highs[0], std::back_inserter(array_.counters[0].highs),
                         std::not_fn(&Affine::is_constant));
  }

  /// The one of a port with the same signal, or else any for the variable.
  const PortBuffer* buffer_for(const Port& port, bool is_drain, const Design& at_bounds, const Array& planned) const {
    const PortBuffer* found = nullptr;
    for (const PortBuffer& buffer : planned.port_buffers) {
      if (buffer.is_store != is_drain || !is_same(at_bounds, buffer.memory, design_, port.memory)) continue;
      const auto is_alike = [&](int at) {
        return planned.signals[(is_drain ? planned.drains : planned.feeds)[at].signal].name ==
               array_.signals[port.signal].name;
      };
      if (!found || std::ranges::any_of(buffer.ports, is_alike)) found = &buffer;
    }
    return found;
  }

  /// { [position, counters, the step at which a window starts] }
  isl::set events_of(const Port& port, const Windows& windows) const {
    Guard shown = array_.shape && inside(box_of(array_)) && port.guard;
    for (size_t at = 0; at < array_.counters.size(); ++at)
      shown = shown &&
              Interval::of(array_.counters[at].first, array_.counters[at].extent).contains(Affine::index(axes_ + at));
    const Affine start = Affine::index(rank_);
    const Counter& step = array_.counters[step_];
    if (windows.chunk > 0)
      shown = shown && Range{start, start + (windows.chunk - 1)}.contains(Affine::index(axes_ + step_));
    return set_of(design_.memory, rank_ + 1, shown && Interval::of(step.first, step.extent).contains(start));
  }

  void add_boxes(PortBuffer& buffer) const {
    const Variable& variable = design_.memory.variables[buffer.memory];
    std::vector<Affine> window(rank_);
    for (int at = 0; at < buffer.windows.level; ++at) window[axes_ + at] = Affine::index(axes_ + at);
    if (buffer.windows.chunk > 0) window[axes_ + step_] = Affine::index(rank_);
    std::optional<Interval> offsets;
    std::vector<isl::set> needed(std::max(variable.rank, 1), set_of(design_.memory, rank_ + 1, Guard::never()));
    for (const int at : buffer.ports) {
      const Port& port = (buffer.is_store ? array_.drains : array_.feeds)[at];
      const isl::set events = events_of(port, buffer.windows);
      if (events.is_empty()) continue;
      const Interval own = interval_of(events, linear_form(array_.skew) + array_.start - port.lead);
      offsets = {std::min(offsets.value_or(own).first, own.first), std::max(offsets.value_or(own).last, own.last)};
      Region& region = buffer.windows.regions.emplace_back();
      for (size_t dimension = 0; dimension < needed.size(); ++dimension) {
        std::vector<Affine> values = window;
        values.push_back(variable.rank == 0 ? Affine() : port.element[dimension] - variable.box[dimension].first);
        isl::set hull = hull_of(map_of(events, values).range().coalesce());
        // The hull of a strided read may reach past the variable's ends.
        const Range inside{Affine(), extent_of(variable, dimension) - 1};
        if (const isl::set cut = within(hull, inside.contains(Affine::index(rank_))); !hull.is_subset(cut)) hull = cut;
        needed[dimension] = needed[dimension].unite(hull);
        add_faces(hull, window, region);
      }
    }
    buffer.early = offsets.value_or(Interval()).first;
    buffer.late = offsets.value_or(Interval()).last;
    for (size_t dimension = 0; dimension < needed.size(); ++dimension) {
      buffer.view.push_back(*greatest(set_of(design_.memory, 0, {}), extent_of(variable, dimension)));
      const isl::map in_window = map_of(needed[dimension], identity_map(rank_));
      buffer.bank.push_back(
          greatest(in_window.apply_range(in_window.reverse()).deltas(), Affine::index(rank_)).value_or(0) + 1);
    }
  }

  /// Of a convex set of { [the window's coordinates, a subscript] }.
  void add_faces(const isl::set& hull, const std::vector<Affine>& window, Region& region) const {
    Guard known;
    for (size_t at = 0; at < rank_; ++at) {
      const Affine coordinate = Affine::index(at);
      known = known && (window[at].is_constant()
                            ? Guard::equal(coordinate, {})
                            : Interval::of(array_.counters[at - axes_].first, array_.counters[at - axes_].extent)
                                  .contains(coordinate));
    }
    std::vector<Affine>& lows = region.lows.emplace_back();
    std::vector<Affine>& highs = region.highs.emplace_back();
    const auto add = [&](const Affine& face) {
      const int64_t factor = face.coefficient(rank_);
      const Affine rest = face - factor * Affine::index(rank_);
      if (factor > 0) lows.push_back(-floor_div(rest, factor));
      if (factor < 0) highs.push_back(floor_div(rest, -factor));
      if (factor == 0) region.when = region.when && Guard::at_most({}, rest);
    };
    const Guard faces = guard_of(hull, set_of(design_.memory, rank_ + 1, known));
    for (const Guard& face : faces.kind == Guard::Kind::All ? faces.operands : std::vector{faces}) {
      add(face.value);
      if (face.kind == Guard::Kind::Zero) add(-face.value);
    }
  }

  /// A load is ahead of the array by its banks, and a store behind by its own. So that many windows must lie between a
  /// value's drain and its feed, whichever counter the two differ in.
  void keep_distance(const PortBuffer& buffer) {
    int64_t windows = 2;
    for (const PortBuffer& other : array_.port_buffers)
      if (other.memory == buffer.memory)
        windows += other.banks + (other.late - other.early) / longest_window(array_, other.windows);
    const int64_t chunk = buffer.windows.chunk;
    for (size_t at = buffer.windows.level + (chunk > 0 ? 1 : 0); at-- > 1 && windows > 1;) {
      Counter& counter = array_.counters[at];
      const int64_t span = at == step_ ? chunk : 1;
      counter.fewest = std::clamp(windows * span, counter.fewest, counter.extent);
      windows = ceil_div(windows, ceil_div(counter.fewest, span));
    }
  }

  /// The skew keeps a box in use after its window, and the windows of the other banks must last as long.
  void lengthen_windows() {
    Counter& step = array_.counters[step_];
    const int64_t stride = stride_of(array_, step_);
    const auto steps_needed = [&](const PortBuffer& buffer) {
      return std::max<int64_t>(1,
                               ceil_div(buffer.late - buffer.early, std::max<int64_t>(buffer.banks - 1, 1) * stride));
    };
    int64_t granule = 1;
    for (const PortBuffer& buffer : array_.port_buffers) {
      if (buffer.windows.chunk > 0)
        granule =
            std::max<int64_t>(granule, std::bit_ceil<uint64_t>(std::min(steps_needed(buffer), buffer.windows.chunk)));
      if (buffer.windows.chunk == 0 && buffer.windows.level > 0)
        step.fewest = std::clamp(steps_needed(buffer), step.fewest, step.extent);
    }
    if (step.has_bounds() && granule > 1) round_steps(granule);
    for (PortBuffer& buffer : array_.port_buffers) {
      const int64_t chunk = buffer.windows.chunk;
      if (chunk == 0 && buffer.windows.level == 0) continue;
      int64_t shortest = step.has_bounds() ? step.fewest : step.extent;
      if (chunk > 0) shortest = step.has_bounds() ? std::min(granule, chunk) : (step.extent - 1) % chunk + 1;
      buffer.banks = std::max(buffer.banks, 1 + ceil_div(buffer.late - buffer.early, shortest * stride));
    }
  }

  /// Makes each pass a multiple of that many steps.
  void round_steps(int64_t granule) {
    Counter& step = array_.counters[step_];
    const auto down = [&](const Affine& value) {
      return granule * floor_div(value - step.first, granule) + step.first;
    };
    for (Affine& low : step.lows) low = down(low);
    for (Affine& high : step.highs) high = down(high) + (granule - 1);
    const int64_t extent = granule * ceil_div(step.extent, granule);
    step.fewest = std::min(extent, granule * (ceil_div(step.fewest, granule) + (step.lows.empty() ? 0 : 1)));
    if (extent == step.extent) return;
    const Guard is_old = Guard::at_most(Affine::index(axes_ + step_), Affine::number(step.first + step.extent - 1));
    step.extent = extent;
    array_.busy = array_.busy && is_old;
    for (Signal& signal : array_.signals)
      for (Case& option : signal.cases)
        if (!option.guard.is_always()) option.guard = option.guard && is_old;
    for (std::vector<Port>* ports : {&array_.feeds, &array_.drains})
      for (Port& port : *ports) port.guard = port.guard && is_old;
  }

  Design& design_;
  Array& array_;
  size_t axes_;
  size_t rank_;
  size_t step_;
};

/// Keeps a local variable on the chip from the first stage that uses it to the last, unless the plan has buffers for
/// all its uses.
void keep_unless_buffered(Design& design, VariableId id, const Design& at_bounds) {
  std::vector<size_t> users;
  bool is_buffered = true;
  for (size_t stage = 0; stage < design.arrays.size(); ++stage) {
    const Array& array = design.arrays[stage];
    const auto note_use = [&](bool has_buffer) {
      users.push_back(stage);
      is_buffered = is_buffered && has_buffer;
    };
    if (std::ranges::count(looked_up_by(array), id) > 0) note_use(false);
    for (const bool is_store : {false, true}) {
      const auto serves = [&](const PortBuffer& buffer) {
        return buffer.is_store == is_store && is_same(at_bounds, buffer.memory, design, id);
      };
      if (std::ranges::count(is_store ? array.drains : array.feeds, id, &Port::memory) > 0)
        note_use(std::ranges::any_of(at_bounds.arrays[stage].port_buffers, serves));
    }
  }
  if (is_buffered) return;
  for (size_t stage = users.front(); stage <= users.back(); ++stage) design.arrays[stage].resident.push_back(id);
}

}  // namespace

void add_open_buffers(Design& design, const Design& at_bounds) {
  for (VariableId id = 0; id < std::ssize(design.memory.variables); ++id)
    if (design.memory.variables[id].role == Variable::Role::Local) keep_unless_buffered(design, id, at_bounds);
  for (size_t stage = 0; stage < design.arrays.size(); ++stage)
    OpenBuffers(design, stage).add(at_bounds, at_bounds.arrays[stage]);
}

}  // namespace systole::mapping
