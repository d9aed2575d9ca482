#include "backend/verilog/verilog.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/verilog/bench.h"
#include "backend/verilog/floats/floats.h"
#include "backend/verilog/netlist/print.h"
#include "backend/verilog/preamble.h"
#include "backend/verilog/top.h"
#include "ir/analysis/budget.h"
#include "ir/traverse.h"
#include "mapping/array/timeline.h"
#include "runtime/limits.h"

namespace systole {
namespace {

void require_within_limits(const Design& design) {
  const auto require = [](int64_t count, const std::string& what) {
    if (count <= limits::verilog_count) return;
    throw Error(fmt::format("{}, but Verilog is emitted for at most {}", what, limits::verilog_count))
        .help("choose smaller sizes, and run the module once for each block of the problem");
  };
  for (const Array& array : design.arrays) {
    // Such a design counts its passes, and not its cycles.
    const bool counts_passes = design.bounds_memory || (!design.open_sizes.empty() && mapping::skips(array));
    require(counts_passes ? 0 : array.figures.running_cycles(),
            fmt::format("the array takes {} cycles", array.figures.cycles()));
    require(array.figures.pe_count, fmt::format("the array has {} PEs", array.figures.pe_count));
    const auto reach = [&](const auto& line) {
      const int64_t farthest = std::max(std::abs(line.first), std::abs(line.first + line.extent - 1));
      require(farthest, fmt::format("the array's {} reaches {}", line.name, farthest));
    };
    std::ranges::for_each(array.axes, reach);
    std::ranges::for_each(array.counters, reach);
  }
  for (const Variable& variable : design.memory.variables) {
    const Shape shape = variable.shape(design.sizes);
    int64_t elements = 1;
    for (const int64_t extent : shape) {
      elements *= std::min(extent, limits::verilog_count + 1);
      require(elements, fmt::format("'{}' has {} elements", variable.name, fmt::join(shape, "×")));
    }
  }
}

}  // namespace

void require_hardware(const System& system) { netlist::require_float_operators(system); }

double simulation_effort(const System& system) {
  constexpr double wide_product_effort = 16;
  double effort = 1;
  for (const Equation& equation : system.equations) {
    any_node(*equation.value, [&](const Expr& node) {
      const bool multiplies = node.op == Op::Mul || node.op == Op::Div || node.op == Op::Mod;
      if (multiplies && is_integer(node.type) && node.type.bits > 32) effort += wide_product_effort;
      if (!netlist::is_float_operation(node)) return false;
      // A change ripples through each row of a divider many times.
      const bool has_rows = node.op == Op::Div || node.op == Op::Sqrt;
      effort += has_rows ? node.type.bits * node.type.bits / 128.0 : is_complex(node.type) ? 16 : 4;
      return false;
    });
  }
  return effort;
}

std::string verilog_name(std::string_view name) { return netlist::Names().fresh(name); }

VerilogFiles emit_verilog(const System& system, const Design& design, std::string_view name,
                          const std::optional<Stimuli>& stimuli) {
  require_hardware(system);
  require_within_limits(design);
  return finish_within(limits::mapping_operations, "writing the Verilog", [&] {
    verilog::Chip chip(design, verilog_name(name));
    std::string modules = to_verilog(verilog::write_top(chip));
    for (const netlist::Module& module : chip.parts.modules()) modules += to_verilog(module);
    VerilogFiles files = stimuli ? verilog::write_stimuli(chip, *stimuli) : VerilogFiles{};
    if (stimuli) files[chip.name + "_tb.v"] = verilog::write_bench(chip, stimuli->sizes, !stimuli->expected.empty());
    files[chip.name + ".v"] = fmt::format("{}`default_nettype none\n\n{}`default_nettype wire\n",
                                          verilog::write_preamble(system, chip), modules);
    return files;
  });
}

}  // namespace systole
