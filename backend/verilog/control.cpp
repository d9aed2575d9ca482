#include "backend/verilog/control.h"

#include <algorithm>

#include "mapping/array/inspect.h"
#include "mapping/array/timeline.h"

namespace systole::verilog {
namespace {

/// A longer line of flip-flops costs more than an odometer.
constexpr int64_t longest_delay = 16;
/// The most steps by which a neighbour may be ahead or behind when its test gives the same result.
constexpr int64_t farthest_lag = 4;

/// One direction along each line of neighbours.
std::vector<Vector> lines_of(Topology topology) {
  if (topology == Topology::Linear) return {{1}};
  if (topology == Topology::Mesh) return {{0, 1}, {1, 0}};
  return {{0, 1}, {1, 0}, {1, 1}};
}

class ControlBuilder {
 public:
  ControlBuilder(const Geometry& geometry, bool repeats)
      : geometry_(geometry), array_(geometry.array()), step_(geometry.axes() + geometry.step()), repeats_(repeats) {}

  Guard plan(const Condition& condition, const isl::set& pes) {
    if (geometry_.where(condition.guard).is_disjoint(pes)) return Guard::never();
    lag_ = condition.lag;
    pes_ = pes;
    Guard guard = with_flags(geometry_.simplified(condition.guard, geometry_.pes()));
    if (geometry_.has_passes() && condition.is_exact && !is_gated(guard)) guard = guard && as_flag(Guard::always(), {});
    return guard;
  }

  std::vector<Flag> flags;

 private:
  /// Whether the guard fails when all the gated flags do.
  bool is_gated(const Guard& guard) const {
    const auto operand_is_gated = [&](const Guard& operand) { return is_gated(operand); };
    if (guard.kind == Guard::Kind::All) return std::ranges::any_of(guard.operands, operand_is_gated);
    if (guard.kind == Guard::Kind::Any) return std::ranges::all_of(guard.operands, operand_is_gated);
    for (size_t flag = 0; flag < flags.size(); ++flag)
      if (guard.uses(geometry_.rank() + flag)) return flags[flag].is_gated;
    return false;
  }

  Guard with_flags(const Guard& guard) {
    if (!geometry_.changes(guard)) return guard;
    if (guard.operands.empty()) return as_flag(guard, routes_of(guard));
    Guard result{.kind = guard.kind};
    std::vector<Guard> groups;
    for (const Guard& operand : guard.operands) {
      const bool is_constant = !geometry_.changes(operand);
      if (is_constant || !join_group(groups, operand, guard.kind))
        (is_constant ? result.operands : groups).push_back(operand);
    }
    for (const Guard& group : groups) {
      std::vector<Flag::Route> routes = routes_of(group);
      result.operands.push_back(routes.empty() && !group.operands.empty() ? with_flags(group)
                                                                          : as_flag(group, std::move(routes)));
    }
    return result;
  }

  /// Puts the test into the first group with which it can travel as one bit.
  bool join_group(std::vector<Guard>& groups, const Guard& test, Guard::Kind kind) const {
    for (Guard& group : groups) {
      const Guard joined = kind == Guard::Kind::All ? group && test : group || test;
      if (routes_of(joined).empty()) continue;
      group = joined;
      return true;
    }
    return false;
  }

  Guard as_flag(const Guard& test, std::vector<Flag::Route> routes) {
    if (test.is_always()) routes = routes_of(test);
    const auto same = [&](const Flag& flag) { return flag.test == test && flag.lag == lag_; };
    const size_t at = std::ranges::find_if(flags, same) - flags.begin();
    if (at == flags.size()) {
      bool tests_members = false;
      for (size_t counter = step_ + 1; counter < geometry_.rank(); ++counter) tests_members |= test.uses(counter);
      for (size_t counter = geometry_.axes(); counter <= step_; ++counter) tests_members &= !test.uses(counter);
      const isl::set pes = routes.empty() ? pes_ : geometry_.pes();
      flags.push_back({test, lag_, geometry_.has_passes() && !tests_members, std::move(routes), pes});
    }
    flags[at].pes = flags[at].pes.unite(pes_).coalesce();
    return Guard::at_most(Affine::number(1), Affine::index(geometry_.rank() + at));
  }

  /// At most one along each line, so that none leads back to where another came from.
  std::vector<Flag::Route> routes_of(const Guard& test) const {
    std::vector<Flag::Route> routes;
    for (const Vector& line : lines_of(array_.topology)) {
      if (routes.size() == geometry_.axes() || geometry_.receivers(line).is_empty()) continue;
      std::optional<Flag::Route> route = route_along(test, line);
      if (!route) route = route_along(test, scaled(-1, line));
      if (route) routes.push_back(*route);
    }
    return routes;
  }

  std::optional<Flag::Route> route_along(const Guard& test, const Vector& direction) const {
    const int64_t skew = dot(array_.skew, direction);
    for (int64_t lag = -farthest_lag; lag <= farthest_lag; ++lag) {
      Flag::Route route{direction, skew + lag * stride_of(array_, geometry_.step())};
      if (route.delay < 1 || route.delay > longest_delay) continue;
      const Guard earlier =
          test.substitute(by_position(geometry_.position(direction))).substitute({{step_, Affine::index(step_) - lag}});
      if (earlier == test && (lag == 0 || survives_wrapping(test, lag))) return route;
    }
    return std::nullopt;
  }

  /// Whether the test fails wherever a neighbour that many steps ahead or behind is in another pass.
  bool survives_wrapping(const Guard& test, int64_t lag) const {
    if (!geometry_.has_passes() && !repeats_) return true;
    if (mapping::skips(array_) || (repeats_ && !geometry_.design().open_sizes.empty())) return false;
    const Counter& step = array_.counters[geometry_.step()];
    const Interval inner = Interval::of(step.first + std::abs(lag), step.extent - 2 * std::abs(lag));
    const Affine value = Affine::index(step_);
    return geometry_.states(test && Interval::of(step.first, step.extent).contains(value) && !inner.contains(value))
        .is_empty();
  }

  const Geometry& geometry_;
  const Array& array_;
  size_t step_;
  bool repeats_;
  int64_t lag_ = 0;  ///< Of the condition at hand,
  isl::set pes_;     ///< and the PEs that ask for it.
};

}  // namespace

Control plan_control(const Geometry& geometry, const std::vector<std::pair<Condition, isl::set>>& conditions,
                     const isl::set& counting, bool repeats) {
  ControlBuilder builder(geometry, repeats);
  Control control{.odometers = counting};
  for (const auto& [condition, pes] : conditions) control.guards.push_back(builder.plan(condition, pes));
  control.flags = std::move(builder.flags);
  for (const Flag& flag : control.flags) {
    isl::set sources = flag.pes;
    for (const Flag::Route& route : flag.routes) sources = sources.subtract(geometry.receivers(route.direction));
    control.odometers = control.odometers.unite(sources).coalesce();
  }
  return control;
}

}  // namespace systole::verilog
