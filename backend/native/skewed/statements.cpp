#include "backend/native/skewed/statements.h"

#include <algorithm>

#include "backend/native/borders.h"
#include "backend/native/cells.h"
#include "backend/native/lanes/vector_point.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/sets.h"

namespace systole::native::skewed {
namespace {

/// Each is compiled apart, and every pair may have to be ordered.
constexpr size_t most_statements = 64;
constexpr int64_t ages = longest_history + 1;

class StatementMaker {
 public:
  StatementMaker(const Request& request, const Orientation& orientation)
      : request_(request),
        system_(request.plan.system),
        orientation_(orientation),
        here_(identity_map(orientation.rank())),
        element_(orientation.element()) {
    for (const VariableId variable : request.group.variables)
      result_.rings.push_back({variable, system_.variables[variable].type});
  }

  std::variant<Statements, Refusal> make(const std::vector<Equation>& equations) && {
    for (const Equation& equation : equations) add_equation(with_indices(equation, element_));
    for (const auto& [ring, operand] : operands_) {
      const Vector next_step = unit(here_.size(), step);
      add(plane({ring}), here_, operand.value, shifted(line_starts(operand.points, next_step), scaled(-1, next_step)));
    }
    for (const VariableId variable : request_.group.variables)
      if (!request_.plan.homes[variable].kept.is_never()) add_copies_home(variable);
    if (result_.list.size() > most_statements) return Refusal{"its equations fall into too many pieces"};
    return std::move(result_);
  }

 private:
  VariableId plane(Plane it) const { return it.as_variable(system_); }

  size_t ring_of(VariableId variable) const {
    return std::ranges::find(request_.group.variables, variable) - request_.group.variables.begin();
  }

  void add(VariableId target, const std::vector<Affine>& element, const ExprPtr& value, const isl::set& points) {
    for (const isl::set& part : convex_parts(points)) {
      if (result_.list.size() > most_statements) return;
      result_.list.push_back({target, element, simplified_within(value, part), part});
    }
  }

  /// A statement whose every value is kept gets a copy with just its points, which can share its loop.
  void add_copies_home(VariableId variable) {
    const isl::set elements = kept_elements(request_.plan, variable);
    isl::set kept = where_among(elements.space().universe_set(), element_, elements);
    const ExprPtr value = make_read(plane({ring_of(variable)}), system_.variables[variable].type, here_);
    for (const Statement& statement : std::vector(result_.list)) {
      if (statement.target != value->variable || !statement.points.is_subset(kept) || is_thin(statement.points, step) ||
          is_thin(statement.points, orientation_.lane()))
        continue;
      result_.list.push_back({variable, element_, value, statement.points});
      kept = kept.subtract(statement.points);
    }
    add(variable, element_, value, kept);
  }

  ExprPtr read_of(size_t ring, const Vector& distance) {
    Ring& it = result_.rings[ring];
    it.history = std::max(it.history, distance[step]);
    return make_read(plane({ring, distance[step]}), it.type, translation(scaled(-1, distance)));
  }

  /// What all steps read across memory is copied to a plane, a step before it is first needed.
  ExprPtr staged(const Site& read) {
    const isl::set points = set_of(system_, here_.size(), read.domain);
    if (is_thin(points, step) || is_thin(points, orientation_.lane())) return read.expr;
    auto known = std::ranges::find_if(operands_, [&](const auto& it) { return same(*it.second.value, *read.expr); });
    if (known == operands_.end()) {
      known = operands_.emplace(result_.rings.size(), Alternative{points, read.expr}).first;
      result_.rings.push_back({read.expr->variable, read.expr->type, true});
    }
    known->second.points = known->second.points.unite(points).coalesce();
    return read_of(known->first, unit(here_.size(), step));
  }

  void add_equation(const Equation& equation) {
    const ExprPtr value = rewrite_sites(equation, [&](const Site& site) {
      const Expr& node = *site.expr;
      if (node.kind != Expr::Kind::Read) return site.expr;
      if (request_.group.defines(node.variable)) {
        const Vector distance = *uniform_distance(equation.subscripts, node.affine);
        return read_of(ring_of(node.variable), times(orientation_.rows, distance));
      }
      const auto stride = stride_along(request_.plan.homes[node.variable].layout, node.affine, orientation_.lane());
      return is_short(stride) || uses(node, step) ? site.expr : staged(site);
    });
    const isl::set domain = set_of(system_, here_.size(), equation.domain);
    const isl::set inside = inside_of(domain, *value);
    for (const isl::set& points : {inside, domain.subtract(inside)})
      add(plane({ring_of(equation.variable)}), here_, value, points);
  }

  const Request& request_;
  const System& system_;
  const Orientation& orientation_;
  std::vector<Affine> here_;
  std::vector<Affine> element_;
  Statements result_;
  std::map<size_t, Alternative> operands_;  ///< By ring: the read, and the points that make it.
};

}  // namespace

VariableId Plane::as_variable(const System& system) const { return system.variables.size() + ring * ages + age; }

std::optional<Plane> Plane::of(const System& system, VariableId variable) {
  const int64_t number = variable - std::ssize(system.variables);
  if (number < 0) return std::nullopt;
  return Plane{static_cast<size_t>(number / ages), number % ages};
}

std::variant<Statements, Refusal> statements_of(const Request& request, const std::vector<Equation>& equations,
                                                const Orientation& orientation) {
  return StatementMaker(request, orientation).make(equations);
}

Vector distance_of(const Expr& read) { return *uniform_distance(identity_map(read.affine.size()), read.affine); }

}  // namespace systole::native::skewed
