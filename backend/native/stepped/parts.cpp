#include "backend/native/stepped/parts.h"

#include <algorithm>
#include <numeric>

#include "backend/native/borders.h"
#include "backend/native/fusion.h"
#include "backend/native/general/general.h"
#include "backend/native/nested.h"
#include "backend/native/pointwise.h"
#include "backend/native/separation.h"
#include "backend/native/shapes.h"
#include "backend/native/stationary/stationary.h"
#include "backend/native/stepped/steering.h"
#include "backend/native/sweep/sweep.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/polyhedra.h"
#include "ir/lattice.h"

namespace systole::native::stepped {
namespace {

/// { : the equation has points }
isl::set steps_of(const System& system, size_t equation) { return domain_of(system, equation).params(); }

/// Whether the domain is convex and not flat, so that most vectors in the box around it are of use.
bool is_solid(const System& system, size_t at) {
  const Equation& equation = system.equations[at];
  Guard inside = equation.domain;
  for (const IndexId index : equation.indices) {
    inside = inside && equation.domain.substitute({{index, Affine::index(index) + 1}});
  }
  return !equation.indices.empty() && domain_of(system, at).coalesce().n_basic_set() == 1 &&
         !IndexSpace(system, equation.indices).is_empty(inside);
}

/// Equations that don't read each other may run in any order: each solid one alone, and the others together.
std::vector<std::vector<size_t>> split(const System& system, const Group& group) {
  std::vector<std::vector<size_t>> pieces(1);
  for (const size_t at : group.equations) {
    if (group.is_read_by(*system.equations[at].value)) return {group.equations};
    (is_solid(system, at) ? pieces.emplace_back() : pieces.front()).push_back(at);
  }
  if (pieces.front().empty()) pieces.erase(pieces.begin());
  return pieces;
}

/// A recurrence within the step, such as a running minimum, stores only the elements that are read after it.
void keep_only_what_is_read(Plan& steady, const Step& step, const Group& group) {
  const System& system = steady.system;
  const auto recurs = [&](size_t at) { return group.is_read_by(*system.equations[at].value); };
  if (std::ranges::none_of(group.equations, recurs)) return;
  const std::vector<Occurrences> occurrences = occurrences_of(system);
  for (const Planes& planes : step.planes) {
    const VariableId plane = planes.by_age.front();
    if (planes.by_age.size() > 1 || !group.defines(plane)) continue;
    const isl::set defined = defined_elements(system, plane);
    isl::set kept = isl::set::empty(defined.space());
    for (const auto& [at, site] : occurrences[plane].reads)
      if (!group.defines(system.equations[at].variable)) kept = kept.unite(elements_read(system, at, site).range());
    kept = kept.coalesce();
    steady.homes[plane].kept = to_guard(kept.gist(defined), first_indices(system.variables[plane].rank));
    if (!kept.is_empty()) steady.homes[plane].layout = Layout::distinct(kept);
  }
}

/// A recurrence within the step may take any shape.
void choose_kernels(Part& part, const Request& outer, bool tries_vectors) {
  const Request request = request_within(outer, part.plan, "stepped");
  const auto recurs = [&](const Equation& equation) { return request.group.is_read_by(*equation.value); };
  const auto take = [&](const std::string& shape, std::unique_ptr<Kernel> kernel) {
    if (!kernel) return;
    part.kernel = std::move(kernel);
    part.shape = shape;
  };
  take("sweep", kernel_in(offer_sweep(request)));
  if (!part.kernel && tries_vectors && std::ranges::any_of(part.plan.system.equations, recurs)) {
    Choice choice = choose_shape(request);
    take(choice.explanation.shape, std::move(choice.kernel));
  }
  if (!part.kernel && tries_vectors) take("pointwise", kernel_in(offer_pointwise(request)));
  if (!part.kernel && tries_vectors) take("stationary", kernel_in(offer_stationary(request)));
  if (!part.kernel) take("general", make_serial_kernel(request));
  if (part.shape == "sweep")
    part.small_kernel = kernel_in(offer_small_sweep(request));
  else if (part.shape != "general" && part.shape != "panelled")
    part.small_kernel = kernel_in(offer_small_stationary(request));
}

/// One part for the plan, unless data that is the same throughout the step splits its one equation into cases.
std::list<Part> parts_for(const Request& request, const Plan& plan) {
  const System& system = plan.system;
  const Group& group = plan.groups.front();
  const bool has_solid = std::ranges::any_of(group.equations, [&](size_t at) { return is_solid(system, at); });
  const Equation& first = system.equations.front();
  std::list<Part> parts;
  if (has_solid && group.equations.size() == 1 && !group.is_read_by(*first.value) &&
      contains(*first.value, Expr::Kind::Pick)) {
    auto [cases, values] = steered(system, first);
    const Plan whole{std::move(cases), {}, plan.homes};
    std::vector<size_t> rest;
    const auto add = [&, &values = values](const std::vector<size_t>& equations, bool tries_vectors) {
      parts.push_back({.plan = plan_of(whole, equations), .steps = system.allowed, .steering = values});
      choose_kernels(parts.back(), request, tries_vectors);
    };
    for (size_t at = 0; at < whole.system.equations.size(); ++at) {
      if (is_solid(whole.system, at) && !contains(*whole.system.equations[at].value, Expr::Kind::Pick))
        add({at}, true);
      else
        rest.push_back(at);
    }
    if (!parts.empty() && !rest.empty()) add(rest, false);
  }
  if (parts.empty())
    choose_kernels(parts.emplace_back(Part{.plan = plan, .steps = system.allowed}), request, has_solid);
  return parts;
}

}  // namespace

void make_whole(Part& part, const Request& request, const Plan& step) {
  std::vector<size_t> all(step.system.equations.size());
  std::iota(all.begin(), all.end(), 0);
  part.plan = plan_of(step, all);
  part.steps = part.plan.system.allowed;
  choose_kernels(part, request, false);
}

std::list<Part> parts_of(const Request& request, const Step& step, size_t main) {
  Plan steady = step.plan;
  System& system = steady.system;
  system.allowed = to_guard(steps_of(step.plan.system, main).coalesce(), {});
  std::list<Part> parts;
  steady.groups = groups_of(system, fuse(system, variable_graph(system), Fusion::Sweeps));
  for (Group& group : steady.groups)
    std::erase_if(group.equations, [&](size_t at) { return steps_of(system, at).is_empty(); });
  separate_equations(steady);
  for (Group& group : steady.groups) {
    const auto recurs = [&](size_t at) { return group.is_read_by(*system.equations[at].value); };
    for (const size_t at : std::ranges::any_of(group.equations, recurs) ? std::vector<size_t>{} : group.equations)
      if (const std::optional<size_t> border = split_off_borders(system, at)) group.equations.push_back(*border);
    keep_only_what_is_read(steady, step, group);
    for (const std::vector<size_t>& equations : split(system, group)) {
      std::list<Part> some = parts_for(request, plan_of(steady, equations));
      const auto in_vectors = std::ranges::find_if(some, [](const Part& part) { return part.shape != "general"; });
      if (std::ranges::count(equations, main) > 0) {
        if (in_vectors == some.end()) return {};
        in_vectors->is_main = true;
      }
      parts.splice(parts.end(), some);
    }
  }
  return parts;
}

}  // namespace systole::native::stepped
