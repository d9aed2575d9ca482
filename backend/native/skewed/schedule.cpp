#include "backend/native/skewed/schedule.h"

#include <algorithm>

#include "backend/native/borders.h"
#include "backend/native/stationary/tiling.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/sets.h"

namespace systole::native::skewed {
namespace {

constexpr int64_t steepest_skew = 4 * longest_history;

/// Points of the sink must run after the points of the source that are this far behind them.
struct Edge {
  size_t source;
  size_t sink;
  Vector distance;
  bool is_flow;
};

struct Node {
  std::vector<Statement> statements;
  std::set<size_t> writes;                    ///< Rings.
  std::set<std::pair<size_t, Vector>> reads;  ///< Rings and distances, but for what is passed on in registers.
  /// If it only keeps a ring's values from one step to the next, that ring.
  std::optional<size_t> keeps;

  const isl::set& points() const { return statements.front().points; }
};

/// The plane, if the node reads one at the point itself.
std::optional<Plane> read_in_place(const System& system, const Expr& node) {
  const std::optional<Plane> plane = node.kind == Expr::Kind::Read ? Plane::of(system, node.variable) : std::nullopt;
  return plane && norm(distance_of(node)) == plane->age ? plane : std::nullopt;
}

bool only_keeps(const System& system, const Statement& statement) {
  const std::optional<Plane> plane = read_in_place(system, *statement.value);
  return plane && plane->age == 1 && Plane{plane->ring}.as_variable(system) == statement.target;
}

/// Orders statements that have the same points, and has them pass their values on. Nothing if they have no order.
std::optional<Node> node_of(const System& system, const std::vector<Statement>& statements) {
  const auto source_in = [&](const std::vector<Statement>& list, const Expr& read) {
    if (!read_in_place(system, read)) return list.size();
    return static_cast<size_t>(std::ranges::find(list, read.variable, &Statement::target) - list.begin());
  };
  Digraph needs(statements.size());
  for (size_t at = 0; at < statements.size(); ++at) {
    any_node(*statements[at].value, [&](const Expr& read) {
      if (const size_t source = source_in(statements, read); source < needs.size()) needs[at].push_back(source);
      return false;
    });
  }
  Node node;
  for (const std::vector<size_t>& component : components_of(needs)) {
    if (component.size() > 1) return std::nullopt;
    Statement statement = statements[component.front()];
    statement.value = rewrite(statement.value, [&](const ExprPtr& read) {
      if (const size_t source = source_in(node.statements, *read); source < node.statements.size())
        return Placeholder{Placeholder::Kind::After, static_cast<int>(source)}.as_expr(read->type);
      if (const auto plane = Plane::of(system, read->variable)) node.reads.emplace(plane->ring, distance_of(*read));
      return read;
    });
    if (const auto plane = Plane::of(system, statement.target)) node.writes.insert(plane->ring);
    node.statements.push_back(std::move(statement));
  }
  if (only_keeps(system, node.statements.front())) node.keeps = *node.writes.begin();
  return node;
}

class Scheduler {
 public:
  Scheduler(const Request& request, const Statements& statements, bool bundles)
      : request_(request),
        system_(request.plan.system),
        rings_(statements.rings),
        rank_(static_cast<int>(statements.list.front().points.tuple_dim())),
        lane_(rank_ - 1),
        unit_(request.model().lanes()) {
    std::vector<std::vector<Statement>> alike;
    for (const Statement& statement : statements.list) {
      const auto same_points = std::ranges::find_if(alike, [&](const std::vector<Statement>& others) {
        return bundles && !only_keeps(system_, statement) && !only_keeps(system_, others.front()) &&
               others.front().points.is_equal(statement.points);
      });
      (same_points == alike.end() ? alike.emplace_back() : *same_points).push_back(statement);
    }
    for (const std::vector<Statement>& some : alike) {
      if (std::optional<Node> node = node_of(system_, some))
        nodes_.push_back(*std::move(node));
      else
        for (const Statement& one : some) nodes_.push_back(*node_of(system_, {one}));
    }
  }

  /// A ring does with a plane less, its newest overwriting its oldest, if that costs no freedom.
  std::optional<Schedule> run() && {
    for (const Node& node : nodes_)
      for (const auto& [ring, _] : node.reads)
        rings_[ring].planes = rings_[ring].is_copy ? 1 : rings_[ring].history + 1;
    std::optional<Order> best = order();
    if (!best) return std::nullopt;
    for (Ring& ring : rings_) {
      if (ring.planes < 2) continue;
      --ring.planes;
      if (std::optional<Order> tighter = order(); tighter && tighter->cuts_lanes >= best->cuts_lanes)
        best = std::move(tighter);
      else
        ++ring.planes;
    }
    return finished(*best);
  }

