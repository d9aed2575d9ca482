// The part of `validate` that is about external memory. Whether each element is in time is left to the run.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "mapping/array/inspect.h"
#include "mapping/array/memory_figures.h"
#include "mapping/array/validate.h"
#include "mapping/array/windows.h"
#include "runtime/limits.h"

namespace systole::mapping {
namespace {

void require(bool holds, const std::string& path, const std::string& complaint) {
  if (!holds) throw Damage(path, complaint);
}

/// Whether a value or guard uses only the counters that a window fixes.
bool is_fixed_in(const Array& array, const Windows& windows, const Guard& guard) {
  const auto is_fixed = [&](const auto& term) {
    const int counter = term.first - static_cast<int>(array.axes.size());
    return counter >= 0 && counter < windows.level + (windows.chunk > 0 ? 1 : 0);
  };
  return std::ranges::all_of(guard.value.indices, is_fixed) &&
         std::ranges::all_of(
             guard.value.quotients,
             [&](const auto& part) { return is_fixed_in(array, windows, {.value = part.numerator}); }) &&
         std::ranges::all_of(guard.operands, [&](const Guard& part) { return is_fixed_in(array, windows, part); });
}

void check_windows(const Array& array, const Windows& windows, size_t rank, const std::string& path) {
  const int step = static_cast<int>(step_of(array.counters));
  require(windows.level >= 0 && windows.level <= step, path + ".level", "is out of range");
  require(windows.chunk == 0 ||
              (windows.chunk > 0 && windows.chunk <= array.counters[step].extent && windows.level == step),
          path + ".chunk", "is out of range");
  const auto are_bounds = [&](const std::vector<Affine>& bounds) {
    return !bounds.empty() &&
           std::ranges::all_of(bounds, [&](const Affine& it) { return is_fixed_in(array, windows, {.value = it}); });
  };
  for (const Region& region : windows.regions)
    require(region.lows.size() == rank && region.highs.size() == rank && is_fixed_in(array, windows, region.when) &&
                std::ranges::all_of(region.lows, are_bounds) && std::ranges::all_of(region.highs, are_bounds),
            path + ".regions", "need bounds for each dimension, in the counters that a window fixes");
}

void check_buffer(const Design& design, const Array& array, const PortBuffer& buffer, const std::string& path) {
  const std::vector<Port>& ports = buffer.is_store ? array.drains : array.feeds;
  const auto is_own = [&](int at) { return at >= 0 && at < std::ssize(ports) && ports[at].memory == buffer.memory; };
  require(!buffer.ports.empty() && std::ranges::all_of(buffer.ports, is_own), path + ".ports", "aren't of its memory");
  const Variable& variable = design.memory.variables[buffer.memory];
  const auto is_positive = [](int64_t extent) { return extent > 0; };
  long double bytes = bytes_of(variable.type);
  for (const int64_t extent : buffer.view) bytes *= extent;
  const bool is_reshaped = std::ranges::all_of(buffer.view, is_positive) && bytes == bytes_of(variable);
  require(!buffer.view.empty() && (is_reshaped || buffer.view == variable.shape({})), path + ".view",
          "isn't a shape of its memory");
  require(buffer.bank.size() == buffer.view.size() && std::ranges::all_of(buffer.bank, is_positive) && buffer.banks > 0,
          path + ".bank", "is empty, or of another rank");
  require(buffer.banks <= limits::counted_windows, path + ".banks", "are too many");
  require(!buffer.slides || (*buffer.slides >= 0 && *buffer.slides < std::ssize(buffer.view) && buffer.banks > 1 &&
                             !buffer.is_store && !buffer.parts),
          path + ".slides", "is no dimension along which this buffer can slide");
  check_windows(array, buffer.windows, buffer.view.size(), path + ".windows");
  if (buffer.parts) check_windows(array, *buffer.parts, buffer.view.size(), path + ".parts");
}

bool is_loaded_whole(const Array& array, const PortBuffer& buffer) {
  Bounds box;
  return !buffer.is_store && buffer.windows.level == 0 && buffer.windows.chunk == 0 &&
         find_box(buffer.windows.regions, first_reading(array.counters, array.axes.size()), box) &&
         std::ranges::equal(box, buffer.view, {}, &Interval::extent);
}

}  // namespace

void validate_memory(const Design& design) {
  require(design.bandwidth == 0 || (design.bandwidth > 0 && design.bounds_memory), "bandwidth", "is out of range");
  const std::vector<Variable>& variables = design.memory.variables;
  std::set<VariableId> on_chip;  // Whole, at the end of the stage before.
  std::set<VariableId> drained;
  for (size_t stage = 0; stage < design.arrays.size(); ++stage) {
    const Array& array = design.arrays[stage];
    const std::string path = fmt::format("arrays[{}].program", stage);
    require(design.bounds_memory || (array.port_buffers.empty() && array.resident.empty()), path,
            "has buffers, but bounds_memory isn't set");
    if (!design.bounds_memory) continue;
    for (const VariableId id : array.resident) {
      const bool is_new =
          id >= 0 && id < std::ssize(variables) && variables[id].role == Variable::Role::Local && !drained.contains(id);
      require(is_new || on_chip.contains(id), path + ".resident", "names what isn't on the chip");
    }
    on_chip = {array.resident.begin(), array.resident.end()};
    std::array served{Vector(array.feeds.size()), Vector(array.drains.size())};
    for (size_t at = 0; at < array.port_buffers.size(); ++at) {
      const PortBuffer& buffer = array.port_buffers[at];
      check_buffer(design, array, buffer, fmt::format("{}.port_buffers[{}]", path, at));
      for (const int port : buffer.ports) ++served[buffer.is_store][port];
    }
    for (const bool is_drain : {false, true})
      for (size_t at = 0; at < served[is_drain].size(); ++at)
        require(served[is_drain][at] + on_chip.count((is_drain ? array.drains : array.feeds)[at].memory) == 1,
                fmt::format("{}.{}[{}]", path, is_drain ? "drains" : "feeds", at),
                "needs one buffer, or a resident memory");
    for (const VariableId id : looked_up_by(array))
      require(variables[id].is_given() || on_chip.contains(id), path + ".resident", "lacks a buffer that PEs look up");
    for (const Port& drain : array.drains) drained.insert(drain.memory);
    for (const PortBuffer& buffer : array.port_buffers)
      if (variables[buffer.memory].is_given() && is_loaded_whole(array, buffer)) on_chip.insert(buffer.memory);
  }
}

}  // namespace systole::mapping
