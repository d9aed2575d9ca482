#include "backend/verilog/preamble.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "backend/verilog/netlist/code.h"
#include "backend/verilog/top.h"
#include "ir/print.h"
#include "mapping/array/inspect.h"
#include "mapping/array/pipeline.h"

namespace systole::verilog {
namespace {

using netlist::Code;

constexpr std::string_view protocol = R"(// PORTS
// clk    Everything happens on its rising edge.
// rst    Synchronous, active high. One cycle is enough, and none is needed between problems.
// start  Begins a problem in a cycle in which idle is high. Hold it high to run problems back to back.
// done   High for one cycle, after the last output beat has left. idle is then high again.
)";

constexpr std::string_view stream_protocol = R"(//
// Each input and output X is a stream with X_data, X_valid and X_ready. A beat moves in a cycle in which both valid and
// ready are high, only between start and done. Either side may stall at any time. Don't let valid wait for ready, or
// one stream for another. A beat's first element is in the lowest bits; lanes past the end of a line are padding.
)";

constexpr std::string_view overlap_protocol =
    R"(//        Problems overlap: idle is high again as soon as the next one may start, and each gives its own done.
)";

constexpr std::string_view bus_protocol = R"(//
// The variables lie in a memory behind the AXI4 master m_axi, each dense in row-major order and little-endian. X_base
// is the address of X, a multiple of its element's size, and is sampled at the start.
)";

std::string matrix(const Matrix& rows) {
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (const Vector& row : rows) texts.push_back(tuple_text(row));
  return fmt::to_string(fmt::join(texts, " "));
}

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

void describe_array(Code& code, const Array& array, bool has_fixed_sizes) {
  const Mapping& mapping = array.mapping;
  const Figures& figures = array.figures;
  std::vector<std::string> axes;
  axes.reserve(array.axes.size());
  for (const Axis& axis : array.axes)
    axes.push_back(fmt::format("{} = {}..{}", axis.name, axis.first, axis.first + axis.extent - 1));
  code.comment(fmt::format("ARRAY for {}", fmt::join(array.variables, ", ")));
  code.comment(fmt::format("A {}{} array of {} at {}.", mapping.folded ? "folded " : "", name_of(array.topology),
                           counted(figures.pe_count, "PE"), fmt::join(axes, ", ")));
  code.comment(fmt::format("Over ({}): schedule {}, allocation {}.", fmt::join(mapping.indices, ","),
                           tuple_text(mapping.schedule), matrix(mapping.allocation)));
  if (array.pipeline)
    code.comment(
        fmt::format("Its PEs are pipelines of {}.", counted(systole::mapping::stages_of(array).depth(), "stage")));
  if (has_fixed_sizes)
    code.comment(fmt::format("It takes {}: {} to load, {} to compute and {} to drain.",
                             counted(figures.running_cycles(), "cycle"), figures.load, figures.steps, figures.drain));
  code.comment("");
}

/// `A[1..4, s] for s = 1..8`
std::string beat_order(const System& names, const Memory& memory) {
  const Layout& stream = memory.stream;
  const Shape groups = stream.group_shape();
  const bool is_reversed = memory.is_direct() && memory.skew.is_reversed;
  const bool has_one_loop = std::ranges::count(groups, 1) + 1 == std::ssize(groups);
  std::vector<std::string> subscripts;
  std::vector<std::string> loops;
  for (size_t at = 0; at < groups.size(); ++at) {
    const int64_t lanes = at == stream.dimension ? stream.lanes : 1;
    const std::string first = to_string(names, stream.first[at]);
    if (groups[at] == 1) {
      subscripts.push_back(lanes == 1 ? first
                                      : fmt::format("{}..{}", first, to_string(names, stream.first[at] + (lanes - 1))));
      continue;
    }
    const std::string name = has_one_loop ? "s" : fmt::format("s{}", at + 1);
    const Affine reach =
        uses_params(stream.extents[at]) ? stream.extents[at] - 1 : Affine::number(lanes * (groups[at] - 1));
    const std::string last = to_string(names, stream.first[at] + reach);
    subscripts.push_back(lanes == 1 ? name : fmt::format("{0}..{0}+{1}", name, lanes - 1));
    loops.push_back(is_reversed ? fmt::format("{} = {} down to {}", name, last, first)
                                : fmt::format("{} = {}..{}", name, first, last));
    if (lanes > 1) loops.back() += fmt::format(" by {}", lanes);
  }
  std::string text = memory.variable.name;
  if (!subscripts.empty()) text += fmt::format("[{}]", fmt::join(subscripts, ", "));
  if (!loops.empty()) text += fmt::format(" for {}", fmt::join(loops, ", and within that "));
  return text;
}

