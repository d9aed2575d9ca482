#include "backend/native/tiled/tiled.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/stationary/describe.h"
#include "backend/native/tiled/sharing.h"
#include "backend/native/tiled/walk.h"

namespace systole::native {
namespace tiled {
namespace {

/// Of the small boxes along the edges of a band, for each cell of it.
constexpr double cycles_a_band_cell = 400;
/// What the short lines of small boxes add to each point, where no register tile takes it.
constexpr double cycles_in_small_boxes = 0.4;

class TiledKernel final : public Kernel {
 public:
  TiledKernel(const Request& request, Schedule schedule)
      : system_(request.plan.system), model_(request.model()), schedule_(std::move(schedule)) {}

  std::vector<std::string> explain() const override {
    const Placement& placement = schedule_.placement;
    std::vector<std::string> lines = {
        fmt::format("dependences run one way along {}, so the space is halved into tiles that run in order",
                    stationary::list_names(placement.names, placement.coordinates))};
    for (const Update& update : schedule_.updates) {
      const VariableId array = placement.statements[update.statements.front()].equation.variable;
      lines.push_back(fmt::format("full tiles keep {} in registers through the steps of {}",
                                  system_.variables[array % system_.variables.size()].name,
                                  placement.names.at(update.tiling.step_index())));
      std::ranges::move(stationary::describe(system_, update.tiling), std::back_inserter(lines));
    }
    lines.push_back(fmt::format("other tiles are cut down to {} wide", small_extent));
    if (const int lanes = schedule_.lanes.front(); lanes > 1) {
      lines.back() += fmt::format(", with {} lanes along {}", lanes, placement.names.at(placement.lane_coordinate));
    }
    const auto name_of = [&](VariableId array) { return system_.variables[array % system_.variables.size()].name; };
    for (const auto& [guest, host] : schedule_.guests)
      lines.push_back(fmt::format("storage: {} is computed in the places of {}", name_of(guest), name_of(host)));
    lines.emplace_back("threads share a tile along an index that carries no dependence in it, where the work pays");
    return lines;
  }

  Execution execution(const Sizes& sizes) const override {
    const double width = model_.band_width(sizes);
    const bool has_tiles = !schedule_.updates.empty();
    return {.lanes = static_cast<double>(has_tiles ? schedule_.updates.front().tiling.lanes : schedule_.lanes.front()),
            .in_memory = has_tiles ? tile_accesses : 1,
            .overhead = cycles_a_band_cell / width + (has_tiles ? 0 : cycles_in_small_boxes)};
  }

  /// The register tiles' memory, then the working arrays.
  std::vector<Scratch> scratch() const override {
    int64_t bytes = 0;
    for (const Update& update : schedule_.updates) {
      bytes = std::max(bytes, update.tiling.scratch_bytes);
      if (update.of_few_rows) bytes = std::max(bytes, update.of_few_rows->scratch_bytes);
    }
    std::vector<Scratch> all = {{.extents = {bytes}, .per_thread = true}};
    for (const VariableId variable : schedule_.in_working_arrays) {
      all.push_back({bytes_of(system_.variables[variable].type),
                     schedule_.layouts.at(working_array(system_, variable)).extents()});
    }
    return all;
  }

  void emit(Emitter& emitter) const override {
    auto context = Context::at_homes(emitter, schedule_.layouts);
    context.bases.resize(2 * system_.variables.size());
    for (const auto& [number, variable] : llvm::enumerate(schedule_.in_working_arrays)) {
      context.bases[working_array(system_, variable)] = emitter.scratch(number + 1);
    }
    for (const auto& [guest, host] : schedule_.guests) context.bases[guest] = context.bases[host];
    emit_walk(context, schedule_);
  }

 private:
  const System& system_;
  CostModel model_;
  Schedule schedule_;
};

}  // namespace
}  // namespace tiled

Offer offer_tiled(const Request& request) {
  Plan plan = request.plan;
  Group group = request.group;
  tiled::inline_into_heirs(plan, group);
  auto statements = tiled::statements_of(plan, group);
  if (const auto* refusal = std::get_if<Refusal>(&statements)) return *refusal;
  auto placement = tiled::place(plan.system, std::get<0>(std::move(statements)));
  if (const auto* refusal = std::get_if<Refusal>(&placement)) return *refusal;
  auto schedule = tiled::schedule({plan, group, request.target, request.strict_fp}, std::get<0>(std::move(placement)));
  if (const auto* refusal = std::get_if<Refusal>(&schedule)) return *refusal;
  return std::make_unique<tiled::TiledKernel>(request, std::get<0>(std::move(schedule)));
}

}  // namespace systole::native
