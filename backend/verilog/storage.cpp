#include "backend/verilog/storage.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/traverse.h"
#include "mapping/array/timeline.h"

namespace systole::verilog {
namespace {

int64_t product(const Shape& shape) { return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies{}); }

/// The port's subscripts, counted from 0. One that is constant in each PE is written without counters.
std::vector<Affine> offsets_of(const Geometry& geometry, const Port& port, const std::vector<Affine>& first) {
  const isl::map element_at = geometry.places(port).reverse();
  std::vector<Affine> offsets;
  for (size_t dimension = 0; dimension < first.size(); ++dimension) {
    const auto constant =
        linear_functions(element_at.apply_range(map_of(geometry.design(), first.size(), {Affine::index(dimension)})));
    offsets.push_back((constant ? constant->front() : port.element[dimension]) - first[dimension]);
  }
  return offsets;
}

/// The terms that change with the counters or the sizes.
Affine moving_part(const Geometry& geometry, Affine value) {
  value.constant = 0;
  std::erase_if(value.indices, [&](const auto& term) { return std::cmp_less(int{term.first}, geometry.axes()); });
  std::erase_if(value.quotients,
                [&](const Affine::Quotient& part) { return !geometry.changes({Guard::Kind::Zero, part.numerator}); });
  return value;
}

/// The most banks that can take turns along a dimension while each PE keeps to one, but no more than there are PEs.
int64_t banks_along(size_t dimension, const Layout& box, const std::vector<Access>& accesses) {
  int64_t stride = 0;
  int64_t pes = 1;
  for (const Access& access : accesses) {
    const Geometry& geometry = *access.geometry;
    const Affine moving = moving_part(geometry, offsets_of(geometry, *access.port, box.first)[dimension]);
    for (const auto& [id, factor] : moving.indices) stride = std::gcd(stride, factor);
    for (const auto& [id, factor] : moving.params) stride = std::gcd(stride, factor);
    for (const Affine::Quotient& part : moving.quotients) stride = std::gcd(stride, part.coefficient);
    for (const Axis& axis : geometry.array().axes) pes = std::max(pes, axis.extent);
  }
  int64_t banks = std::min(box.shape[dimension], pes);
  if (banks == box.shape[dimension] && stride == 0) return banks;
  if (stride == 0) return 1;
  while (banks > 1 && stride % banks != 0) --banks;
  return banks;
}

/// Whole lines along the dimension, if any, on which the PE depends.
std::optional<Layout> direct_layout(Layout box, const std::vector<Affine>& position) {
  for (size_t dimension = 0; dimension < box.shape.size(); ++dimension) {
    const auto uses = [&](const Affine& value) { return value.uses(dimension); };
    if (box.shape[dimension] == 1 || std::ranges::none_of(position, uses)) continue;
    if (box.lanes > 1) return std::nullopt;
    box.dimension = dimension;
    box.lanes = box.shape[dimension];
  }
  return box;
}

/// The cycles from each group to the next, if they are always the same.
std::optional<int64_t> period_of(const Layout& layout, const Affine& cycle) {
  const Shape shape = layout.group_shape();
  std::optional<int64_t> period;
  int64_t stride = 1;
  for (size_t dimension = shape.size(); dimension-- > 0; stride *= shape[dimension]) {
    if (shape[dimension] == 1) continue;
    if (!period) period = cycle.coefficient(dimension);
    if (*period == 0 || cycle.coefficient(dimension) != *period * stride) return std::nullopt;
  }
  return period.value_or(1);
}

/// `place` gives each element's position and then its cycle.
std::optional<Skew> skew_of(const Layout& layout, std::vector<Affine> place, bool is_drain) {
  const std::optional<int64_t> period = period_of(layout, place.back());
  if (!period) return std::nullopt;
  const std::vector<Affine> element = layout.element(layout.place({}), layout.lanes > 1 ? Affine::index(0) : Affine{});
  for (Affine& value : place) value = value.substitute(by_position(element));
  const Affine cycle = place.back();
  place.pop_back();
  // A lone input word goes to every PE. Any other is wired to one, which the sizes must not change.
  if ((is_drain || layout.lanes > 1) && std::ranges::any_of(place, uses_params)) return std::nullopt;
  if (layout.lanes == 1) place.clear();
  // A beat comes in for the earliest of its lanes, and goes out after the latest.
  const int64_t lane = (cycle.coefficient(0) > 0) == is_drain ? layout.lanes - 1 : 0;
  const Affine beat = cycle.substitute({{0, Affine::number(lane)}});
  Affine groups = Affine::number(layout.groups());
  for (size_t at = 0; at < layout.shape.size(); ++at)
    if (uses_params(layout.extents[at])) groups = layout.groups() / layout.shape[at] * layout.extents[at];
  const Affine other_end = beat + *period * (groups - 1);
  return Skew{.cycles = *period < 0 ? Range{other_end, beat} : Range{beat, other_end},
              .period = std::abs(*period),
              .is_reversed = *period < 0,
              .position = place,
              .delay = is_drain ? beat - cycle : cycle - beat};
}

/// Whether the elements are all those of the box or, for a feed, at least some in each lane.
bool fills_stream(const Design& design, const isl::set& elements, const isl::set& box, const Layout& layout,
                  bool is_drain) {
  if (is_drain) return box.is_subset(elements);
  if (layout.lanes == 1) return true;
  const isl::map lane = map_of(design, layout.shape.size(), {Affine::index(layout.dimension)});
  return box.apply(lane).project_out_all_params().is_subset(elements.apply(lane).project_out_all_params());
}

isl::set box_of(const Design& design, const Variable& variable) {
  Guard inside;
  for (int dimension = 0; dimension < variable.rank; ++dimension)
    inside = inside && variable.box[dimension].contains(Affine::index(dimension));
  return set_of(design, variable.rank, inside);
}

/// Whether every size gives the stream beats, with only their number depending on it.
bool keeps_its_form(const Design& design, const Layout& layout) {
  bool is_outermost = true;
  for (size_t at = 0; at < layout.shape.size(); ++at) {
    const bool has_lanes = layout.lanes > 1 && at == layout.dimension;
    if (uses_params(layout.extents[at]) &&
        (has_lanes || !is_outermost || over_sizes(design, layout.extents[at]).first < 1))
      return false;
    is_outermost = is_outermost && (has_lanes || layout.shape[at] == 1);
  }
  return true;
}

/// For a vector of which several PEs of a row take each element, as those of a decimating filter do.
std::optional<Skew> tapped_skew(const Layout& layout, const Access& access) {
  const Geometry& geometry = *access.geometry;
  const Port& port = *access.port;
  if (access.is_drain || port.element.size() != 1 || geometry.axes() != 1) return std::nullopt;
  const auto cycle = linear_functions(
      systole::map_of(geometry.states(port.guard), {port.element[0], Affine::index(0)})
          .reverse()
          .apply_range(map_of(geometry.design(), geometry.rank(), {mapping::cycle_of(geometry.array()) - port.lead})));
  if (!cycle) return std::nullopt;
  const Affine delay = cycle->front().coefficient(1) * Affine::index(0);
  const int64_t least = interval_of(geometry.where(port.guard), delay).first;
  std::optional<Skew> skew = skew_of(layout, {cycle->front().substitute({{1, Affine()}}) + least}, false);
  if (skew) std::tie(skew->delay, skew->is_tapped) = std::pair(delay - least, true);
  return skew;
}

/// Makes the storage direct if its one port moves plain beats at a steady pace, all within the array's run.
bool make_direct(Storage& storage, const Variable& variable, const Access& access) {
  const Design& design = access.geometry->design();
  const Array& array = access.geometry->array();
  if (mapping::skips(array)) return false;
  const isl::map transfers = access.geometry->transfers(*access.port);
  const auto place = linear_functions(transfers);
  auto layout = place ? direct_layout(storage.stream, {place->begin(), place->end() - 1}) : storage.stream;
  if (!layout) return false;
  if (variable.rank == 1 && layout->lanes > 1) {
    // In a pipelined array each PE picks its element of a vector off the stream, so that no problem waits for a load.
    if (!array.pipeline || access.is_drain || place->back().coefficient(0) < 1) return false;
    layout = storage.stream;
  }
  if (!keeps_its_form(design, *layout)) return false;
  if (!fills_stream(design, transfers.domain(), box_of(design, variable), *layout, access.is_drain)) return false;
  const auto skew = place ? skew_of(*layout, *place, access.is_drain) : tapped_skew(*layout, access);
  if (!skew) return false;
  const bool may_be_early = skew->is_tapped && !design.open_sizes.empty();
  if (!may_be_early && over_sizes(design, skew->cycles.first).first < 0) return false;
  if (design.open_sizes.empty() && skew->cycles.last.constant >= array.figures.running_cycles()) return false;
  storage.kind = Storage::Kind::Direct;
  storage.stream = *layout;
  storage.skew = *skew;
  return true;
}

void make_stored(Storage& storage, const Variable& variable, const std::vector<Access>& accesses) {
  if (storage.has_ports && !storage.is_looked_up && variable.role != Variable::Role::Table)
    storage.banks = bank_layout(storage.banks, accesses);
  if (variable.rank == 1 && storage.banks.lanes > 1 && storage.banks.groups() == 1 && !storage.banks.is_open())
    storage.kind = Storage::Kind::Chain;
  else
    storage.stream = storage.banks;
}

Guard drained_by(const Design& design, const Variable& variable, const std::vector<Access>& accesses) {
  isl::set drained = set_of(design, variable.rank, Guard::never());
  for (const Access& access : accesses)
    if (access.is_drain) drained = drained.unite(access.geometry->places(*access.port).domain());
  return guard_of(drained, box_of(design, variable));
}

/// Inputs and outputs are, and so is a buffer that some stage can't keep on the chip.
bool is_external(const Design& design, VariableId memory) {
  const Variable::Role role = design.memory.variables[memory].role;
  if (!design.bounds_memory || role == Variable::Role::Table) return false;
  return role != Variable::Role::Local || std::ranges::any_of(design.arrays, [&](const Array& array) {
           return std::ranges::count(array.port_buffers, memory, &PortBuffer::memory) > 0;
         });
}

bool is_looked_up(const Design& design, VariableId memory) {
  const auto looks = [&](const Expr& node) { return node.kind == Expr::Kind::Lookup && node.variable == memory; };
  for (const Array& array : design.arrays)
    for (const Signal& signal : array.signals)
      for (const Case& option : signal.cases)
        if (any_node(*option.value, looks)) return true;
  return false;
}

std::vector<Access> accesses_of(const std::vector<Geometry>& geometries, VariableId memory) {
  std::vector<Access> accesses;
  for (const Geometry& geometry : geometries)
    for (const bool is_drain : {false, true})
      for (const Port& port : is_drain ? geometry.array().drains : geometry.array().feeds)
        if (port.memory == memory && !geometry.where(port.guard).is_empty())
          accesses.push_back({&geometry, &port, is_drain});
  return accesses;
}

/// A direct feed doesn't know when its word is due, so in each register it must be the only one.
bool meets_direct_feed(const Access& access, const std::vector<Storage>& planned) {
  const Geometry& geometry = *access.geometry;
  return !access.is_drain && std::ranges::any_of(geometry.array().feeds, [&](const Port& other) {
    return other.signal == access.port->signal && std::cmp_less(int{other.memory}, planned.size()) &&
           planned[other.memory].kind == Storage::Kind::Direct &&
           !geometry.where(other.guard).is_disjoint(geometry.where(access.port->guard));
  });
}

}  // namespace

