#include "backend/native/general/order.h"

#include <fmt/format.h>
#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "ir/analysis/sets.h"
#include "ir/analysis/storage.h"
#include "runtime/limits.h"

namespace systole::native {
namespace {

// Rough cycles for each point of an innermost loop, beyond those of one that is vectorised.
constexpr int cost_of_dependence = 3;
constexpr int cost_of_stride = 4;

constexpr unsigned most_scheduled_boundaries = 6;
constexpr long fewest_points_to_share = 20'000;

bool is_zero_at(const isl::set& distances, int dimension) {
  return distances.is_subset(where_zero(distances, dimension));
}

/// { [time of the reader - time of the writer] }
isl::set distances_in(const isl::union_map& time, const isl::union_map& dependences, const isl::space& space) {
  return dependences.apply_domain(time).apply_range(time).deltas().extract_set(space);
}

/// Fusing all that can be fused is what keeps values short-lived. Failing that, any order will do, and Feautrier's
/// method finds one without the integer programs that the others can get lost in.
enum class Search { Fused, Plain, Feautrier };

void set_search(Search search) {
  isl_ctx* context = isl_context().get();
  isl_options_set_schedule_whole_component(context, search == Search::Fused ? 1 : 0);
  isl_options_set_schedule_algorithm(
      context, search == Search::Feautrier ? ISL_SCHEDULE_ALGORITHM_FEAUTRIER : ISL_SCHEDULE_ALGORITHM_ISL);
}

isl::schedule isl_schedule_for(const Statements& statements, const isl::union_set& points) {
  const isl::union_map dependences = statements.dependences.intersect_domain(points).intersect_range(points);
  const isl::schedule_constraints valid = isl::schedule_constraints::on_domain(points)
                                              .set_context(allowed_sizes(statements.system))
                                              .set_validity(dependences);
  for (const Search search : {Search::Fused, Search::Plain, Search::Feautrier}) {
    const bool fused = search == Search::Fused;
    if (fused && !statements.gains_from_fusion) continue;
    try {
      const IslBudget budget(fused ? refinement_operations : limits::native_operations);
      const auto restore = llvm::make_scope_exit([] { set_search(Search::Plain); });
      set_search(search);
      return (fused ? valid.set_proximity(dependences) : valid).compute_schedule();
    } catch (const isl::exception&) {
      continue;
    }
  }
  const Equation& first = statements.system.equations.front();
  throw Error(fmt::format("found no loops that compute '{}'", statements.system.variables[first.variable].name))
      .at(statements.system.source->place_of(first.left))
      .help("split the equation with guards, so that the reads of each part all point the same way");
}

/// The scheduler's time grows steeply with the number of statements, so many boundaries are simply run first.
isl::schedule schedule_for(const Statements& statements) {
  const isl::union_set readers = statements.dependences.range();
  isl::union_set boundaries = isl::union_set::empty(isl_context());
  for (const auto& [equation, accesses] : llvm::zip(statements.system.equations, statements.accesses)) {
    const isl::set points = accesses[0].domain();
    if (equation.indices.size() < equation.subscripts.size() && readers.is_disjoint(points))
      boundaries = boundaries.unite(points);
  }
  const isl::union_set rest = statements.domain.subtract(boundaries);
  if (boundaries.set_list().size() <= most_scheduled_boundaries || rest.is_empty())
    return isl_schedule_for(statements, statements.domain);
  return isl::manage(isl_schedule_sequence(isl_schedule_for(statements, boundaries).release(),
                                           isl_schedule_for(statements, rest).release()));
}

/// Chooses the innermost loop of each innermost band.
class InnerLoopChooser {
 public:
  InnerLoopChooser(const Statements& statements, const Plan& plan) : statements_(statements), plan_(plan) {}

  std::map<VariableId, int> innermost;

  isl::schedule_node turn(const isl::schedule_node& node) {
    const auto is_not_band = [](const isl::schedule_node& below) { return !below.isa<isl::schedule_node_band>(); };
    if (is_not_band(node) || !node.child(0).every_descendant(is_not_band)) return node;
    const auto band = node.as<isl::schedule_node_band>();
    const int members = static_cast<int>(band.n_member());
    if (members == 0) return node;

    time_ = band.child(0).prefix_schedule_union_map();
    time_ = time_.intersect_domain(statements_.domain);
    if (time_.is_empty()) return node;
    space_ = time_.map_list().at(0).space().range();
    const int outer = static_cast<int>(space_.universe_set().tuple_dim()) - members;
    int best = members - 1;
    if (band.permutable() && members > 1) {
      distances_ = distances_in(time_, statements_.dependences, space_);
      int least = cost_of_innermost(outer + best);
      for (int member = members - 2; member >= 0 && least > 0; --member) {
        const int cost = cost_of_innermost(outer + member);
        if (cost < least) std::tie(best, least) = std::pair(member, cost);
      }
    }
    note_innermost(outer + best);
    return best == members - 1 ? node : with_innermost(band, best);
  }