 private:
  struct Order {
    Vector skews;
    Matrix offsets;  ///< By coordinate and node.
    bool cuts_lanes = true;
    std::vector<std::vector<size_t>> nests;
  };

  /// Values that stay in a single plane need no copying.
  bool is_idle(const Node& node) const { return node.keeps && rings_[*node.keeps].planes == 1; }

  bool meet(size_t source, size_t sink, const Vector& distance) {
    const auto [known, is_new] = meet_.try_emplace({source, sink, distance});
    if (is_new) known->second = !shifted(nodes_[source].points(), distance).is_disjoint(nodes_[sink].points());
    return known->second;
  }

  /// Only those within a step are exact. Every writer of a ring is taken to meet every reader in the next step or
  /// later, which covers the values that stay in a plane for longer.
  std::vector<Edge> edges() {
    std::vector<Edge> all;
    const auto add = [&](size_t source, size_t sink, Vector distance, bool is_flow) {
      if (distance[step] == 0 && meet(source, sink, distance)) all.push_back({source, sink, distance, is_flow});
      distance[step] = std::max<int64_t>(distance[step], 1);
      all.push_back({source, sink, distance, is_flow});
    };
    for (size_t writer = 0; writer < nodes_.size(); ++writer) {
      for (size_t other = 0; other < nodes_.size(); ++other) {
        if (is_idle(nodes_[writer]) || is_idle(nodes_[other])) continue;
        for (const auto& [ring, distance] : nodes_[other].reads) {
          if (!nodes_[writer].writes.contains(ring)) continue;
          add(writer, other, distance, true);
          add(other, writer, sum(scaled(rings_[ring].planes, unit(rank_, step)), distance, -1), false);
        }
        if (std::ranges::any_of(nodes_[other].writes,
                                [&](size_t ring) { return nodes_[writer].writes.contains(ring); }))
          add(writer, other, unit(rank_, step), false);
      }
    }
    return all;
  }

  /// The least multiples of `unit` with which no edge runs backward, by Bellman and Ford's method.
  std::optional<Vector> offsets_for(const std::vector<Edge>& edges, int coordinate, int64_t skew, int64_t unit) const {
    Vector offsets(nodes_.size());
    for (size_t round = 0; round <= nodes_.size(); ++round) {
      bool is_settled = true;
      for (const Edge& edge : edges) {
        const int64_t least =
            offsets[edge.source] - unit * floor_div(edge.distance[coordinate], unit) - skew * edge.distance[step];
        is_settled = is_settled && offsets[edge.sink] >= least;
        offsets[edge.sink] = std::max(offsets[edge.sink], least);
      }
      if (is_settled) return offsets;
    }
    return std::nullopt;
  }

  bool place(Order& order, const std::vector<Edge>& edges, int coordinate) const {
    const int64_t unit = coordinate == lane_ ? unit_ : 1;
    if (!offsets_for(edges, coordinate, steepest_skew * unit, unit)) return false;
    for (int64_t& skew = order.skews[coordinate];; skew += unit) {
      std::optional<Vector> offsets = offsets_for(edges, coordinate, skew, unit);
      if (!offsets) continue;
      order.offsets[coordinate] = *std::move(offsets);
      return true;
    }
  }

  std::optional<Order> order() {
    const std::vector<Edge> all = edges();
    Order order{Vector(rank_), Matrix(rank_, Vector(nodes_.size()))};
    for (int coordinate = 1; coordinate < lane_; ++coordinate)
      if (!place(order, all, coordinate)) return std::nullopt;
    order.cuts_lanes = place(order, all, lane_);

    Digraph in_step(nodes_.size());
    Digraph in_line(nodes_.size());
    for (const Edge& edge : all) {
      if (edge.distance[step] != 0) continue;
      in_step[edge.sink].push_back(edge.source);
      bool is_level = true;
      for (int at = 1; at < lane_; ++at)
        is_level = is_level && edge.distance[at] + order.offsets[at][edge.sink] == order.offsets[at][edge.source];
      if (!is_level) continue;
      if (edge.source == edge.sink && (edge.is_flow || edge.distance[lane_] < 0)) return std::nullopt;
      in_line[edge.sink].push_back(edge.source);
    }
    const std::vector<std::vector<size_t>> turns = components_of(in_line);
    if (turns.size() < nodes_.size()) return std::nullopt;
    order.nests = components_of(in_step);
    for (std::vector<size_t>& nest : order.nests)
      std::ranges::sort(nest, {}, [&](size_t node) { return std::ranges::find(turns, std::vector{node}); });
    return order;
  }

