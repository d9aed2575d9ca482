#include "backend/native/skewed/orientation.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/cells.h"
#include "backend/native/lanes/vector_point.h"
#include "ir/analysis/index_space.h"
#include "ir/print.h"

namespace systole::native::skewed {
namespace {

constexpr int64_t steepest_shear = 4;

class OrientationSearch {
 public:
  OrientationSearch(const Request& request, const std::vector<Equation>& equations)
      : request_(request), equations_(equations), rank_(static_cast<int>(equations.front().subscripts.size())) {
    const CostModel model = request.model();
    const std::vector<size_t>& deepest = model.deepest();
    for (const Affine& subscript : request.plan.system.equations[deepest.front()].subscripts) {
      is_narrow_.push_back(std::ranges::all_of(subscript.indices, [&](const auto& term) {
        return extent_at(request.plan.system.indices[term.first].range.extent(), request.typical_sizes()) <
               model.lanes();
      }));
    }
    for (size_t at = 0; at < equations.size(); ++at) {
      const size_t number = request.group.equations[at];
      is_deep_.push_back(std::ranges::count(deepest, number) > 0);
      const Equation& equation = request.plan.system.equations[number];
      for (const Guard& conjunct : conjuncts_of(equation.domain)) skips_ = skips_ || !conjunct.value.is_linear();
      for (const ExprPtr& read : request.group.reads_in(equation.value))
        reads_.push_back({*uniform_distance(equation.subscripts, read->affine), is_deep_.back(),
                          read->variable == equation.variable});
    }
  }

  std::vector<Orientation> all() && {
    for (int time = 0; time < rank_; ++time) {
      for (const int64_t sign : {1, -1}) {
        const auto goes = [&](int64_t way) {
          return std::ranges::any_of(reads_, [&](const Read& read) { return way * read.distance[time] > 0; });
        };
        if (!goes(sign) || goes(-sign)) continue;
        for (int lane = rank_ - 1; lane >= 0; --lane)
          if (lane != time) add(time, sign, lane);
      }
    }
    std::ranges::stable_sort(found_, {}, [&](const Orientation& it) {
      return std::tuple(is_narrow_[it.subscripts.back()], it.scattered, it.is_sheared, it.misfits,
                        !is_kept_along(it.subscripts[step]));
    });
    return std::move(found_);
  }

 private:
  struct Read {
    Vector distance;
    bool is_deep;
    bool is_of_own_variable;
  };

  /// Planes then lack a dimension that may be as long as the data.
  bool is_kept_along(int subscript) const {
    return std::ranges::any_of(request_.group.variables, [&](VariableId variable) {
      return request_.plan.homes[variable].layout.has_axis(subscript);
    });
  }

  /// The distances in the orientation's coordinates of the deep reads that are level along the first few.
  std::vector<Vector> level_distances(const Orientation& it, int coordinates, bool only_own = false) const {
    std::vector<Vector> found;
    for (const Read& read : reads_) {
      const Vector distance = times(it.rows, read.distance);
      if (read.is_deep && (read.is_of_own_variable || !only_own) && !is_zero(distance) &&
          is_zero({distance.begin(), distance.begin() + coordinates}))
        found.push_back(distance);
    }
    return found;
  }

  void add(int time, int64_t sign, int lane) {
    Orientation it{.subscripts = {time}};
    for (int subscript = 0; subscript < rank_; ++subscript)
      if (subscript != time && subscript != lane) it.subscripts.push_back(subscript);
    it.subscripts.push_back(lane);
    for (const int subscript : it.subscripts) it.rows.push_back(unit(rank_, subscript));
    it.rows[step] = scaled(sign, it.rows[step]);
    for (int line = 1; line < it.lane(); ++line) {
      const std::vector<Vector> distances = level_distances(it, line, true);
      if (std::ranges::any_of(distances, [&](const Vector& distance) { return distance[line] < 0; }))
        it.rows[line] = scaled(-1, it.rows[line]);
    }
    // Where domains skip elements, a point's neighbours may all be those of another equation.
    if (skips_ || level_distances(it, it.lane(), true).empty()) keep(it);
    if (rank_ > 2 && !level_distances(it, it.lane()).empty()) add_sheared(it);
  }

