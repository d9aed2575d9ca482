#include "mapping/search/candidates.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "mapping/search/legality.h"
#include "runtime/limits.h"

namespace systole::mapping {
namespace {

std::string indices_text(const Stage& stage) {
  return fmt::format("{}", fmt::join(std::span(stage.indices).first(stage.named_dimensions()), ", "));
}

std::vector<int> dimensions_named(const Stage& stage, const std::vector<std::string>& names, std::string_view option) {
  std::vector<int> dimensions;
  for (const std::string& name : names) {
    const int at = std::ranges::find(stage.indices, name) - stage.indices.begin();
    if (std::cmp_greater_equal(at, stage.named_dimensions()))
      throw Error(fmt::format("{} names '{}', but the indices are {}", option, name, indices_text(stage)));
    if (std::ranges::count(names, name) > 1) throw Error(fmt::format("{} names '{}' twice", option, name));
    dimensions.push_back(at);
  }
  return dimensions;
}

Vector over_all_dimensions(const Stage& stage, Vector vector, std::string_view option) {
  if (vector.empty()) return vector;
  if (vector.size() != stage.named_dimensions())
    throw Error(fmt::format("{} has {} {}, but needs one for each index: {}", option, vector.size(),
                            vector.size() == 1 ? "entry" : "entries", indices_text(stage)));
  vector.resize(stage.dimensions());
  return vector;
}

SearchConstraints constraints_of(const Stage& stage, const MappingOptions& options, const OptionNames& names) {
  SearchConstraints constraints{.topology = options.topology,
                                .schedule = over_all_dimensions(stage, options.schedule, names.schedule),
                                .projection = over_all_dimensions(stage, options.projection, names.projection),
                                .space = dimensions_named(stage, options.space, names.space),
                                .broadcast = options.broadcast,
                                .pipeline = options.pipeline};
  if (constraints.projection.empty()) return constraints;
  if (is_zero(constraints.projection) && stage.indices.back().empty()) constraints.projection.back() = 1;
  if (!is_primitive(constraints.projection))
    throw Error(fmt::format("{} {} is no direction from a point to the next", names.projection,
                            fmt::join(options.projection, ",")))
        .help("give entries that have no common factor, and aren't all 0");
  for (const int at : constraints.space)
    if (constraints.projection[at] != 0)
      throw Error(fmt::format("{} makes '{}' an axis, but {} moves along it", names.space, stage.indices[at],
                              names.projection));
  constraints.projection = upward(constraints.projection);
  return constraints;
}

bool leaves_inner(const SearchConstraints& constraints, const std::vector<int>& outer) {
  return std::ranges::none_of(outer, [&](int at) {
    return std::ranges::count(constraints.space, at) > 0 ||
           (!constraints.projection.empty() && constraints.projection[at] != 0);
  });
}

/// Each projection gets its arrays from the first of the graphs that has any.
std::vector<Candidate> legal_among(const Graphs& graphs, const SearchConstraints& constraints) {
  std::vector<Candidate> found;
  for (const auto& graph : graphs) {
    std::set<Vector> served;
    for (const Candidate& candidate : found) served.insert(candidate.allocation->projection);
    for (Candidate& candidate : legal_candidates(graph, constraints))
      if (!served.contains(candidate.allocation->projection)) found.push_back(std::move(candidate));
  }
  return found;
}

/// The fetches and stores that have a new element at every point of a pass. On two axes each needs a port in every PE.
int inner_ports(const System& system, const Graph& graph) {
  if (graph.axes() < 2 || graph.outer.empty()) return 0;
  std::vector<Affine> pass;
  pass.reserve(graph.outer.size());
  for (const OuterIndex& index : graph.outer) pass.push_back(Affine::index(index.dimension));
  const auto fills_pass = [&](const Guard& points) {
    return free_directions(set_of(system, graph.dimensions(), points), pass).size() == graph.inner.size();
  };
  int ports = 0;
  for (const Fetch& fetch : graph.fetches) ports += fetch.reuse.empty() && fills_pass(fetch.used);
  for (const Store& store : graph.stores) ports += fills_pass(store.points);
  return ports;
}

}  // namespace

CandidateSearch::CandidateSearch(const PreparedSystem& program, std::shared_ptr<const Stage> stage,
                                 const LiveOut& live_out)
    : program_(program),
      stage_(std::move(stage)),
      live_out_(live_out),
      distances_(stage_->dimensions() < 3 ? set_of(stage_->dimensions(), Guard::never())
                                          : dependence_vectors(program, *stage_)) {}

std::optional<std::vector<OuterIndex>> CandidateSearch::order_outer(std::vector<int> outer) const {
  std::vector<OuterIndex> order;
  isl::set open = distances_;
  const auto next = [&]() -> std::optional<OuterIndex> {
    for (const int at : outer)
      for (const int sign : {1, -1})
        if (within(open, Guard::at_most(sign * Affine::index(at), Affine::number(-1))).is_empty()) return {{at, sign}};
    return std::nullopt;
  };
  while (!outer.empty()) {
    const std::optional<OuterIndex> index = next();
    if (!index) return std::nullopt;
    order.push_back(*index);
    std::erase(outer, index->dimension);
    open = within(open, Guard::equal(Affine::index(index->dimension), {}));
  }
  return order;
}

const Graphs& CandidateSearch::graphs_with(const std::vector<int>& outer) {
  const auto [known, is_new] = graphs_.try_emplace(outer);
  Graphs& graphs = known->second;
  if (!is_new) return graphs;
  try {
    const std::optional<std::vector<OuterIndex>> order = order_outer(outer);
    if (!order) return graphs;
    const auto add = [&](ArcSplitting splitting) {
      graphs.push_back(std::make_shared<const Graph>(localize(program_, stage_, *order, live_out_, splitting)));
    };
    const auto lacks_array = [&] {
      return legal_among(graphs, {.feeds_each_reader = true, .wants_any = true}).empty();
    };
    add(ArcSplitting::None);
    if (std::ranges::any_of(graphs[0]->arcs, is_long, &Arc::dependence) && (outer.empty() || lacks_array()))
      add(ArcSplitting::UnitSteps);
    const bool has_diagonals = std::ranges::any_of(graphs[0]->arcs, [&](const Arc& arc) {
      return norm(arc.dependence) > 1 && !graphs[0]->crosses_passes(arc.dependence);
    });
    if (has_diagonals && graphs[0]->axes() == 2 && stage_->is_uniform && lacks_array())
      add(ArcSplitting::StencilCorner);
  } catch (const Error& error) {
    if (!localization_error_) localization_error_ = error;
  }
  return graphs;
}

std::vector<std::vector<int>> CandidateSearch::outer_choices(size_t axes) const {
  std::vector<bool> is_outer(stage_->named_dimensions());
  std::fill_n(is_outer.begin(), stage_->dimensions() - axes - 1, true);
  std::vector<std::vector<int>> choices;
  do {
    if (!std::ranges::all_of(stage_->outer, [&](int at) { return is_outer[at]; })) continue;
    choices.emplace_back();
    for (size_t at = 0; at < is_outer.size(); ++at)
      if (is_outer[at]) choices.back().push_back(at);
  } while (std::prev_permutation(is_outer.begin(), is_outer.end()));
  return choices;
}

bool CandidateSearch::has_array(size_t axes, bool feeds_each_reader) {
  const auto [known, is_new] = has_array_.try_emplace({axes, feeds_each_reader});
  const auto serves = [&](const auto& outer) {
    return !legal_among(graphs_with(outer), {.feeds_each_reader = feeds_each_reader, .wants_any = true}).empty();
  };
  if (is_new) known->second = axes < stage_->dimensions() && std::ranges::any_of(outer_choices(axes), serves);
  return known->second;
}

size_t CandidateSearch::most_axes() {
  for (const size_t axes : {2, 1})
    if (has_array(axes, true)) return axes;
  return 0;
}

size_t CandidateSearch::axes_for(const MappingOptions& options) {
  const int64_t dimensions = stage_->dimensions();
  std::vector<std::pair<std::string, int64_t>> asked;
  const auto ask = [&](const MappingOptions& one, int64_t axes) {
    asked.emplace_back(fmt::to_string(fmt::join(words_of(one, program_.option_names), " ")), axes);
  };
  if (options.topology) ask({.topology = options.topology}, options.topology == Topology::Linear ? 1 : 2);
  if (!options.space.empty()) ask({.space = options.space}, std::ssize(options.space));
  if (!options.outer.empty()) ask({.outer = options.outer}, dimensions - 1 - std::ssize(options.outer));
  if (options.array.size() == 1) ask({.array = options.array}, 1);
  for (const auto& [option, axes] : asked) {
    if (axes < 1 || axes > 2)
      throw Error(fmt::format("{} leaves {} axes, but an array has one or two", option, std::max<int64_t>(axes, 0)));
    if (axes >= dimensions)
      throw Error(fmt::format("{} needs three indices, two for the axes and one for time", option))
          .note(fmt::format("'{}' has {}", program_.owner_of(stage_->variables[0]),
                            stage_->named_dimensions() == 0 ? "none" : "only " + indices_text(*stage_)));
    if (axes != asked[0].second)
      throw Error(fmt::format("{} and {} disagree on whether the array has one axis or two", asked[0].first, option));
  }
  return asked.empty() ? std::max<size_t>(most_axes(), 1) : asked[0].second;
}

std::vector<Candidate> CandidateSearch::candidates(const MappingOptions& options) {
  SearchConstraints constraints = constraints_of(*stage_, options, program_.option_names);
  const size_t axes = axes_for(options);
  constraints.feeds_each_reader = !has_array(axes, false);
  constraints.feeds_each_strided_reader =
      axes == 1 && (options.goal == MappingOptions::Goal::Pes || !options.space.empty() ||
                    !options.projection.empty() || (!options.open_sizes.empty() && options.array.empty()));
  const std::vector<int> fixed = dimensions_named(*stage_, options.outer, program_.option_names.outer);
  std::vector<Graphs> choices;
  for (const std::vector<int>& outer : fixed.empty() ? outer_choices(axes) : std::vector<std::vector<int>>{fixed})
    if (choices.size() < limits::outer_choices && leaves_inner(constraints, outer) && !graphs_with(outer).empty())
      choices.push_back(graphs_with(outer));

  std::map<int, std::vector<Graphs>> by_inner_ports;
  for (const Graphs& graphs : choices) by_inner_ports[inner_ports(program_.system, *graphs[0])].push_back(graphs);
  for (const auto& [ports, alike] : by_inner_ports) {
    std::vector<Candidate> found;
    for (const Graphs& graphs : alike) std::ranges::move(legal_among(graphs, constraints), std::back_inserter(found));
    if (!found.empty()) return found;
  }
  if (!choices.empty()) throw why_illegal(program_, *choices[0][0], constraints);
  if (localization_error_ && !has_array(axes, true)) throw Error(*localization_error_);
  throw Error(fmt::format("no array with {} computes '{}'{}", axes == 1 ? "one axis" : "two axes",
                          program_.owner_of(stage_->variables[0]),
                          has_array(axes, true) ? fmt::format(" with these {}", program_.option_names.all) : ""))
      .note(fmt::format("{} of its indices {} must run as outer time, which no dependence may go back in",
                        stage_->dimensions() - axes - 1, indices_text(*stage_)));
}

}  // namespace systole::mapping