Layout bank_layout(Layout box, const std::vector<Access>& accesses) {
  for (size_t dimension = 0; dimension < box.shape.size(); ++dimension)
    if (const int64_t banks = banks_along(dimension, box, accesses); banks >= box.lanes) {
      box.dimension = dimension;
      box.lanes = banks;
    }
  return box;
}

Layout Layout::at(const Sizes& sizes) const {
  Layout fixed = *this;
  for (size_t at = 0; at < shape.size(); ++at) {
    fixed.first[at] = first[at].at(sizes);
    fixed.shape[at] = std::max<int64_t>(extents[at].evaluate(sizes), 0);
    fixed.extents[at] = Affine::number(fixed.shape[at]);
  }
  return fixed;
}

bool Layout::is_open() const { return std::ranges::any_of(extents, uses_params); }

Affine Layout::groups_along(size_t at) const {
  return at == dimension ? floor_div(extents[at] + (lanes - 1), lanes) : extents[at];
}

Shape Layout::group_shape() const {
  Shape groups = shape;
  if (lanes > 1) groups[dimension] = (shape[dimension] + lanes - 1) / lanes;
  return groups;
}

int64_t Layout::groups() const { return product(group_shape()); }
int64_t Layout::elements() const { return product(shape); }

std::vector<Affine> Layout::element(std::vector<Affine> place, const Affine& lane) const {
  if (lanes > 1) place[dimension] = lanes * place[dimension] + lane;
  for (size_t at = 0; at < place.size(); ++at) place[at] = place[at] + first[at];
  return place;
}

