#include "mapping/fold/space_time.h"

#include <algorithm>

#include "ir/analysis/count.h"
#include "runtime/limits.h"

namespace systole::mapping {
namespace {

std::vector<Affine> forms_of(const Matrix& rows) {
  std::vector<Affine> forms;
  forms.reserve(rows.size());
  for (const Vector& row : rows) forms.push_back(linear_form(row));
  return forms;
}

/// Of the linear forms that grow by one along the projection, one with the shortest range.
Vector step_form(const Graph& graph, const isl::set& points, const Vector& forward) {
  for (int64_t bound = 1;; bound *= 2) {
    Matrix forms = small_vectors(graph.dimensions(), graph.inner, bound);
    std::erase_if(forms, [&](const Vector& form) { return dot(form, forward) != 1; });
    if (forms.empty()) continue;
    std::erase_if(forms, [shortest = norm(forms[0])](const Vector& form) { return norm(form) > shortest; });
    if (forms.size() == 1) return forms[0];
    std::ranges::reverse(forms);
    return *std::ranges::min_element(
        forms, {}, [&](const Vector& form) { return interval_of(points, linear_form(form)).extent(); });
  }
}

}  // namespace

isl::set busy_points(const Graph& graph, const Sizes& sizes) {
  const isl::set busy = set_of(graph.dimensions(), graph.busy.at(sizes));
  return busy.is_empty() ? set_of(graph.dimensions(), graph.points.at(sizes)) : busy;
}

SpaceTime::SpaceTime(const Allocation& allocation, const Vector& forward, Sizing sizing, const FixedArray& fixed)
    : graph_(allocation.graph), sizing_(std::move(sizing)), rows_(allocation.rows), fixed_(fixed) {
  const isl::set points = sizing_.set_of(graph_->dimensions(), graph_->points);
  for (const OuterIndex& index : graph_->outer)
    passes_.push_back(interval_of(points, index.sign * Affine::index(index.dimension)));
  fold_axes(points, fixed);
  order_tiles();
  choose_coordinates(points, forward);

  Bounds box;
  for (const AxisFolding& folding : foldings_) box.push_back(Interval::of(folding.first, folding.width()));
  shape_ = inside(box);
  // The hull may reach beyond the box, where there are no PEs.
  if (!is_folded())
    shape_ =
        guard_of(within(hull_of(map_of(points, forms_of(rows_)).range().project_out_all_params().coalesce()), shape_));
  Guard in_pass = shape_;
  for (size_t at = 0; at < passes_.size(); ++at) in_pass = in_pass && passes_[at].contains(Affine::index(axes() + at));
  all_ = sizing_.set_of(step_dimension() + 1, in_pass);
  occupied_ = slots(graph_->points);
  busy_ = slots(graph_->busy);
  if (busy_.is_empty()) busy_ = occupied_;

  steps_ = interval_of(occupied_, Affine::index(step_dimension()));
  double length = steps_.extent();
  for (const AxisFolding& folding : foldings_) length += folding.width();
  for (const Interval& pass : passes_) length *= pass.extent();
  if (length * cluster_size() > limits::array_cycles) throw std::overflow_error("the array runs for too many cycles");

  if ((!is_folded() && !sizing_.is_open()) || passes_.empty()) return;
  const isl::set times = hull_of(times_of(occupied_));
  if (!within(all_, steps_.contains(Affine::index(step_dimension()))).is_subset(times)) times_ = times;
}

void SpaceTime::fold_axes(const isl::set& points, const FixedArray& fixed) {
  std::vector<Interval> spans;
  for (const Vector& row : rows_) spans.push_back(interval_of(points, linear_form(row)));
  const auto pieces = [&](size_t first, size_t second) {
    return static_cast<double>(ceil_div(spans[first].extent(), fixed.extents[0])) *
           ceil_div(spans[second].extent(), fixed.extents[1]);
  };
  if (fixed.may_transpose && fixed.extents.size() == 2 && pieces(1, 0) < pieces(0, 1)) {
    std::ranges::reverse(spans);
    std::ranges::reverse(rows_);
  }
  for (size_t axis = 0; axis < rows_.size(); ++axis) {
    const int64_t extent = spans[axis].extent();
    AxisFolding& folding = foldings_.emplace_back(AxisFolding{.first = spans[axis].first, .pes = extent});
    if (fixed.extents.empty() || extent <= fixed.extents[axis]) continue;
    const auto flows = [&](int64_t way) {
      return std::ranges::any_of(graph_->arcs, [&](const Arc& arc) { return dot(rows_[axis], arc.dependence) == way; });
    };
    if (flows(1) && flows(-1)) {
      folding.cluster = ceil_div(extent, fixed.extents[axis]);
      folding.pes = ceil_div(extent, folding.cluster);
    } else {
      folding.pes = fixed.extents[axis];
      folding.tiles = ceil_div(extent, folding.pes);
      folding.descends = flows(-1);
    }
  }
}

void SpaceTime::order_tiles() {
  const auto add_dimension = [&](int64_t extent) {
    passes_.push_back(Interval::of(0, extent));
    return static_cast<int>(step_dimension()) - 1;
  };
  if (axes() == 1 || foldings_[0].tiles == 1 || foldings_[1].tiles == 1) {
    fixed_.order.outer_axis = 0;
    for (AxisFolding& folding : foldings_)
      if (folding.tiles > 1) folding.tile_dimension = add_dimension(folding.tiles);
    return;
  }
  AxisFolding& outer = foldings_[order().outer_axis];
  AxisFolding& inner = foldings_[1 - order().outer_axis];
  outer.block = order().block;
  outer.block_dimension = add_dimension(ceil_div(outer.tiles, outer.block));
  inner.tile_dimension = add_dimension(inner.tiles);
  outer.tile_dimension = outer.block > 1 ? add_dimension(outer.block) : outer.block_dimension;
}

void SpaceTime::choose_coordinates(const isl::set& points, const Vector& forward) {
  coordinates_ = rows_;
  std::vector<Affine> values;
  for (size_t axis = 0; axis < axes(); ++axis) values.push_back(unfolded_position(axis));
  for (const OuterIndex& index : graph_->outer) {
    values.push_back(Affine::index(coordinates_.size()));
    coordinates_.push_back(scaled(index.sign, unit(graph_->dimensions(), index.dimension)));
  }
  coordinates_.push_back(step_form(*graph_, points, forward));
  values.push_back(Affine::index(step_dimension()));
  point_ = compose(forms_of(unimodular_inverse(coordinates_)), values);
}

bool SpaceTime::is_folded() const {
  return std::ranges::any_of(foldings_,
                             [](const AxisFolding& folding) { return folding.tiles > 1 || folding.cluster > 1; });
}

int64_t SpaceTime::cluster_size() const {
  int64_t size = 1;
  for (const AxisFolding& folding : foldings_)
    if (__builtin_mul_overflow(size, folding.cluster, &size)) throw std::overflow_error("a cluster has too many PEs");
  return size;
}

int64_t SpaceTime::pe_count() const { return count_points(set_of(axes(), shape_)) / cluster_size(); }

Affine SpaceTime::unfolded_position(size_t axis) const {
  const AxisFolding& folding = foldings_[axis];
  if (folding.tiles == 1) return Affine::index(axis);
  Affine tile = Affine::index(folding.tile_dimension);
  if (folding.block > 1) tile = tile + folding.block * Affine::index(folding.block_dimension);
  return Affine::index(axis) + folding.pes * (folding.descends ? Affine::number(folding.tiles - 1) - tile : tile);
}

isl::set SpaceTime::slots(const Guard& points) const {
  return within(all_, sizing_(points).substitute(by_position(point_))).coalesce();
}

Vector SpaceTime::move_of(const Vector& dependence) const {
  Vector move = systole::times(coordinates_, dependence);
  move.insert(move.end() - 1, passes_.size() - graph_->outer.size(), 0);
  return move;
}

Vector SpaceTime::dependence_of(const Vector& move) const {
  Vector dependence;
  for (const Affine& value : point_) dependence.push_back(dot(coefficients(value, move.size()), move));
  return dependence;
}

}  // namespace systole::mapping
