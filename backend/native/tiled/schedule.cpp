#include "backend/native/tiled/schedule.h"

#include <algorithm>

#include "backend/native/tiled/sharing.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/polyhedra.h"
#include "ir/traverse.h"

namespace systole::native::tiled {
namespace {

/// The extent rounded up to an odd number of cache lines, so that rows are aligned and spread over the cache's sets.
Piecewise padded(Piecewise extent, Type type) {
  const int64_t line = 64 / bytes_of(type);
  for (auto& [_, value] : extent.pieces) value = 2 * line * floor_div(value + (line - 1), 2 * line) + line;
  return extent;
}

/// A subscript of a working array along which elements `period` apart share a place.
struct Fold {
  int subscript = 0;
  int direction = 1;
  int period = 1;
};

class Scheduler {
 public:
  Scheduler(const Request& request, Placement placement)
      : request_(request),
        system_(request.plan.system),
        schedule_{.placement = std::move(placement), .layouts = home_layouts(request.plan, request.group)},
        placement_(schedule_.placement),
        statements_(placement_.statements),
        space_(system_, placement_.coordinates) {}

  std::variant<Schedule, Refusal> run() && {
    const std::optional<IndexId> step = placement_.step_coordinate(statements_.front());
    if (!step) return Refusal{"the recurrence runs against the flow of its operands"};
    loops_ = {*step};
    for (const IndexId coordinate : placement_.coordinates) {
      if (coordinate != *step && coordinate != placement_.lane_coordinate) loops_.push_back(coordinate);
    }
    if (!order_within(loops_, placement_.dependences)) return Refusal{"its equations have no fixed order in a step"};

    for (const VariableId variable : request_.group.variables) {
      if (array_of(variable) == variable) continue;
      if (!lay_out(variable)) return Refusal{"values of every step would have to be stored"};
    }
    share_places();
    choose_loops();
    find_copies();
    for (size_t statement = 0; statement < statements_.size(); ++statement) {
      schedule_.is_flat.push_back(space_.is_empty(inside_of(placement_, statement)));
      schedule_.crosses_rows.push_back(crosses_rows(statement));
      schedule_.lanes.push_back(lanes_of(statement));
    }
    schedule_.updates = find_updates(request_, placement_, schedule_.layouts);
    find_carried();
    find_crossings();
    find_boxes();
    return std::move(schedule_);
  }

 private:
  bool ever(const Ordering& dependence, const Guard& condition = {}) const {
    return tiled::ever(system_, statements_, dependence, condition);
  }

  static Guard level_along(const std::vector<IndexId>& coordinates) {
    Guard level;
    for (const IndexId coordinate : coordinates) level = level && stays_level(coordinate);
    return level;
  }

  /// An order in which each statement can run all its points that have given values of the coordinates.
  std::optional<std::vector<size_t>> order_within(const std::vector<IndexId>& coordinates,
                                                  const std::vector<Ordering>& dependences) const {
    std::map<size_t, std::set<size_t>> waiting;
    for (size_t statement = 0; statement < statements_.size(); ++statement) waiting[statement];
    for (const Ordering& dependence : dependences) {
      std::set<size_t>& needs = waiting[dependence.sink];
      if (dependence.source == dependence.sink || needs.contains(dependence.source)) continue;
      if (ever(dependence, level_along(coordinates))) needs.insert(dependence.source);
    }
    std::vector<size_t> order;
    while (!waiting.empty()) {
      const auto ready = std::ranges::find_if(waiting, [](const auto& entry) { return entry.second.empty(); });
      if (ready == waiting.end()) return std::nullopt;
      order.push_back(ready->first);
      waiting.erase(ready);
      for (auto& [_, needs] : waiting) needs.erase(order.back());
    }
    return order;
  }

  /// From each read or write of an element to the writes of the later elements that take its place.
  std::vector<Ordering> overwrites(VariableId array, const Fold& fold) const {
    const auto renamed = as_source(placement_.coordinates);
    std::vector<Ordering> dependences;
    const auto add_from = [&](size_t source, const Guard& domain, const std::vector<Affine>& element) {
      for (size_t sink = 0; sink < statements_.size(); ++sink) {
        const Equation& writer = statements_[sink].equation;
        if (writer.variable != array) continue;
        Guard pairs = domain.substitute(renamed) && writer.domain;
        for (int at = 0; at < std::ssize(element); ++at) {
          const Affine distance = fold.direction * (writer.subscripts[at] - element[at].substitute(renamed));
          pairs = pairs && (at == fold.subscript ? Guard::at_most(Affine::number(fold.period), distance)
                                                 : Guard::equal(distance, {}));
        }
        if (Ordering dependence{source, sink, pairs}; ever(dependence)) dependences.push_back(std::move(dependence));
      }
    };
    for (size_t source = 0; source < statements_.size(); ++source) {
      const Equation& equation = statements_[source].equation;
      if (equation.variable == array) add_from(source, equation.domain, equation.subscripts);
      std::vector<std::pair<Guard, std::vector<Affine>>> seen;
      for (const Site& site : reads_of(equation)) {
        const std::pair read(site.domain, site.expr->affine);
        if (site.expr->variable != array || std::ranges::count(seen, read) > 0) continue;
        add_from(source, site.domain, site.expr->affine);
        seen.push_back(read);
      }
    }
    return dependences;
  }

