#include "mapping/open_sizes.h"

#include <algorithm>
#include <utility>

#include "ir/print.h"
#include "mapping/array/memory_figures.h"
#include "mapping/array/windows.h"
#include "mapping/fold/assemble.h"
#include "mapping/localize/notation.h"
#include "mapping/localize/stages.h"
#include "mapping/memory/fit.h"
#include "mapping/memory/open_buffers.h"
#include "mapping/search/latency.h"
#include "mapping/search/search.h"

namespace systole::mapping {
namespace {

/// No stream gets this long.
constexpr int64_t endless_size = int64_t{1} << 62;

int64_t sram_of(const Design& design, const Array& array) {
  int64_t bytes = 0;
  for (const PortBuffer& buffer : array.port_buffers) bytes += bytes_of(design, buffer);
  for (const VariableId id : array.resident) {
    int64_t size = bytes_of(design.memory.variables[id].type);
    for (const int64_t extent : design.memory.variables[id].shape(design.sizes)) size *= extent;
    bytes += size;
  }
  return bytes;
}

/// The search runs at the bounds, so it has no array for a stage that has work only at smaller sizes.
void require_work_at_bounds(const PreparedSystem& program, const Sizes& bounds, const MappingOptions& options) {
  const isl::set sizes = allowed_sizes(within_bounds(program.system, bounds, options.open_sizes));
  const auto has_work = [&](VariableId id) { return !program.placed[id].intersect_params(sizes).is_empty(); };
  for (const auto& stage : split_into_stages(program).stages) {
    if (!is_empty_at(program, *stage, bounds) || std::ranges::none_of(stage->variables, has_work)) continue;
    throw Error(fmt::format("{} has nothing to compute at the bounds, {}, but has at smaller sizes",
                            labels_computed(program, *stage), describe_sizes(program.system, bounds)))
        .note("the arrays are chosen at the bounds")
        .help(fmt::format("give {} bounds at which it has work", options.names.max));
  }
}

}  // namespace

Design with_open_sizes(const PreparedSystem& program, const std::vector<ArrayPlan>& plans, const Design& at_bounds,
                       const MappingOptions& options) {
  require_work_at_bounds(program, at_bounds.sizes, options);
  const Sizing sizing(at_bounds.sizes, program.system, options.open_sizes);
  MemoryBuilder memory(program, sizing);
  std::vector<Array> arrays;
  for (const ArrayPlan& plan : plans) {
    ArrayPlanner planner(sizing, plan.space_time->fixed());
    arrays.push_back(assemble(program, plan_with_stages(program, planner, plan.candidate), memory, Assembly::Whole));
    arrays.back().figures = at_bounds.arrays[arrays.size() - 1].figures;
  }
  Design design = memory.design();
  design.arrays = std::move(arrays);
  design.open_sizes = options.open_sizes;
  design.bounds_memory = at_bounds.bounds_memory;
  design.bandwidth = at_bounds.bandwidth;
  if (design.bounds_memory) add_open_buffers(design, at_bounds);
  return design;
}

Design within_sram(const MappingOptions& options, const std::function<Design(const MappingOptions&)>& derive) {
  if (options.open_sizes.empty() || !options.memory.sram) return derive(options);
  const int64_t given = *options.memory.sram;
  MappingOptions tried = options;
  int64_t& room = *tried.memory.sram;
  for (bool is_least = false;;) {
    Design design;
    try {
      design = derive(tried);
    } catch (const SramShortage& error) {
      if (!error.shortage.limit.empty() || std::exchange(is_least, true)) throw;
      room = error.shortage.needed;
      continue;
    }
    int64_t bytes = 0;
    for (const Array& array : design.arrays) bytes = std::max(bytes, sram_of(design, array));
    if (bytes <= given) return design;
    if (is_least) throw SramShortage({"", bytes, given}, options.names);
    room = std::max<int64_t>(room - std::clamp(bytes - given, room / 8 + 1, room / 2 + 1), 0);
  }
}

System within_bounds(System system, const Sizes& sizes, const std::vector<OpenSize>& open) {
  for (size_t id = 0; id < sizes.size(); ++id) {
    const auto size = std::ranges::find(open, ParamId(id), &OpenSize::param);
    const Affine param = Affine::param(id);
    system.allowed = system.allowed &&
                     (size == open.end() ? Guard::equal(param, Affine::number(sizes[id]))
                                         : Guard::at_most(param, Affine::number(size->bound.value_or(endless_size))));
  }
  return system;
}

}  // namespace systole::mapping
