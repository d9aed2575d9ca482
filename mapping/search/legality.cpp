#include "mapping/search/legality.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "ir/analysis/dependences.h"
#include "ir/print.h"
#include "mapping/array/inspect.h"
#include "mapping/search/latency.h"

namespace systole::mapping {
namespace {

/// The entries of schedules and projections that are always searched are within ±this.
constexpr int64_t small = 2;

bool is_padded(const Graph& graph) { return graph.stage->named_dimensions() < graph.dimensions(); }

/// The arcs that a schedule of the inner dimensions has to give time.
std::vector<const Arc*> inner_arcs(const Graph& graph) {
  std::vector<const Arc*> arcs;
  for (const Arc& arc : graph.arcs)
    if (!is_zero(arc.dependence) && !graph.crosses_passes(arc.dependence)) arcs.push_back(&arc);
  return arcs;
}

/// Whether any schedule gives them all time.
bool are_served(const std::vector<const Arc*>& arcs) {
  Matrix dependences;
  for (const Arc* arc : arcs) dependences.push_back(arc->dependence);
  return has_schedule(dependences);
}

Matrix projections(const Graph& graph, const SearchConstraints& constraints, bool only_units) {
  if (!constraints.projection.empty()) return {constraints.projection};
  Matrix found = small_vectors(graph.dimensions(), graph.inner, only_units ? 1 : small);
  std::erase_if(found, [&](const Vector& vector) {
    return vector != upward(vector) || !is_primitive(vector) || (only_units && norm(vector) > 1) ||
           std::ranges::any_of(constraints.space, [&](int at) { return vector[at] != 0; });
  });
  // Of equally simple ones, the later index is the more natural to run in time.
  std::ranges::stable_sort(found, {}, [](const Vector& vector) { return norm(vector) == 1 ? vector : Vector{2}; });
  return found;
}

/// Whether the rows give every PE position, and tell apart all points but those along one line.
bool spans_positions(const Matrix& rows) {
  if (rows.size() == 1) return is_primitive(rows[0]);
  Vector minors;
  for (size_t a = 0; a < rows[0].size(); ++a)
    for (size_t b = 0; b < a; ++b) minors.push_back(rows[0][a] * rows[1][b] - rows[0][b] * rows[1][a]);
  return is_primitive(minors);
}

/// The allocations that have this projection, and so differ only in how they number the PEs; the simplest first.
std::vector<Matrix> allocation_matrices(const Graph& graph, const SearchConstraints& constraints,
                                        const Vector& projection) {
  const size_t size = graph.dimensions();
  Matrix across;
  for (const int at : constraints.space) across.push_back(unit(size, at));
  if (across.size() == 2) return {across, {across[0], scaled(-1, across[1])}};
  if (across.size() == 1) return {across};
  Matrix fixed = {projection};
  for (const OuterIndex& index : graph.outer) fixed.push_back(unit(size, index.dimension));
  const Matrix basis = null_space(fixed, size);
  if (basis.size() == 1) return {basis};
  if (!spans_positions(basis)) return {};

  // Two mixes of such a basis span the positions too if their determinant is ±1.
  struct Row {
    Vector mix;
    Vector row;
    int64_t length;
    bool is_upward;
  };
  std::vector<Row> rows;
  for (const Vector& mix : small_vectors(2, {0, 1}, small)) {
    const Vector row = sum(scaled(mix[0], basis[0]), basis[1], mix[1]);
    rows.push_back({mix, row, norm(row), row == upward(row)});
  }
  std::vector<std::tuple<int64_t, bool, bool, bool, const Row*, const Row*>> ranked;
  for (const Row& first : rows)
    for (const Row& second : rows)
      if (first.is_upward && std::abs(first.mix[0] * second.mix[1] - first.mix[1] * second.mix[0]) == 1)
        ranked.emplace_back(first.length + second.length, !second.is_upward, second.row[0] != 0, first.row < second.row,
                            &first, &second);
  std::ranges::sort(ranked);
  std::vector<Matrix> pairs;
  pairs.reserve(ranked.size());
  for (const auto& pair : ranked) pairs.push_back({std::get<4>(pair)->row, std::get<5>(pair)->row});
  return pairs;
}

/// The line along which a fetch's elements can go from neighbour to neighbour; one that moves, if there is one.
Vector reuse_under(const Fetch& fetch, const Matrix& rows, Topology topology) {
  Vector chosen;
  for (const Vector& line : fetch.reuse) {
    const Vector direction = times(rows, line);
    if (!is_neighbourly(direction, topology)) continue;
    if (!is_zero(direction)) return line;
    chosen = line;
  }
  return chosen;
}

/// The fetches' lines, if all links fit the topology and a hexagonal array uses all its axes.
std::optional<Matrix> fit(const Graph& graph, const Matrix& rows, Topology topology,
                          const SearchConstraints& constraints) {
  std::set<Vector> axes;
  for (const Arc& arc : graph.arcs) {
    const Vector direction = times(rows, arc.dependence);
    if (!is_neighbourly(direction, topology)) return std::nullopt;
    axes.insert(upward(direction));
  }
  Matrix reuse;
  for (const Fetch& fetch : graph.fetches) {
    reuse.push_back(reuse_under(fetch, rows, topology));
    const bool may_feed_each = constraints.feeds_each_reader ||
                               (constraints.feeds_each_strided_reader && std::ranges::all_of(fetch.reuse, is_long));
    if (reuse.back().empty() && !fetch.reuse.empty() && !may_feed_each) return std::nullopt;
    if (!reuse.back().empty()) axes.insert(upward(times(rows, reuse.back())));
  }
  std::erase_if(axes, is_zero);
  return topology == Topology::Hex && axes.size() < 3 ? std::nullopt : std::optional(reuse);
}

std::shared_ptr<const Allocation> allocate(const std::shared_ptr<const Graph>& graph,
                                           const SearchConstraints& constraints, const Vector& projection) {
  const std::vector<Matrix> choices = allocation_matrices(*graph, constraints, projection);
  for (const Topology topology : {Topology::Linear, Topology::Mesh, Topology::Hex}) {
    if ((topology == Topology::Linear) != (graph->axes() == 1) || constraints.topology.value_or(topology) != topology)
      continue;
    for (const Matrix& rows : choices)
      if (const std::optional<Matrix> reuse = fit(*graph, rows, topology, constraints))
        return std::make_shared<Allocation>(Allocation{graph, projection, rows, topology, *reuse});
  }
  return nullptr;
}

int64_t least_delay(const SearchConstraints& constraints) { return constraints.broadcast ? 0 : 1; }

Vector inner_part(const Graph& graph, Vector schedule) {
  for (const OuterIndex& index : graph.outer) schedule[index.dimension] = 0;
  return schedule;
}

Matrix schedules(const Graph& graph, const SearchConstraints& constraints, int64_t bound) {
  Matrix found;
  if (constraints.schedule.empty()) {
    found = small_vectors(graph.dimensions(), graph.inner, bound);
    std::erase_if(found, [](const Vector& schedule) { return !is_primitive(schedule); });
  } else {
    found = {inner_part(graph, constraints.schedule)};
    if (is_padded(graph)) found.push_back(sum(found[0], unit(graph.dimensions(), graph.dimensions() - 1)));
  }
  const std::vector<const Arc*> arcs = inner_arcs(graph);
  const auto breaks_an_arc = [&](const Vector& schedule) {
    return std::ranges::any_of(
        arcs, [&](const Arc* arc) { return dot(schedule, arc->dependence) < least_delay(constraints); });
  };
  std::erase_if(found, breaks_an_arc);
  if (!constraints.pipeline) return found;
  if (constraints.schedule.empty()) found = slowed_for(graph, *constraints.pipeline, found);
  std::erase_if(found, [&](const Vector& schedule) {
    return breaks_an_arc(schedule) || find_slow_loop(graph, *constraints.pipeline, schedule);
  });
  return found;
}

bool are_compatible(const Allocation& allocation, const Vector& schedule, const SearchConstraints& constraints) {
  if (dot(schedule, allocation.projection) == 0) return false;
  // A nameless index takes time only if the array needs it to.
  if (is_padded(*allocation.graph) && schedule.back() != allocation.projection.back()) return false;
  const auto is_instant = [&](const Vector& line) { return !line.empty() && dot(schedule, line) == 0; };
  return constraints.feeds_each_reader || constraints.broadcast || std::ranges::none_of(allocation.reuse, is_instant);
}

/// Some schedule gives all the arcs time, so those to which this one gives none can't lead round in a circle.
Vector ripple_of(const Allocation& allocation, const Vector& schedule) {
  Matrix directions;
  for (const Arc* arc : inner_arcs(*allocation.graph))
    if (dot(schedule, arc->dependence) == 0) directions.push_back(times(allocation.rows, arc->dependence));
  return ripple_order(directions, allocation.rows.size()).value();
}

std::vector<Candidate> candidates_within(const std::shared_ptr<const Graph>& graph,
                                         const SearchConstraints& constraints, int64_t bound) {
  const Matrix timings = schedules(*graph, constraints, bound);
  if (timings.empty()) return {};
  std::vector<std::shared_ptr<const Allocation>> allocations;
  for (const Vector& projection : projections(*graph, constraints, bound < small || is_padded(*graph))) {
    std::shared_ptr<const Allocation> allocation = allocate(graph, constraints, projection);
    if (!allocation) continue;
    const auto serves = [&](const Vector& schedule) { return are_compatible(*allocation, schedule, constraints); };
    const bool is_enough = constraints.wants_any && std::ranges::any_of(timings, serves);
    allocations.push_back(std::move(allocation));
    if (is_enough) break;
  }
  std::vector<Candidate> found;
  for (const Vector& schedule : timings)
    for (const auto& allocation : allocations)
      if (are_compatible(*allocation, schedule, constraints))
        found.push_back({allocation, schedule, constraints.broadcast ? ripple_of(*allocation, schedule) : Vector(),
                         constraints.pipeline});
  return found;
}

/// The reasons for which a graph may have no candidate, each as an error if it applies.
class Diagnosis {
 public:
  Diagnosis(const PreparedSystem& program, const Graph& graph, const SearchConstraints& constraints)
      : program_(program),
        system_(program.system),
        stage_name_(program.owner_of(graph.stage->variables[0])),
        graph_(graph),
        constraints_(constraints) {}