  /// Takes the fold if the dependences that it adds leave every box free to run whole.
  bool try_fold(VariableId array, const Fold& fold) {
    std::vector<Ordering> dependences = overwrites(array, fold);
    Guard backward = Guard::never();
    for (const IndexId coordinate : placement_.coordinates) backward = backward || runs_backward(coordinate);
    if (std::ranges::any_of(dependences, [&](const Ordering& added) { return ever(added, backward); })) return false;
    std::ranges::copy(placement_.dependences, std::back_inserter(dependences));
    if (!order_within(loops_, dependences)) return false;
    placement_.dependences = std::move(dependences);
    return true;
  }

  std::optional<Fold> fold_of(VariableId array) {
    const auto updater = std::ranges::find_if(statements_, [&](const Statement& statement) {
      return statement.equation.variable == array && statement.previous && !statement.reduces;
    });
    if (updater == statements_.end()) return std::nullopt;
    const std::vector<Affine>& element = updater->equation.subscripts;
    const auto along =
        static_cast<int>(std::ranges::mismatch(element, updater->previous->affine).in1 - element.begin());
    const auto direction = static_cast<int>((element[along] - updater->previous->affine[along]).constant);
    for (const int period : {1, 2, 4}) {
      if (const Fold fold{along, direction, period}; try_fold(array, fold)) return fold;
    }
    return std::nullopt;
  }

  /// Returns whether the working array is smaller than the space.
  bool lay_out(VariableId variable) {
    const VariableId array = working_array(system_, variable);
    const std::optional<Fold> fold = fold_of(array);
    const int rank = system_.variables[variable].rank;
    if (!fold && rank >= std::ssize(placement_.coordinates)) return false;

    std::vector<Axis>& axes = schedule_.layouts[array].axes;
    if (fold && fold->period > 1) axes.push_back({fold->subscript, 0, fold->period, true});
    const isl::set elements = defined_elements(system_, variable).coalesce();
    for (int subscript = 0; subscript < rank; ++subscript) {
      if (!fold || subscript != fold->subscript) axes.push_back(Axis::spanning(elements, subscript));
    }
    const Equation& writer = std::ranges::find(statements_, array, [](const Statement& statement) {
                               return statement.equation.variable;
                             })->equation;
    std::ranges::stable_partition(
        axes, [&](const Axis& axis) { return !writer.subscripts[axis.subscript].uses(placement_.lane_coordinate); });
    schedule_.layouts[array].lean(elements);
    if (axes.size() > 1 && !axes.back().wraps) axes.back().extent = padded(axes.back().extent, writer.value->type);
    schedule_.in_working_arrays.push_back(variable);
    return true;
  }

  /// The one in which the variable is computed.
  VariableId array_of(VariableId variable) const {
    const VariableId working = working_array(system_, variable);
    const auto writes_it = [&](const Statement& statement) { return statement.equation.variable == working; };
    return std::ranges::any_of(statements_, writes_it) ? working : variable;
  }

  void share_places() {
    const auto has_places = [&](VariableId variable) {
      const std::vector<Axis>& axes = schedule_.layouts.at(array_of(variable)).axes;
      return std::ssize(axes) == system_.variables[variable].rank && std::ranges::none_of(axes, &Axis::wraps);
    };
    for (const auto& [guest, host] : shared_places(request_.plan, request_.group, has_places)) {
      // A running value must stay along the lanes.
      const Layout& layout = schedule_.layouts.at(array_of(host));
      Layout& own = schedule_.layouts.at(array_of(guest));
      if (own.axes.empty() || own.axes.back().subscript != layout.axes.back().subscript) continue;
      own = layout;
      schedule_.guests[array_of(guest)] = array_of(host);
      std::erase(schedule_.in_working_arrays, guest);
    }
  }

  /// The fewer loops the statements share, the tighter their own are.
  void choose_loops() {
    for (auto shared = loops_.begin() + 1; schedule_.order.empty(); ++shared) {
      schedule_.shared_loops = {loops_.begin(), shared};
      schedule_.own_loops = {shared, loops_.end()};
      schedule_.order = order_within(schedule_.shared_loops, placement_.dependences).value_or(std::vector<size_t>{});
    }
  }