  /// Values that have been kept for a whole turn of the ring are in their plane already.
  std::vector<Guard> domains_of(const Node& node) const {
    isl::set points = node.points();
    if (node.keeps) {
      isl::set settled = points;
      for (int64_t back = 1; back < rings_[*node.keeps].planes; ++back)
        settled = settled.intersect(shifted(points, scaled(back, unit(rank_, step))));
      points = points.subtract(settled);
    }
    const Guard guard = guard_of(points, set_of(system_, rank_, {}));
    return guard.kind == Guard::Kind::Any ? guard.operands : std::vector{guard};
  }

  int lanes_of(const Node& node) const {
    int lanes = is_thin(node.points(), lane_) ? 1 : request_.target.vector_bytes;
    for (const Statement& statement : node.statements) {
      const std::optional<Plane> plane = Plane::of(system_, statement.target);
      if (!plane &&
          std::abs(stride_along(request_.plan.homes[statement.target].layout, statement.element, lane_).value_or(0)) !=
              1)
        return 1;
      lanes = std::min({lanes, request_.target.lanes_of(statement.value->type),
                        stationary::lanes_for(request_.target, *lowering::narrow_comparisons(statement.value), lane_)});
    }
    return std::max(lanes, 1);
  }

  int64_t thick_coordinates(const Node& node) const {
    return std::ranges::count_if(first_indices(rank_), [&](IndexId at) { return !is_thin(node.points(), at); });
  }

  const Node& main_node() const {
    return *std::ranges::max_element(nodes_, {}, [&](const Node& node) {
      double cycles = 0;
      for (const Statement& statement : node.statements) cycles += operation_cycles(*statement.value);
      return std::pair(thick_coordinates(node), cycles);
    });
  }

  /// Nothing if the points of a line aren't evenly spaced.
  std::optional<Bundle> bundle_of(const Node& node, const Guard& domain) const {
    Bundle bundle{.statements = node.statements, .lanes = lanes_of(node)};
    for (const Guard& conjunct : conjuncts_of(domain)) {
      Guard& part = conjunct.value.is_linear() ? bundle.domain : bundle.lattice;
      part = part && conjunct;
    }
    if (!bundle.lattice.uses(lane_)) return bundle;
    const isl::set lattice = set_of(system_, rank_, bundle.lattice);
    for (bundle.lanes = 1; bundle.stride <= longest_history; ++bundle.stride) {
      const isl::set moved = shifted(lattice, scaled(bundle.stride, unit(rank_, lane_)));
      if (!moved.is_disjoint(lattice)) return moved.is_equal(lattice) ? std::optional(bundle) : std::nullopt;
    }
    return std::nullopt;
  }

  std::optional<Schedule> finished(const Order& order) const {
    const Node& main = main_node();
    Schedule schedule{rings_, {}, order.skews, std::vector(rank_, true), order.cuts_lanes, unit_};
    schedule.points = schedule.main_points = without_quotients(main.points());
    for (const std::vector<size_t>& nest : order.nests) {
      std::vector<Bundle> bundles;
      for (const size_t at : nest) {
        const Node& node = nodes_[at];
        schedule.points = schedule.points.unite(without_quotients(node.points()));
        for (const auto& [_, distance] : node.reads)
          for (int coordinate = 0; coordinate < rank_; ++coordinate)
            if (distance[coordinate] != 0) schedule.is_free[coordinate] = false;
        Vector offsets;
        for (const Vector& along : order.offsets) offsets.push_back(along[at]);
        for (const Guard& domain : domains_of(node)) {
          std::optional<Bundle> bundle = bundle_of(node, domain);
          if (!bundle) return std::nullopt;
          bundle->offsets = offsets;
          bundle->is_thick = thick_coordinates(node) == thick_coordinates(main);
          if (&node == &main) schedule.lanes = bundle->lanes;
          bundles.push_back(*std::move(bundle));
        }
      }
      if (!bundles.empty()) schedule.nests.push_back(std::move(bundles));
    }
    schedule.points = schedule.points.coalesce();
    return schedule;
  }

  const Request& request_;
  const System& system_;
  std::vector<Ring> rings_;
  int rank_;
  int lane_;
  int unit_;
  std::vector<Node> nodes_;
  std::map<std::tuple<size_t, size_t, Vector>, bool> meet_;
};

}  // namespace

std::optional<Schedule> schedule_of(const Request& request, const Statements& statements) {
  if (statements.list.empty()) return std::nullopt;
  std::optional<Schedule> bundled = Scheduler(request, statements, true).run();
  return bundled ? bundled : Scheduler(request, statements, false).run();
}

}  // namespace systole::native::skewed