  std::optional<Error> against_schedule() const {
    if (constraints_.schedule.empty()) return std::nullopt;
    for (const Arc* arc : inner_arcs(graph_)) {
      const int64_t delay = dot(constraints_.schedule, arc->dependence);
      if (delay >= least_delay(constraints_)) continue;
      return Error(fmt::format("schedule {} breaks the dependence {} of '{}'", text(constraints_.schedule),
                               text(arc->dependence), name_of(*arc)))
          .at(place(arc->span))
          .note(delay == 0 ? "this value would be read in the very cycle in which another point computes it" + unless()
                           : fmt::format("this value would be read {} cycle{} before it is computed", -delay,
                                         delay == -1 ? "" : "s"));
    }
    return std::nullopt;
  }

  std::optional<Error> slow_loop() const {
    if (constraints_.schedule.empty() || !constraints_.pipeline) return std::nullopt;
    const std::optional<SlowLoop> loop = find_slow_loop(graph_, *constraints_.pipeline, constraints_.schedule);
    if (!loop) return std::nullopt;
    const Arc& arc = graph_.arcs[*std::ranges::max_element(loop->arcs, {},
                                                           [&](ArcId id) { return norm(graph_.arcs[id].dependence); })];
    return Error(fmt::format("schedule {} is too quick for the loop through '{}': its operators take {} cycles",
                             text(constraints_.schedule), name_of(arc), loop->latency))
        .at(place(arc.span))
        .note(fmt::format("the loop goes along {}, to which the schedule gives {}", text(loop->dependence),
                          dot(constraints_.schedule, loop->dependence)));
  }

