#include "backend/picture/captions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <numbers>

#include "backend/picture/canvas/label.h"
#include "ir/print.h"
#include "mapping/array/labels.h"
#include "mapping/array/pipeline.h"

namespace systole::picture {

std::string program_name(const Design& design) {
  return design.memory.source ? std::filesystem::path(design.memory.source->name).stem().string() : "array";
}

std::string stage_name(const Design& design, size_t stage) {
  if (design.arrays.size() == 1) return program_name(design);
  return fmt::format("{}, stage {} ({})", program_name(design), stage + 1,
                     computed_labels(design.arrays[stage]).front());
}

std::string array_title(const Design& design, size_t stage) {
  static constexpr std::array shapes{"linear array", "mesh", "hexagonal array"};
  const Array& array = design.arrays[stage];
  return fmt::format("{}: {}{} of {}", stage_name(design, stage), array.mapping.folded ? "folded " : "",
                     shapes[static_cast<size_t>(array.topology)], counted(array.figures.pe_count, "PE"));
}

std::string array_facts(const Design& design, size_t stage) {
  const Array& array = design.arrays[stage];
  const Mapping& mapping = array.mapping;
  std::vector<std::string> facts;
  if (!design.sizes.empty()) facts.push_back(describe_sizes(design.memory, design.sizes));
  if (!mapping.indices.empty())
    facts.push_back(
        fmt::format("schedule {} over ({})", tuple_text(mapping.schedule), fmt::join(mapping.indices, ",")));
  if (mapping.projection.size() == 1) facts.push_back("projection " + tuple_text(mapping.projection.front()));
  if (!mapping.outer.empty()) facts.push_back(fmt::format("outer time {}", fmt::join(mapping.outer, ", ")));
  int64_t tiles = 1;
  int64_t cluster = 1;
  for (const Counter& counter : array.counters) {
    if (counter.role == Counter::Role::Tile) tiles *= counter.extent;
    if (counter.role == Counter::Role::Cluster) cluster *= counter.extent;
  }
  if (tiles > 1) facts.push_back(counted(tiles, "tile"));
  if (cluster > 1) facts.push_back(fmt::format("each PE stands for {}", cluster));
  if (array.pipeline) facts.push_back(counted(mapping::stages_of(array).depth(), "pipeline stage") + ", in yellow");
  facts.push_back(
      fmt::format("{} in {}", counted(array.figures.steps, "step"), counted(array.figures.cycles(), "cycle")));
  return fmt::to_string(fmt::join(facts, " · "));
}

std::string port_label(const Design& design, const Array& array, const Port& port, const Vector& element) {
  const Variable& memory = design.memory.variables[port.memory];
  const Notation& notation =
      memory.role == Variable::Role::Local ? array.signals[port.signal].notation : memory.notation;
  return element_label(memory_label(design, port.memory), element, notation.superscripts);
}

std::string kind_title(const PeKind& kind) {
  const bool one = kind.count == 1;
  if (kind.equations.empty()) return counted(kind.count, "PE") + (one ? " passes values on" : " pass values on");
  return counted(kind.count, "PE") + (one ? " computes" : " compute");
}

std::string describe_motion(const Link& link) {
  if (link.delay == 0) return link.from == link.to ? "is broadcast" : "moves with no delay";
  if (link.shifts) return link.from == link.to ? "is shifted in" : "is shifted out";
  if (!is_zero(link.direction)) return fmt::format("moves, delay {}", link.delay);
  return link.delay == 1 ? "stays in its PE" : fmt::format("stays in its PE, delay {}", link.delay);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view symbol_of(Op op) {
  static const std::map<Op, std::string_view> symbols{
      {Op::Sub, "−"},   {Op::Neg, "−"},      {Op::Mul, "×"},       {Op::Div, "÷"},         {Op::Sqrt, "√"},
      {Op::Equal, "="}, {Op::NotEqual, "≠"}, {Op::LessEqual, "≤"}, {Op::GreaterEqual, "≥"}};
  const auto found = symbols.find(op);
  return found != symbols.end() ? found->second : spelling_of(op);
}

std::string_view arrow_towards(Point heading) {
  static constexpr std::array arrows{"→", "↘", "↓", "↙", "←", "↖", "↑", "↗"};
  return arrows[floor_mod(std::lround(std::atan2(heading.y, heading.x) * 4 / std::numbers::pi), 8)];
}

}  // namespace systole::picture
