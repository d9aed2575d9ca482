#include "backend/simulator/trace/stage_labels.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "mapping/array/pipeline.h"

namespace systole {

std::vector<std::string> stage_labels(const Array& array) {
  std::vector<std::vector<std::string_view>> operators;
  for (const mapping::PipelineUnit& unit : mapping::units_of(array)) {
    operators.resize(std::max<size_t>(operators.size(), unit.slot.ready));
    for (int64_t stage = unit.slot.start; stage < unit.slot.ready; ++stage)
      if (std::ranges::count(operators[stage], unit.name) == 0) operators[stage].push_back(unit.name);
  }
  std::vector<std::string> labels;
  labels.reserve(operators.size());
  for (const std::vector<std::string_view>& names : operators)
    labels.push_back(fmt::format("stage {}{}{}", labels.size() + 1, names.empty() ? "" : ": ", fmt::join(names, ", ")));
  return labels;
}

}  // namespace systole