  std::optional<Error> collision() const {
    const Matrix lines = projections(graph_, constraints_, false);
    if (constraints_.schedule.empty() || lines.size() != 1 || dot(constraints_.schedule, lines[0]) != 0)
      return std::nullopt;
    const isl::set points = set_of(system_, graph_.dimensions(), graph_.busy);
    const isl::set pairs = points.intersect(shifted(points, scaled(-1, lines[0]))).project_out_all_params();
    const Vector first = pairs.is_empty() ? Vector(graph_.dimensions()) : coordinates_of(pairs.sample_point());
    return Error(fmt::format("points {} and {} would both run in the same PE in the same cycle", text(first),
                             text(sum(first, lines[0]))))
        .note(fmt::format("schedule {} gives no time to a step along the projection {}", text(constraints_.schedule),
                          text(lines[0])));
  }

  std::optional<Error> broadcast() const {
    if (constraints_.schedule.empty() || constraints_.feeds_each_reader || constraints_.broadcast) return std::nullopt;
    for (const Fetch& fetch : graph_.fetches) {
      if (fetch.reuse.empty() || dot(constraints_.schedule, fetch.reuse[0]) != 0) continue;
      return Error(fmt::format("schedule {} would broadcast '{}': the points along {} read one element in one cycle",
                               text(constraints_.schedule), program_.owner_of(fetch.variable), text(fetch.reuse[0])))
          .at(place(fetch.span))
          .note("a systolic array passes a value from PE to PE, which takes at least a cycle" + unless());
    }
    return std::nullopt;
  }

  /// Names the fewest dependences that no schedule serves together.
  std::optional<Error> no_schedule() const {
    std::vector<const Arc*> arcs = inner_arcs(graph_);
    if (are_served(arcs)) return std::nullopt;
    for (size_t at = arcs.size(); at-- > 0;) {
      std::vector<const Arc*> fewer = arcs;
      fewer.erase(fewer.begin() + at);
      if (!are_served(fewer)) arcs = fewer;
    }
    Error error =
        Error(fmt::format("no systolic array{} computes '{}': no linear schedule gives time to all its dependences",
                          graph_.axes() == 2 ? " with two axes" : "", stage_name_))
            .at(place(arcs[0]->span));
    for (const Arc* arc : arcs)
      error = std::move(error).note(fmt::format("'{}' travels along {}", name_of(*arc), text(arc->dependence)),
                                    place(arc->span));
    return std::move(error).help(
        program_.or_run_natively("let these values flow one way, by turning an index or a sum around"));
  }