  void find_copies() {
    for (size_t copy = 0; copy < statements_.size(); ++copy) {
      const Equation& to = statements_[copy].equation;
      if (to.value->kind != Expr::Kind::Read || to.variable >= std::ssize(system_.variables) ||
          statements_[copy].previous)
        continue;
      const auto source = std::ranges::find_if(statements_, [&](const Statement& it) {
        return it.equation.variable == working_array(system_, to.variable) &&
               it.equation.variable == to.value->variable && !it.previous &&
               it.equation.subscripts == to.value->affine && it.equation.domain == to.domain;
      });
      if (source != statements_.end()) schedule_.copies[copy] = source - statements_.begin();
    }
  }

  bool crosses_rows(size_t statement) const {
    const auto crosses = [&](VariableId array, const std::vector<Affine>& subscripts) {
      return !is_short(stride_along(schedule_.layouts.at(array), subscripts, placement_.lane_coordinate));
    };
    const auto copies_across = [&](const std::pair<const size_t, size_t>& copy) {
      const Equation& to = statements_[copy.first].equation;
      return copy.second == statement && crosses(to.variable, to.subscripts);
    };
    return std::ranges::any_of(schedule_.copies, copies_across) ||
           any_node(*statements_[statement].equation.value, [&](const Expr& node) {
             return node.kind == Expr::Kind::Read && crosses(node.variable, node.affine);
           });
  }

  int lanes_of(size_t statement) const {
    const Equation& equation = statements_[statement].equation;
    const IndexId lane = placement_.lane_coordinate;
    const auto is_slow = [](const Expr& node) { return operation(node.op).cost > Operation::Cheap; };
    const bool pays_to_gather = schedule_.is_flat[statement] && any_node(*equation.value, is_slow);
    const auto joins_lanes = [&](const Ordering& dependence) {
      return dependence.source == statement && dependence.sink == statement &&
             ever(dependence, level_along(loops_) && runs_forward(lane));
    };
    const auto stride = stride_along(schedule_.layouts.at(equation.variable), equation.subscripts, lane);
    const Guard has_neighbour = equation.domain.substitute({{lane, Affine::index(lane) + 1}});
    if (std::abs(stride.value_or(0)) != 1 || space_.is_empty(equation.domain && has_neighbour) ||
        (schedule_.crosses_rows[statement] && !pays_to_gather) ||
        std::ranges::any_of(placement_.dependences, joins_lanes)) {
      return 1;
    }
    const Target& target = request_.target;
    return std::min(target.lanes_of(equation.value->type), stationary::lanes_for(target, *equation.value, lane));
  }

  /// Bounds on one index alone seldom rule a box out, and leaving them out only errs on the safe side.
  static Guard loosened(const Guard& pairs) {
    Guard loose;
    for (const Guard& conjunct : conjuncts_of(pairs)) {
      if (conjunct.value.indices.size() != 1) loose = loose && conjunct;
    }
    return loose;
  }

  void find_crossings() {
    for (const Ordering& dependence : placement_.dependences) {
      const auto holds_both = [&](const Update& update) {
        return llvm::is_contained(update.statements, dependence.source) &&
               llvm::is_contained(update.statements, dependence.sink);
      };
      if (dependence.source != dependence.sink && std::ranges::none_of(schedule_.updates, holds_both))
        schedule_.crossings.push_back({dependence.source, dependence.sink, loosened(dependence.pairs)});
    }
  }

  void find_carried() {
    for (const IndexId coordinate : placement_.coordinates) {
      Guard& carried = schedule_.carried[coordinate] = Guard::never();
      for (const Ordering& dependence : placement_.dependences) {
        if (!ever(dependence, runs_forward(coordinate))) continue;
        const Guard pairs = runs_forward(coordinate) && loosened(dependence.pairs);
        if (std::ranges::count(carried.operands, pairs) == 0) carried = carried || pairs;
      }
    }
  }

  void find_boxes() {
    Guard all = Guard::never();
    for (const Statement& statement : statements_) all = all || statement.equation.domain;
    schedule_.box = space_.bounding_box(all, placement_.coordinates);
    schedule_.main_box = space_.bounding_box(statements_.front().equation.domain, placement_.coordinates);
  }

  const Request& request_;
  const System& system_;
  Schedule schedule_;
  Placement& placement_;
  const std::vector<Statement>& statements_;
  IndexSpace space_;
  std::vector<IndexId> loops_;  ///< Every coordinate but that of the lanes, the steps' first.
};

}  // namespace

std::variant<Schedule, Refusal> schedule(const Request& request, Placement placement) {
  return Scheduler(request, std::move(placement)).run();
}

}  // namespace systole::native::tiled