 private:
  static isl::schedule_node with_innermost(const isl::schedule_node_band& band, int member) {
    isl::multi_union_pw_aff loops = band.partial_schedule();
    const isl::union_pw_aff moved = loops.at(member);
    const int last = static_cast<int>(loops.size()) - 1;
    for (int at = member; at < last; ++at) loops = loops.set_at(at, loops.at(at + 1));
    return isl::manage(isl_schedule_node_delete(band.copy())).insert_partial_schedule(loops.set_at(last, moved));
  }

  /// Calls `visit` for each access of the statements that loop over that dimension, with the subscripts that change
  /// from one turn to the next.
  void for_each_movement(int dimension, const std::function<void(size_t, size_t, const std::vector<int>&)>& visit) {
    isl::multi_aff advance = space_.identity_multi_aff_on_domain();
    advance = advance.set_at(dimension, advance.at(dimension).add_constant(1));
    time_.foreach_map([&](const isl::map& time) {
      // Only directions matter, and the bounds of a domain can be costly.
      const isl::map line = time.affine_hull();
      const isl::map next = line.apply_range(advance.as_map()).apply_range(line.reverse());
      if (next.is_empty()) return;
      const size_t statement = tuple_number(time.domain_tuple_id());
      for (size_t site = 0; site < statements_.accesses[statement].size(); ++site) {
        const isl::map access = statements_.accesses[statement][site].affine_hull();
        const isl::set steps = next.apply_domain(access).apply_range(access).deltas();
        std::vector<int> moving;
        for (int subscript = 0; subscript < static_cast<int>(steps.tuple_dim()); ++subscript) {
          if (!is_zero_at(steps, subscript)) moving.push_back(subscript);
        }
        visit(statement, site, moving);
      }
    });
  }

  int cost_of_innermost(int dimension) {
    isl::set within = distances_;
    for (int other = 0; other < static_cast<int>(within.tuple_dim()); ++other) {
      if (other != dimension) within = where_zero(within, other);
    }
    int cost = is_zero_at(within, dimension) ? 0 : cost_of_dependence;

    size_t deepest = 0;
    time_.foreach_map([&](const isl::map& time) { deepest = std::max<size_t>(deepest, time.domain_tuple_dim()); });
    for_each_movement(dimension, [&](size_t statement, size_t site, const std::vector<int>& moving) {
      const VariableId home = statements_.homes[tuple_number(statements_.accesses[statement][site].range_tuple_id())];
      if (home < 0 || statements_.system.equations[statement].indices.size() < deepest) return;
      const Layout& layout = plan_.homes[home].layout;
      const auto strides = [&](int subscript) {
        return layout.has_axis(subscript) && !layout.is_contiguous(subscript);
      };
      if (std::ranges::any_of(moving, strides)) cost += cost_of_stride;
    });
    return cost;
  }

  void note_innermost(int dimension) {
    std::map<VariableId, size_t> deepest;
    for_each_movement(dimension, [&](size_t statement, size_t site, const std::vector<int>& moving) {
      const Equation& equation = statements_.system.equations[statement];
      if (site != 0 || moving.empty() || equation.indices.size() < deepest[equation.variable]) return;
      deepest[equation.variable] = equation.indices.size();
      innermost[equation.variable] = moving.back();
    });
  }

