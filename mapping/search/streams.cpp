#include "mapping/search/streams.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "mapping/array/coordinates.h"

namespace systole::mapping {
namespace {

/// One of these sizes that, if it grew, would add PEs to the array that isn't folded.
std::optional<ParamId> size_that_adds_pes(const Allocation& allocation, const Sizes& sizes,
                                          const std::vector<OpenSize>& open) {
  const auto spans = [&](const Sizes& at) {
    const isl::set points = set_of(allocation.graph->dimensions(), allocation.graph->points.at(at));
    int64_t sum = 0;
    for (const Vector& row : allocation.rows)
      sum += points.is_empty() ? 0 : interval_of(points, linear_form(row)).extent();
    return sum;
  };
  if (open.empty()) return std::nullopt;
  const int64_t now = spans(sizes);
  Sizes grown = sizes;
  for (const OpenSize& size : open) {
    grown[size.param] *= 2;
    if (spans(grown) > now) return size.param;
  }
  return std::nullopt;
}

/// A stream brings an element a cycle. So if the PEs take an input with a stride, they need as many cycles for a point.
/// Gives the candidate with so many, unless that would shorten some link.
std::optional<Candidate> paced(const PreparedSystem& program, Candidate candidate) {
  const Graph& graph = candidate.graph();
  const Vector& projection = candidate.allocation->projection;
  int64_t stride = 1;
  for (size_t id = 0; id < graph.fetches.size(); ++id) {
    const Fetch& fetch = graph.fetches[id];
    if (program.system.variables[fetch.variable].is_given() && fetch.element.size() == 1 && !fetch.reuse.empty() &&
        candidate.allocation->reuse[id].empty())
      stride = std::lcm(
          stride, std::max<int64_t>(std::abs(dot(coefficients(fetch.element[0], projection.size()), projection)), 1));
  }
  const int64_t period = dot(candidate.schedule, projection);
  if (period % stride == 0) return candidate;
  const Vector more = scaled((period > 0 ? 1 : -1) * floor_mod(-std::abs(period), stride), projection);
  const auto shortens = [&](const Arc& arc) { return dot(more, arc.dependence) < 0; };
  if (norm(projection) > 1 || std::ranges::any_of(graph.arcs, shortens)) return std::nullopt;
  candidate.schedule = sum(candidate.schedule, more);
  return candidate;
}

/// The candidates at the pace of their streams, if any can keep it.
std::vector<Candidate> all_paced(const PreparedSystem& program, const std::vector<Candidate>& candidates) {
  std::vector<Candidate> found;
  std::set<std::pair<const Allocation*, Vector>> seen;
  for (const Candidate& candidate : candidates)
    if (const auto slower = paced(program, candidate);
        slower && seen.emplace(slower->allocation.get(), slower->schedule).second)
      found.push_back(*slower);
  return found.empty() ? candidates : found;
}

}  // namespace

int backward_streams(const PreparedSystem& program, const Candidate& candidate) {
  const Vector& projection = candidate.allocation->projection;
  const Vector forward = scaled(dot(candidate.schedule, projection) > 0 ? 1 : -1, projection);
  std::set<VariableId> backward;
  const auto note = [&](VariableId id, const std::vector<Affine>& element) {
    const Variable::Role role = program.system.variables[id].role;
    Vector change;
    for (const Affine& subscript : element) change.push_back(dot(coefficients(subscript, forward.size()), forward));
    // Pipelined PEs pick the elements that they keep off a stream, each when it starts.
    if (candidate.pipeline && role == Variable::Role::Input && change == Vector{0})
      change[0] = dot(coefficients(element[0], forward.size()), candidate.schedule);
    if ((role == Variable::Role::Input || role == Variable::Role::Output) && change < Vector(change.size()))
      backward.insert(id);
  };
  for (const Fetch& fetch : candidate.graph().fetches) note(fetch.variable, fetch.element);
  for (const Store& store : candidate.graph().stores)
    if (store.purpose == Store::Purpose::Output) note(store.variable, store.element);
  return static_cast<int>(backward.size());
}

std::vector<Candidate> for_open_sizes(const PreparedSystem& program, std::vector<Candidate> candidates,
                                      const Sizes& sizes, const MappingOptions& options) {
  const OptionNames& names = program.option_names;
  std::vector<OpenSize> unfolded = options.open_sizes;
  std::erase_if(unfolded, [&](const OpenSize& size) { return size.bound && !options.array.empty(); });
  std::map<const Allocation*, std::optional<ParamId>> causes;
  for (const Candidate& candidate : candidates)
    if (!causes.contains(candidate.allocation.get()))
      causes[candidate.allocation.get()] = size_that_adds_pes(*candidate.allocation, sizes, unfolded);
  const size_t axes = candidates[0].graph().axes();
  const std::optional<ParamId> first_cause = causes.at(candidates[0].allocation.get());
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return causes.at(candidate.allocation.get()).has_value(); });
  if (candidates.empty()) {
    const std::string& name = program.system.params[*first_cause].name;
    if (!std::ranges::find(unfolded, *first_cause, &OpenSize::param)->bound)
      throw Error(fmt::format("'{}' can't be endless: it sets the number of PEs", name))
          .help(fmt::format("give it a bound and {}, or take another index for {}", names.array, names.space));
    throw Error(fmt::format("'{}' sets the number of PEs, so with {} it needs {}", name, names.max, names.array))
        .help(fmt::format("add {} {}, which folds any size onto those PEs", names.array, axes == 2 ? "4x4" : "8"));
  }
  if (!options.open_sizes.empty() && options.schedule.empty() && options.array.empty() && !options.memory.is_bounded())
    candidates = all_paced(program, candidates);
  const auto runs_forwards = [&](const Candidate& candidate) { return backward_streams(program, candidate) == 0; };
  if (!std::ranges::all_of(options.open_sizes, [](const OpenSize& size) { return size.bound.has_value(); }) &&
      std::ranges::any_of(candidates, runs_forwards))
    std::erase_if(candidates, std::not_fn(runs_forwards));
  return candidates;
}

}  // namespace systole::mapping