  Error far_link() const {
    const Matrix lines = projections(graph_, constraints_, false);
    const Topology widest = graph_.axes() == 1 ? Topology::Linear : constraints_.topology.value_or(Topology::Hex);
    const std::string kind = constraints_.topology ? std::string(systole::name_of(*constraints_.topology)) : "systolic";
    Error error(fmt::format("no {} array computes '{}'{}", kind, stage_name_,
                            lines.size() == 1 ? " with the projection " + text(lines[0]) : ""));
    const Matrix rows = allocation_matrices(graph_, constraints_, lines.at(0)).at(0);
    const auto complain = [&](const std::string& name, const Vector& dependence, Span span) {
      return std::move(error)
          .at(place(span))
          .note(fmt::format(
              "links must join neighbours, but projected along {}, '{}' with its dependence {} would move by {}",
              text(lines[0]), name, text(dependence), tuple_text(times(rows, dependence))));
    };
    for (const Arc& arc : graph_.arcs)
      if (!is_neighbourly(times(rows, arc.dependence), widest)) return complain(name_of(arc), arc.dependence, arc.span);
    for (const Fetch& fetch : graph_.fetches)
      if (!fetch.reuse.empty() && reuse_under(fetch, rows, widest).empty())
        return complain(program_.owner_of(fetch.variable), fetch.reuse[0], fetch.span);
    return std::move(error).note(constraints_.topology == Topology::Hex
                                     ? "a hexagonal array needs values that move along three axes"
                                     : "no projection joins neighbours and gives each point a PE to itself");
  }

 private:
  std::string unless() const { return fmt::format("; {} allows links with no delay", program_.option_names.broadcast); }
  std::string text(Vector vector) const {
    vector.resize(graph_.stage->named_dimensions());
    return tuple_text(vector);
  }
  Place place(Span span) const { return system_.source->place_of(span); }
  const std::string& name_of(const Arc& arc) const { return program_.owner_of(graph_.nodes[arc.node].variable); }

  const PreparedSystem& program_;
  const System& system_;
  std::string stage_name_;
  const Graph& graph_;
  const SearchConstraints& constraints_;
};

}  // namespace

Vector Candidate::reuse(size_t fetch) const {
  const Vector& line = allocation->reuse[fetch];
  if (line.empty()) return {};
  int64_t later = dot(schedule, line);
  if (later == 0 && !ripple.empty()) later = dot(ripple, times(allocation->rows, line));
  return later == 0 ? Vector() : scaled(later > 0 ? 1 : -1, line);
}

Matrix Candidate::instant_dependences() const {
  Matrix found;
  if (ripple.empty()) return found;
  for (const Arc* arc : inner_arcs(graph())) found.push_back(arc->dependence);
  for (size_t fetch = 0; fetch < allocation->reuse.size(); ++fetch) found.push_back(reuse(fetch));
  std::erase_if(found, [&](const Vector& dependence) { return dependence.empty() || dot(schedule, dependence) != 0; });
  return found;
}

std::vector<Candidate> legal_candidates(const std::shared_ptr<const Graph>& given,
                                        const SearchConstraints& constraints) {
  if (!are_served(inner_arcs(*given))) return {};
  const auto graph = constraints.pipeline ? with_loops_kept_short(*given, *constraints.pipeline) : given;
  // With outer time there are many graphs, so each gets the plainest arrays only, if it has any.
  const bool is_free = constraints.schedule.empty() && constraints.projection.empty();
  const int64_t widest = graph->axes() == 1 ? 64 : 8;
  const auto broadcasts = [](const Candidate& candidate) { return !candidate.instant_dependences().empty(); };
  std::vector<Candidate> found;
  for (const int64_t bound : {is_free && !graph->outer.empty() ? 1 : small, small, 2 * small, widest}) {
    // Arrays that broadcast come on top of the others, which may need larger entries.
    std::vector<Candidate> more = candidates_within(graph, constraints, bound);
    if (!found.empty()) std::erase_if(more, broadcasts);
    found.insert(found.end(), more.begin(), more.end());
    if (!std::ranges::all_of(more, broadcasts)) break;
  }
  return found;
}

Error why_illegal(const PreparedSystem& program, const Graph& graph, const SearchConstraints& constraints) {
  const Diagnosis diagnosis(program, graph, constraints);
  for (const auto reason : {&Diagnosis::no_schedule, &Diagnosis::against_schedule, &Diagnosis::slow_loop,
                            &Diagnosis::collision, &Diagnosis::broadcast})
    if (std::optional<Error> error = (diagnosis.*reason)()) return *error;
  return diagnosis.far_link();
}

}  // namespace systole::mapping
