#include "backend/native/stationary/variants.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/index_space.h"
#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

/// The index's range, if the box gives it one bound on each side.
std::optional<Range> range_in(const Guard& box, IndexId index) {
  std::vector<Affine> firsts;
  std::vector<Affine> lasts;
  for (const Guard& bound : conjuncts_of(box)) {
    if (!bound.uses(index)) continue;
    const int64_t coefficient = bound.value.coefficient(index);
    if (!is_bound_on(bound, index) || std::abs(coefficient) != 1) return std::nullopt;
    (coefficient > 0 ? firsts : lasts).push_back(Affine::index(index) - coefficient * bound.value);
  }
  return firsts.size() == 1 && lasts.size() == 1 ? std::optional(Range{firsts[0], lasts[0]}) : std::nullopt;
}

/// The nest at one value of a parallel index.
Nest slice_of(Nest nest, IndexId index, const Affine& value) {
  const std::map<IndexId, Affine> fixed{{index, value}};
  std::erase(nest.parallel, index);
  nest.names.erase(index);
  Guard box;
  for (const Guard& bound : conjuncts_of(nest.box))
    if (!bound.uses(index)) box = box && bound;
  nest.box = box;
  nest.points = nest.points.substitute(fixed);
  nest.steps = nest.steps.substitute(fixed);
  for (Accumulator& accumulator : nest.accumulators)
    for (ExprPtr* expr : {&accumulator.initial, &accumulator.next})
      if (*expr) *expr = substitute(*expr, fixed);
  for (Store& store : nest.stores) {
    for (Affine& subscript : store.subscripts) subscript = subscript.substitute(fixed);
    store.guard = store.guard.substitute(fixed);
  }
  return nest;
}

Layouts with_extent_of_one(Layouts layouts, const Affine& extent) {
  for (auto& [_, layout] : layouts)
    for (Axis& axis : layout.axes)
      for (auto& [_, piece] : axis.extent.pieces)
        if (piece == extent) piece = Affine::number(1);
  return layouts;
}

/// The index's range, if it can be short while the nest's other indices are long.
std::optional<Range> range_of_its_own(const Nest& nest, IndexId index) {
  std::optional<Range> range = range_in(nest.box, index);
  const auto grows_with_it = [&](IndexId other) {
    const std::optional<Range> others = range_in(nest.box, other);
    return other != index && others && others->extent().params == range->extent().params;
  };
  if (!range || (!range->extent().is_constant() && std::ranges::any_of(nest.indices(), grows_with_it)))
    return std::nullopt;
  return range;
}

}  // namespace

Guard has_few_results(const Tiling& tiling) {
  constexpr int64_t fewest_steps = 128;
  constexpr int64_t most_shared_lines = 4;
  const std::optional<Range> steps = range_in(tiling.nest.box, tiling.step_index());
  if (!steps || tiling.dot_product || tiling.steps_in_blocks || tiling.lanes == 1) return Guard::never();
  const auto at_most = [&](IndexId index, int64_t most) {
    const std::optional<Range> range = range_of_its_own(tiling.nest, index);
    return range ? Guard::at_most(range->extent(), Affine::number(most)) : Guard::never();
  };
  const Guard is_few =
      tiling.rows == 1 ? at_most(tiling.lane_index, tiling.columns() - 1)
                       : at_most(tiling.lane_index, most_shared_lines) || at_most(tiling.row_index, most_shared_lines);
  return is_few && Guard::at_most(Affine::number(fewest_steps), steps->extent());
}

std::vector<Variant> variants_of(const System& system, const Target& target, const Layouts& layouts, const Nest& nest,
                                 Scale scale) {
  const Tiling whole = choose_tiling(system, target, layouts, nest, scale);
  std::vector<Variant> variants;
  const auto add = [&](Variant variant) {
    if (variant.sizes.is_always())
      variant.condition.clear();
    else if (scale == Scale::Piece)
      return;
    if (variants.empty() || !variants.back().sizes.is_always()) variants.push_back(std::move(variant));
  };
  const auto add_slice = [&](IndexId index) {
    const std::optional<Range> range = range_of_its_own(nest, index);
    const Guard sizes = range ? Guard::equal(range->first, range->last) : Guard::never();
    if (sizes.is_never()) return;
    const Layouts narrow = with_extent_of_one(layouts, range->extent());
    add({sizes, fmt::format("with one value of {}", nest.names.at(index)), narrow,
         choose_tiling(system, target, narrow, slice_of(nest, index, range->first))});
  };
  const auto add_narrow = [&](IndexId index, Scale thin, std::optional<int64_t> most = std::nullopt) {
    const std::optional<Range> range = range_of_its_own(nest, index);
    if (!range) return;
    Tiling tiling = choose_tiling(system, target, layouts, nest, thin);
    const int64_t values = most.value_or(tiling.columns());
    const Guard sizes = Guard::at_most(range->extent(), Affine::number(values));
    const std::string count = values == 1 ? "one value" : fmt::format("up to {} values", values);
    if (!sizes.is_never())
      add({sizes, fmt::format("with {} of {}", count, nest.names.at(index)), layouts, std::move(tiling)});
  };
  if (whole.packs(Operand::Side::Column)) {
    add_slice(whole.row_index);
    add_slice(whole.lane_index);
    if (nest.steps.is_always() && can_read_columns_in_place(layouts, whole)) {
      add_narrow(whole.lane_index, Scale::FewColumns);
      add_narrow(whole.row_index, Scale::FewRows, most_unpacked_rows);
    }
  }
  // A few channels of a filter would go through masked stores, which are slow without mask registers.
  if (scale != Scale::Small && nest.parallel.size() == 1 && whole.lanes > 1 && !whole.steps_in_blocks &&
      nest.stores_each_step())
    add_narrow(whole.lane_index, Scale::FewLanes, target.has_lane_masks ? 1 : std::min(whole.lanes - 1, 3));
  add({Guard::always(), "", layouts, whole});
  return variants;
}

}  // namespace systole::native::stationary
