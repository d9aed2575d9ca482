#include "mapping/memory/tile_order.h"

#include <algorithm>

#include "ir/analysis/count.h"

namespace systole::mapping {
namespace {

/// The steps of a window, and the banks, with which values are taken to pass through external memory.
constexpr int64_t spill_chunk = 4;
constexpr int64_t spill_banks = 2;

class OrderSearch {
 public:
  OrderSearch(const ArrayPlan& plan, DesignMemory& memory, const MemoryOptions& options)
      : plan_(plan), foldings_(plan.space_time->foldings()), memory_(memory), options_(options) {
    const Graph& graph = plan.space_time->graph();
    const Array& array = memory.design().arrays[0];
    const std::vector<TileCrossing>& crossings = plan.router->crossings();
    // Their drains are the last.
    for (size_t at = 0; at < crossings.size(); ++at) {
      crossings_[array.drains[array.drains.size() - crossings.size() + at].memory] = {
          crossings[at].axis, static_cast<double>(count_points(crossings[at].readers))};
    }
    may_block_ = std::ranges::none_of(
        graph.arcs, [&](const Arc& arc) { return norm(times(plan.space_time->rows(), arc.dependence)) > 1; });
  }

  TileOrder best() {
    TileOrder order = plan_.space_time->order();
    best_ = {order, cost_of(order)};
    for (order.outer_axis = 0; order.outer_axis < 2; ++order.outer_axis) search_blocks(order);
    return best_.first;
  }

 private:
  using Cost = std::optional<Placement>;

  struct Crossing {
    size_t axis = 0;
    double words = 0;
  };

  /// Only traffic is estimated well enough to go by. If that is the same, a much smaller SRAM counts.
  static bool is_better(const Cost& cost, const Cost& other) {
    if (!cost || !other) return cost.has_value();
    return cost->traffic_bytes < other->traffic_bytes ||
           (cost->traffic_bytes == other->traffic_bytes && 2 * cost->sram_bytes < other->sram_bytes);
  }

  /// Larger blocks save traffic until they no longer fit, so it doubles them, and then bisects above the best.
  void search_blocks(TileOrder order) {
    const int64_t tiles = foldings_[order.outer_axis].tiles;
    std::map<int64_t, Cost> costs;
    int64_t best = 1;
    const auto improves = [&](int64_t block) {
      // As even as so many blocks can be.
      order.block = ceil_div(tiles, ceil_div(tiles, block));
      if (order.block == tiles || costs.contains(order.block)) return order.block == best;
      const Cost& cost = costs[order.block] = cost_of(order);
      if (is_better(cost, best_.second)) best_ = {order, cost};
      if (cost && (!costs[best] || cost->traffic_bytes < costs[best]->traffic_bytes)) best = order.block;
      return order.block == best;
    };
    improves(1);
    if (!may_block_ || memory_.has_room()) return;
    for (int64_t block = 2; block / 2 < tiles; block *= 2) improves(std::min(block, tiles - 1));
    for (int64_t low = best, high = best == 1 ? 1 : std::min(tiles, 3 * best); high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (improves(middle) ? low : high) = middle;
    }
  }

  Cost cost_of(const TileOrder& order) {
    const size_t outer = order.outer_axis;
    std::vector<Spans> tiles(order.block > 1 ? 2 : 1, Spans(2));
    for (Spans& spans : tiles) spans[outer] = order.block;
    if (order.block > 1) tiles[1][1 - outer] = 1;
    std::vector<Demand> demands;
    for (const VariableId id : memory_.stage(0).variables()) {
      const size_t first_tile = plan_.space_time->graph().outer.size();
      demands.push_back(
          {memory_.limit_of(id), crossings_.contains(id)
                                     ? ways_across(id, order)
                                     : memory_.ways(0, id, memory_.stage(0).external(id, first_tile, tiles))});
    }
    return best_placement(demands, options_);
  }

  /// The buffer between tiles, which is as wide as EdgeRouter would make it.
  Placements ways_across(VariableId id, const TileOrder& order) const {
    const Variable& buffer = memory_.design().memory.variables[id];
    const auto [axis, words] = crossings_.at(id);
    const AxisFolding& other = foldings_[1 - axis];
    const Shape shape = buffer.shape({});
    const int64_t row_bytes = other.width() * bytes_of(buffer.type);
    const int64_t face_bytes = (shape.size() > 2 ? shape[0] : 1) * row_bytes * shape.back();
    const bool has_time = plan_.timing.pass_steps() > steps_to_spill(plan_);
    const auto ways = [&](int64_t faces, double share) {
      Placements all = {{.sram_bytes = faces * face_bytes}};
      if (faces > 1 || has_time)
        all.push_back({2 * row_bytes * (spill_banks * spill_chunk + other.width()),
                       std::round(2 * share * words) * bytes_of(buffer.type)});
      return worthwhile(std::move(all));
    };
    if (axis != order.outer_axis) return ways(order.block, 1);
    if (order.block == 1) return ways(other.tiles, 1);
    const int64_t tiles = foldings_[axis].tiles;
    const double between_blocks = static_cast<double>(ceil_div(tiles, order.block) - 1) / (tiles - 1);
    return combined(ways(other.tiles, between_blocks), ways(1, 1 - between_blocks));
  }

  const ArrayPlan& plan_;
  const std::vector<AxisFolding>& foldings_;
  DesignMemory& memory_;
  const MemoryOptions& options_;
  std::map<VariableId, Crossing> crossings_;
  bool may_block_ = false;
  std::pair<TileOrder, Cost> best_;
};

}  // namespace

TileOrder best_tile_order(const ArrayPlan& plan, DesignMemory& memory, const MemoryOptions& options) {
  return OrderSearch(plan, memory, options).best();
}

int64_t steps_to_spill(const ArrayPlan& plan) {
  int64_t skew = 0;
  for (size_t axis = 0; axis < plan.space_time->axes(); ++axis)
    skew = std::max(skew, std::abs(plan.timing.skew[axis]) * plan.space_time->foldings()[axis].width());
  return 2 * (ceil_div(skew, plan.timing.period) + (spill_banks + 1) * spill_chunk);
}

}  // namespace systole::mapping