const char* role_of(const Memory& memory) {
  return memory.is_input() ? "Input " : memory.is_output() ? "Output" : "Buffer";
}

void describe_stream(Code& code, const System& names, const Memory& memory) {
  const char* when = memory.is_input() ? "before the array runs" : "after the array has run";
  code.comment(fmt::format("{} {}_data: {} of {} x {}, {}: {}", role_of(memory), memory.stem,
                           memory.stream.is_open() ? "beats" : counted(memory.stream.groups(), "beat"),
                           memory.stream.lanes, name_of(memory.variable.type),
                           memory.is_direct() ? "while the array runs" : when, beat_order(names, memory)));
  if (memory.has_last) code.comment(fmt::format("       {}_last is high with its last beat.", memory.stem));
}

void describe_external(Code& code, const System& names, const Memory& memory) {
  std::vector<std::string> ranges;
  for (const Range& range : memory.variable.box)
    ranges.push_back(fmt::format("{}..{}", to_string(names, range.first), to_string(names, range.last)));
  code.comment(fmt::format("{} {}_base: {}[{}] of {}, {} each", role_of(memory), memory.stem, memory.variable.name,
                           fmt::join(ranges, ", "), name_of(memory.variable.type),
                           counted(bytes_of(memory.variable.type), "byte")));
}

std::string describe_sizes(const Design& design) {
  std::vector<std::string> sizes;
  for (size_t id = 0; id < design.sizes.size(); ++id) {
    const std::string& name = design.memory.params[id].name;
    const auto open = std::ranges::find(design.open_sizes, ParamId(id), &OpenSize::param);
    sizes.push_back(open == design.open_sizes.end() ? fmt::format("{} = {}", name, design.sizes[id])
                    : open->bound                   ? fmt::format("{} up to {}", name, *open->bound)
                                                    : "any " + name);
  }
  return fmt::to_string(fmt::join(sizes, ", "));
}

std::string describe_period(const Chip& chip) {
  if (!chip.overlap) return "";
  if (chip.fixed_period()) return fmt::format(" One can start every {}.", *chip.fixed_period());
  const Overlap& overlap = *chip.overlap;
  return fmt::format("\nThe next can start after max({}, {}) cycles, if its own {} is at least {}.",
                     to_string(chip.design.memory, overlap.stride * overlap.steps), overlap.stride * overlap.fewest,
                     chip.design.memory.params[*overlap.param].name, overlap.shortest);
}

std::string describe_time(const Chip& chip) {
  const int64_t cycles = cycles_from_start_to_done(chip);
  if (chip.endless) {
    const auto [param, stream, lead, period, steady, pretended] = *chip.endless;
    return fmt::format("From start to done a problem takes {} for each unit of {}, and {} more, if nothing stalls.",
                       counted(period, "cycle"), chip.design.memory.params[param].name, cycles - period * pretended);
  }
  return fmt::format("From start to done a problem takes {}{}{}, if nothing stalls.{}",
                     chip.has_fixed_time() ? "" : "about ", counted(cycles, "cycle"),
                     chip.design.open_sizes.empty() ? "" : " at the greatest sizes", describe_period(chip));
}

}  // namespace

std::string write_preamble(const System& system, const Chip& chip) {
  const System& names = chip.design.memory;
  Code code;
  code.comment(fmt::format("Systole wrote {}{}{}.", chip.name, system.params.empty() ? "" : " for ",
                           describe_sizes(chip.design)));
  const std::string time = describe_time(chip);
  for (const llvm::StringRef line : llvm::split(time, '\n')) code.comment(line);
  code.comment("");
  code.comment("EQUATIONS");
  for (const Equation& equation : system.equations) code.quote(to_string(system, equation));
  code.comment("");
  for (const Array& array : chip.design.arrays) describe_array(code, array, chip.design.open_sizes.empty());
  code.lines(protocol);
  if (chip.overlap) code.lines(overlap_protocol);
  for (const auto& [param, bound] : chip.design.open_sizes)
    if (bound)
      code.comment(fmt::format("{}  The size {}, which is sampled at the start.", chip.size_ports[param],
                               names.params[param].name));
  for (const Alarm::Id id : chip.alarms)
    code.lines(fmt::format("// {}  {} {}.\n", alarms[id].port,
                           chip.overlap ? "High with a problem's done if" : "High, until the next start, once",
                           alarms[id].cause));
  code.lines(chip.design.bounds_memory ? bus_protocol : stream_protocol);
  code.comment("");
  for (const Memory* memory : chip.streams()) describe_stream(code, names, *memory);
  for (const Memory& memory : chip.memories)
    if (memory.is_external()) describe_external(code, names, memory);
  code.blank();
  return code.text();
}

}  // namespace systole::verilog