  void add_sheared(const Orientation& plain) {
    const int line = plain.lane() - 1;
    Orientation it = plain;
    it.is_sheared = true;
    std::swap(it.subscripts[line], it.subscripts[line + 1]);
    it.rows[line + 1] = plain.rows[line];
    for (int64_t shear = 1; shear <= steepest_shear; ++shear) {
      for (const int64_t sign : {1, -1}) {
        it.rows[line] = sum(scaled(sign, plain.rows[line + 1]), plain.rows[line], shear);
        if (std::ranges::all_of(level_distances(it, line), [&](const Vector& distance) { return distance[line] > 0; }))
          return keep(it);
      }
    }
  }

  void keep(Orientation it) {
    const std::vector<Affine> element = it.element();
    const auto stride = [&](VariableId variable, const std::vector<Affine>& subscripts) {
      return stride_along(request_.plan.homes[variable].layout, subscripts, it.lane());
    };
    for (size_t at = 0; at < equations_.size(); ++at) {
      any_node(*substitute(equations_[at].value, by_position(element)), [&](const Expr& node) {
        if (node.kind == Expr::Kind::Read && !request_.group.defines(node.variable) &&
            !is_short(stride(node.variable, node.affine)))
          ++(is_deep_[at] && uses(node, step) ? it.scattered : it.misfits);
        return false;
      });
    }
    for (const VariableId variable : request_.group.variables) {
      const Layout& layout = request_.plan.homes[variable].layout;
      if (!layout.axes.empty() && stride(variable, element) != 1)
        ++(std::ssize(layout.axes) == rank_ ? it.scattered : it.misfits);
    }
    found_.push_back(std::move(it));
  }

  const Request& request_;
  const std::vector<Equation>& equations_;
  int rank_;
  std::vector<bool> is_narrow_;  ///< By subscript: whether it has too few values to fill a vector.
  bool skips_ = false;
  std::vector<bool> is_deep_;
  std::vector<Read> reads_;
  std::vector<Orientation> found_;
};

}  // namespace

std::vector<Affine> Orientation::element() const {
  std::vector<Affine> element;
  for (const Vector& row : unimodular_inverse(rows)) element.push_back(linear_form(row));
  return element;
}

std::variant<std::vector<Equation>, Refusal> uniform_equations(const Request& request) {
  const System& system = request.plan.system;
  const int rank = system.variables[request.group.variables.front()].rank;
  if (rank < 2) return Refusal{"its only index carries a dependence"};
  std::vector<Equation> equations;
  for (const size_t at : request.group.equations) {
    const Equation& equation = system.equations[at];
    if (equation.value->kind == Expr::Kind::Reduce) return Refusal{"it holds a reduction"};
    if (std::ssize(equation.subscripts) != rank) return Refusal{"the variables have different numbers of subscripts"};
    for (const ExprPtr& read : request.group.reads_in(equation.value)) {
      const std::optional<Vector> distance = uniform_distance(equation.subscripts, read->affine);
      if (!distance || std::ranges::any_of(*distance, [](int64_t it) { return std::abs(it) > longest_history; }))
        return Refusal{fmt::format("{} isn't a near neighbour", to_string(system, *read))};
    }
    std::optional<Equation> moved = in_subscripts(system, equation);
    if (!moved) return Refusal{"an equation skips over elements"};
    equations.push_back(*std::move(moved));
  }
  return equations;
}

std::vector<Orientation> orientations_of(const Request& request, const std::vector<Equation>& equations) {
  return OrientationSearch(request, equations).all();
}

}  // namespace systole::native::skewed
