#include "api/pipeline_summary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "api/text_table.h"
#include "mapping/array/labels.h"
#include "mapping/array/pipeline.h"

namespace systole {
namespace {

using mapping::PipelineStages;

std::string describe_limit(const Array& array, const std::vector<std::string>& labels) {
  const std::optional<mapping::LimitingLoop> loop = mapping::limiting_loop(array);
  if (!loop) return "";
  std::vector<std::string> wires;
  std::vector<std::string> operators;
  for (const SignalId wire : loop->wires) wires.push_back(labels[wire]);
  for (const Expr* node : loop->operators)
    operators.push_back(fmt::format("{}={}", operation(node->op).name, mapping::latency_of(*node, *array.pipeline)));
  return fmt::format("    The loop through {} limits the rate: with {}, a PE starts a point every {} cycles.\n",
                     fmt::join(wires, ", "), fmt::join(operators, ", "),
                     std::ranges::find(array.counters, Counter::Role::Phase, &Counter::role)->extent);
}

}  // namespace

std::string describe_pipeline(const Array& array) {
  if (!array.pipeline) return "";
  const PipelineStages stages = mapping::stages_of(array);
  const std::vector<std::string> labels = signal_labels(array);
  std::vector<TextRow> rows;
  for (const mapping::PipelineUnit& unit : mapping::units_of(array))
    rows.push_back({to_string(unit.slot), std::string(unit.name), "for " + labels[unit.wire]});
  return fmt::format("\n  Pipeline of {} stage{}\n{}{}", stages.depth(), stages.depth() == 1 ? "" : "s",
                     text_table(rows, 4), describe_limit(array, labels));
}

}  // namespace systole
