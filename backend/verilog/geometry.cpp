#include "backend/verilog/geometry.h"

#include "mapping/inspect.h"

namespace systole::verilog {
namespace {

isl::space space_with(size_t rank) { return space_of(System{}, "", rank); }

Guard within(IndexId coordinate, int64_t first, int64_t extent) {
  return Range{Affine::number(first), Affine::number(first + extent - 1)}.contains(Affine::index(coordinate));
}

}  // namespace

std::map<IndexId, Affine> by_index(const std::vector<Affine>& values) {
  std::map<IndexId, Affine> substitution;
  for (size_t index = 0; index < values.size(); ++index) substitution[index] = values[index];
  return substitution;
}

isl::set set_of(size_t rank, const Guard& guard) { return to_set(space_with(rank), first_indices(rank), guard); }

isl::map map_of(size_t rank, const std::vector<Affine>& values) {
  return to_multi_aff(space_with(rank), first_indices(rank), "", values).as_map();
}

Guard guard_of(const isl::set& set, const isl::set& context) {
  if (context.is_subset(set)) return Guard::always();
  return to_guard(set.intersect(context).coalesce().gist(context), first_indices(set.tuple_dim()));
}

Interval range_of(const isl::set& set, size_t dimension) {
  return {set.dim_min_val(dimension).num_si(), set.dim_max_val(dimension).num_si()};
}

std::optional<std::vector<Affine>> linear_form(const isl::map& map) {
  const isl::map hull = map.affine_hull();
  if (map.is_empty() || !hull.is_single_valued()) return std::nullopt;
  std::vector<Affine> values;
  hull.as_pw_multi_aff().foreach_piece([&](const isl::set&, const isl::multi_aff& piece) {
    for (unsigned at = 0; at < piece.size(); ++at)
      values.push_back(to_affine(piece.at(at), first_indices(map.domain_tuple_dim())));
  });
  if (values.size() != map.range_tuple_dim() || !std::ranges::all_of(values, &Affine::is_linear)) return std::nullopt;
  return values;
}

Geometry::Geometry(const Array& array) : array_(array) {
  for (size_t axis = 0; axis < axes(); ++axis)
    in_range_ = in_range_ && within(axis, array.axes[axis].first, array.axes[axis].extent);
  box_ = set_of(axes(), in_range_);
  in_range_ = in_range_ && array.shape;
  pes_ = set_of(axes(), in_range_).coalesce();
  for (size_t counter = 1; counter < array.counters.size(); ++counter)
    in_range_ = in_range_ && within(axes() + counter, array.counters[counter].first, array.counters[counter].extent);
}

std::vector<Affine> Geometry::position(const Vector& direction) const {
  std::vector<Affine> values(axes());
  for (size_t axis = 0; axis < axes(); ++axis)
    values[axis] = Affine::index(axis) - (direction.empty() ? 0 : direction[axis]);
  return values;
}

Affine Geometry::local_time(const Affine& cycle) const {
  Affine time = cycle - array_.start;
  for (size_t axis = 0; axis < axes(); ++axis) time = time - array_.skew[axis] * Affine::index(axis);
  return time;
}

std::map<IndexId, Affine> Geometry::counters_at(const Affine& cycle) const {
  std::map<IndexId, Affine> values;
  for (size_t at = 0; at < array_.counters.size(); ++at) {
    const Affine turns = floor_div(local_time(cycle), stride_of(array_, at));
    values[axes() + at] = (at == 0 ? turns : floor_mod(turns, array_.counters[at].extent)) + array_.counters[at].first;
  }
  return values;
}

bool Geometry::uses_counters(const Affine& value) const { return uses_counters({Guard::Kind::Zero, value}); }

bool Geometry::uses_counters(const Guard& guard) const {
  for (size_t coordinate = axes(); coordinate < rank(); ++coordinate)
    if (guard.uses(coordinate)) return true;
  return false;
}

isl::set Geometry::states(const Guard& guard) const { return set_of(rank(), in_range_ && guard); }

isl::set Geometry::where(const isl::set& states) const { return states.apply(map_of(rank(), position())).coalesce(); }

isl::set Geometry::receivers(const Vector& direction) const {
  return map_of(axes(), position(direction)).intersect_range(pes_).domain().intersect(pes_);
}

Guard Geometry::simplified(const Guard& guard, const isl::set& pes) const {
  const isl::set context = map_of(rank(), position()).intersect_range(pes).domain();
  return guard_of(states(guard), states(Guard::always()).intersect(context));
}

isl::map Geometry::transfers(const Port& port) const {
  Affine cycle = -local_time({}) - port.lead;
  for (size_t at = 0; at < array_.counters.size(); ++at)
    cycle = cycle + stride_of(array_, at) * (Affine::index(axes() + at) - array_.counters[at].first);
  std::vector<Affine> place = position();
  place.push_back(cycle);
  const Range run{{}, Affine::number(array_.figures.cycles() - 1)};
  const isl::set events = states(port.guard && run.contains(cycle));
  return map_of(rank(), port.element).intersect_domain(events).reverse().apply_range(map_of(rank(), place)).coalesce();
}

}  // namespace systole::verilog
