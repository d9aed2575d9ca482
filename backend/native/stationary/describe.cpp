#include "backend/native/stationary/describe.h"

#include <fmt/ranges.h>

#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

std::string listed(std::vector<std::string> words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  const std::string last = std::move(words.back());
  words.pop_back();
  return fmt::format("{} and {}", fmt::join(words, ", "), last);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_tile(const Tiling& tiling) {
  const std::string along = list_names(tiling.nest.names, {tiling.lane_index});
  const std::string_view type = name_of(tiling.nest.accumulators.front().type);
  std::string columns = tiling.lanes == 1
                            ? counted(tiling.vectors, fmt::format("{} scalar", type))
                            : fmt::format("{} of {} {} lanes", counted(tiling.vectors, "vector"), tiling.lanes, type);
  if (!along.empty()) columns += " along " + along;
  if (tiling.rows == 1) return "register tile: " + columns;
  return fmt::format("register tile: {} rows along {} by {}", tiling.rows,
                     list_names(tiling.nest.names, {tiling.row_index}), columns);
}

std::string packed_variables(const System& system, const Tiling& tiling) {
  std::set<std::string> names;
  for (const Operand& operand : tiling.operands) {
    if (!operand.is_packed) continue;
    any_node(*operand.value, [&](const Expr& node) {
      if (node.variable >= 0) names.insert(system.variables[node.variable % system.variables.size()].name);
      return false;
    });
  }
  return listed({names.begin(), names.end()});
}

}  // namespace

std::string list_names(const std::map<IndexId, std::string>& names, const std::vector<IndexId>& indices) {
  std::vector<std::string> words;
  for (const IndexId index : indices) {
    if (names.contains(index)) words.push_back(names.at(index));
  }
  return listed(std::move(words));
}

std::vector<std::string> describe(const System& system, const Tiling& tiling) {
  std::vector<std::string> lines = {describe_tile(tiling)};
  if (tiling.steps_a_turn > 1) lines.back() += fmt::format(", {} steps a turn", tiling.steps_a_turn);
  if (tiling.nest.flow) lines.emplace_back("other values pass from row to row of the tile in registers");
  if (tiling.steps_in_blocks)
    lines.push_back(
        fmt::format("arrays that run along the steps are transposed in blocks of {0} by {0}", tiling.lanes));
  if (tiling.step_condition) lines.emplace_back("steps that can change no lane are skipped");
  if (tiling.dot_product) {
    lines.push_back(fmt::format("dot-product instructions take {} steps at once", tiling.dot_product->steps));
  }
  if (const std::string packed = packed_variables(system, tiling); !packed.empty()) {
    lines.push_back(fmt::format("{} packed for blocks of up to {} rows, {} columns and {} steps", packed,
                                tiling.block_rows, tiling.block_columns, tiling.block_steps));
  }
  if (!tiling.nest.steps.is_always()) lines.emplace_back("tiles at the edges of the domain are masked");
  return lines;
}

}  // namespace systole::native::stationary