  const Statements& statements_;
  const Plan& plan_;
  isl::union_map time_;  ///< Of the statements under the band, down to its last member.
  isl::space space_;
  isl::set distances_;
};

/// isl lets independent statements share a time, but folding has to know which of them runs first.
isl::union_map without_ties(const isl::union_map& time) {
  isl::union_map result = isl::union_map::empty(isl_context());
  time.foreach_map([&](const isl::map& map) {
    isl_map* longer = isl_map_add_dims(map.copy(), isl_dim_out, 1);
    result = result.unite(
        isl::manage(isl_map_fix_si(longer, isl_dim_out, map.range_tuple_dim(), tuple_number(map.domain_tuple_id()))));
  });
  return result;
}

/// isl may compute a whole boundary, such as d[i,0], long before it is read, which keeps it all alive. This gives each
/// element of a boundary the time that the variable's recurrence would give it, where that is early enough.
isl::union_map with_boundaries_in_step(const Statements& statements, isl::union_map time) {
  const std::vector<Equation>& equations = statements.system.equations;
  const isl::union_set readers = statements.dependences.range();
  const auto points_of = [&](size_t statement) { return statements.accesses[statement][0].domain(); };
  const auto is_boundary = [&](size_t statement) { return readers.is_disjoint(points_of(statement)); };
  for (size_t boundary = 0; boundary < equations.size(); ++boundary) {
    const Equation& start = equations[boundary];
    if (statements.homes[start.variable] >= 0 || !is_boundary(boundary)) continue;
    for (size_t recurrence = 0; recurrence < equations.size(); ++recurrence) {
      const Equation& other = equations[recurrence];
      if (other.variable != start.variable || other.indices.size() <= start.indices.size()) continue;
      const isl::union_map times = time.apply_domain(statements.accesses[recurrence][0]);
      const auto formula = times.is_empty() ? std::nullopt : formula_of(times.as_map());
      if (!formula) continue;
      std::vector<Affine> when = compose(*formula, start.subscripts);
      when.back() = Affine::number(static_cast<int64_t>(boundary));
      const isl::set points = points_of(boundary);
      const isl::map moved = to_multi_aff(points.space(), start.indices, "", when).as_map().intersect_domain(points);
      const isl::union_map before = runs_before(moved, time);
      if (!moved.is_injective() || !statements.dependences.intersect_domain(points).is_subset(before)) continue;
      time = time.subtract_domain(points).unite(moved);
      break;
    }
  }
  return time;
}

std::optional<int> parallel_dimension(const Statements& statements, const isl::union_map& time) {
  const isl::set times = time.range().as_set();
  isl::val most_points(isl_context(), 1);
  const auto span = [&](int dimension) { return times.dim_max_val(dimension).sub(times.dim_min_val(dimension)); };
  for (int dimension = 0; dimension + 1 < static_cast<int>(times.tuple_dim()); ++dimension) {
    most_points = most_points.mul(span(dimension).add(1));
  }
  if (most_points.lt(fewest_points_to_share)) return std::nullopt;

  const isl::set distances = distances_in(time, statements.dependences, times.space());
  for (int dimension = 0; dimension < static_cast<int>(times.tuple_dim()); ++dimension) {
    const bool is_loop = !span(dimension).le(statements.accesses.size());
    if (is_loop && is_zero_at(distances, dimension)) return dimension;
  }
  return std::nullopt;
}

}  // namespace

Order find_order(const Statements& statements, const Plan& plan) {
  const isl::schedule schedule = schedule_for(statements);
  const auto times_of = [&](const isl::schedule& it) {
    return without_ties(it.map().intersect_domain(statements.domain));
  };
  Order order{times_of(schedule), std::nullopt, {}};
  try {
    const IslBudget budget(refinement_operations);
    InnerLoopChooser turner(statements, plan);
    const auto turn = [&](const isl::schedule_node& node) { return turner.turn(node); };
    order.time = times_of(schedule.root().map_descendant_bottom_up(turn).schedule());
    order.innermost = turner.innermost;
    order.time = with_boundaries_in_step(statements, order.time);
    order.parallel = parallel_dimension(statements, order.time);
  } catch (const isl::exception&) {
    return order;  // Each refinement leaves a valid order.
  }
  return order;
}

isl::map conflicts_of(const Statements& statements, const Order& order, VariableId variable) {
  // { V[element] -> [time] }
  isl::union_map written = isl::union_map::empty(isl_context());
  isl::union_map read = written;
  for (const std::vector<isl::map>& accesses : statements.accesses) {
    for (size_t site = 0; site < accesses.size(); ++site) {
      if (tuple_number(accesses[site].range_tuple_id()) != variable) continue;
      isl::union_map& times = site == 0 ? written : read;
      // One convex piece for each access keeps this cheap, and can only add conflicts.
      order.time.apply_domain(accesses[site]).foreach_map([&](const isl::map& part) {
        times = times.unite(isl::manage(isl_map_simple_hull(isl_map_remove_divs(part.copy()))));
      });
    }
  }
  const isl::space elements =
      space_of(statements.system, variable_tuple(variable), statements.system.variables[variable].rank);
  return systole::conflicts_of(written.coalesce(), read.coalesce(), Granularity::Statement)
      .extract_map(elements.map_from_set());
}

}  // namespace systole::native