std::vector<Affine> Layout::place(const Affine& number) const {
  const Shape extents = group_shape();
  std::vector<Affine> place(extents.size());
  int64_t stride = 1;
  for (size_t at = extents.size(); at-- > 0; stride *= std::max<int64_t>(extents[at], 1)) {
    if (extents[at] <= 1) continue;
    place[at] = floor_div(number, stride);
    if (stride * extents[at] < groups()) place[at] = floor_mod(place[at], extents[at]);
  }
  return place;
}

Guard Layout::is_padding(const std::vector<Affine>& element) const {
  if (lanes == 1 || (extents[dimension].is_constant() && shape[dimension] % lanes == 0)) return Guard::never();
  return Guard::at_most(first[dimension] + extents[dimension], element[dimension]);
}

Affine Layout::position(const std::vector<Affine>& element) const {
  Affine position;
  for (size_t at = 0; at < shape.size(); ++at) position = shape[at] * position + element[at] - first[at];
  return position;
}

Affine Layout::number(const std::vector<Affine>& place) const {
  const Shape extents = group_shape();
  Affine number;
  for (size_t at = 0; at < extents.size(); ++at)
    if (extents[at] > 1) number = extents[at] * number + place[at];
  return number;
}

std::vector<Storage> plan_storage(const Design& design, const std::vector<Geometry>& geometries) {
  std::vector<Storage> planned;
  for (const Variable& variable : design.memory.variables) {
    const std::vector<Access> accesses = accesses_of(geometries, planned.size());
    Layout box;
    for (const Range& range : variable.box) {
      box.first.push_back(range.first);
      box.extents.push_back(range.extent());
      box.shape.push_back(std::max<int64_t>(over_sizes(design, range.extent()).last, 0));
    }
    Storage storage{.stream = box,
                    .banks = box,
                    .has_ports = !accesses.empty(),
                    .is_looked_up = is_looked_up(design, planned.size())};
    const bool has_stream = variable.role == Variable::Role::Input || variable.role == Variable::Role::Output;
    const bool may_be_direct = has_stream && accesses.size() == 1 && accesses[0].is_drain != variable.is_given() &&
                               !storage.is_looked_up && !meets_direct_feed(accesses[0], planned);
    if (is_external(design, planned.size()))
      storage.kind = Storage::Kind::External;
    else if (!may_be_direct || !make_direct(storage, variable, accesses[0]))
      make_stored(storage, variable, accesses);
    if (variable.role == Variable::Role::Output) storage.drained = drained_by(design, variable, accesses);
    planned.push_back(std::move(storage));
  }
  return planned;
}

std::pair<Affine, std::vector<Affine>> find_group(const Geometry& geometry, const Port& port, const Layout& banks) {
  std::vector<Affine> place = offsets_of(geometry, port, banks.first);
  if (banks.lanes == 1) return {{}, place};
  Affine moving = moving_part(geometry, place[banks.dimension]);
  const Affine fixed = place[banks.dimension] - moving;
  for (auto& [id, factor] : moving.indices) factor /= banks.lanes;
  for (auto& [id, factor] : moving.params) factor /= banks.lanes;
  for (Affine::Quotient& part : moving.quotients) part.coefficient /= banks.lanes;

  const Interval turns = interval_of(geometry.where(port.guard), floor_div(fixed, banks.lanes));
  const Affine turn = turns.extent() == 1 ? Affine::number(turns.first) : floor_div(fixed, banks.lanes);
  place[banks.dimension] = moving + turn;
  return {fixed - banks.lanes * turn, place};
}

Location locate(const Geometry& geometry, const Port& port, const Layout& banks) {
  const auto [lane, place] = find_group(geometry, port, banks);
  return {lane, banks.number(place)};
}

}  // namespace systole::verilog
