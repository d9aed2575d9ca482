#include "ir/analysis/polyhedra.h"

#include <isl/constraint.h>
#include <isl/options.h>

#include <isl/schedule.h>
#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include "ir/lattice.h"

namespace systole {
namespace {

/// isl's C functions return null on failure.
template <typename Object>
auto checked(Object* object) {
  if (object == nullptr) isl::exception::throw_last_error(isl_context());
  return isl::manage(object);
}

isl::val to_val(int64_t value) { return isl::val(isl_context(), value); }

isl::space param_space(const System& system) {
  isl::space space = isl::space::unit(isl_context());
  for (const Param& param : system.params)
    space = space.add_param(checked(isl_id_alloc(isl_context().get(), param.name.c_str(), nullptr)));
  return space;
}

isl::space with_tuple(const isl::space& params, const std::string& tuple, size_t rank) {
  return tuple.empty() ? params.add_unnamed_tuple(rank) : params.add_named_tuple(tuple, rank);
}

/// { Se[indices] -> Vv[subscripts] : domain }
isl::map access(const System& system, size_t equation, const std::vector<IndexId>& indices, const Guard& domain,
                VariableId variable, const std::vector<Affine>& subscripts) {
  const isl::space space = space_of(system, equation_tuple(equation), indices.size());
  return to_multi_aff(space, indices, variable_tuple(variable), subscripts)
      .as_map()
      .intersect_domain(to_set(space, indices, domain && system.allowed));
}

Guard basic_guard(const isl::basic_set& set, const std::vector<IndexId>& indices) {
  const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
      isl_basic_set_get_constraint_list(set.get()), isl_constraint_list_free);
  Guard all;
  for (int at = 0; at < isl_constraint_list_size(list.get()); ++at) {
    const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
        isl_constraint_list_get_at(list.get(), at), isl_constraint_free);
    if (isl_constraint_is_div_constraint(constraint.get()) == isl_bool_true) continue;
    const Affine value = to_affine(checked(isl_constraint_get_aff(constraint.get())), indices);
    const bool is_equality = isl_constraint_is_equality(constraint.get()) == isl_bool_true;
    all = std::move(all) && (is_equality ? Guard::equal(value, {}) : Guard::at_most({}, value));
  }
  return all;
}

isl_ctx* new_context() {
  isl_ctx* context = isl_ctx_alloc();
  isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
  // Unbounded, the scheduler's integer programs can take minutes where sizes are constants. An order that needs more
  // is still found, by the step of Feautrier's method that isl falls back on.
  isl_options_set_schedule_max_coefficient(context, 20);
  return context;
}

}  // namespace

isl::ctx isl_context() {
  // isl_ctx_free leaves a context alone that still has objects, as in static storage.
  thread_local const std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> context(new_context(), isl_ctx_free);
  return context.get();
}

int64_t to_integer(const isl::val& value) {
  if (value.abs().gt(to_val(std::numeric_limits<int64_t>::max())))
    throw std::overflow_error("a size or subscript is beyond 64 bits");
  return value.num_si();
}

std::string equation_tuple(size_t equation) { return "S" + std::to_string(equation); }
std::string variable_tuple(VariableId variable) { return "V" + std::to_string(variable); }
int tuple_number(const isl::id& tuple) { return std::stoi(tuple.name().substr(1)); }

std::vector<IndexId> first_indices(int rank) {
  std::vector<IndexId> indices(rank);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

isl::space space_of(const System& system, const std::string& tuple, size_t rank) {
  return with_tuple(param_space(system), tuple, rank);
}

isl::aff to_aff(const isl::space& space, const std::vector<IndexId>& indices, const Affine& value) {
  isl::aff aff = isl::aff::zero_on_domain(space).add_constant(to_val(value.constant));
  for (const auto& [id, coefficient] : value.params)
    aff = checked(isl_aff_set_coefficient_val(aff.release(), isl_dim_param, id, to_val(coefficient).release()));
  for (const auto& [id, coefficient] : value.indices) {
    const auto found = std::ranges::find(indices, id);
    ensure(found != indices.end(), "an affine expression uses only the indices in scope");
    aff = checked(isl_aff_set_coefficient_val(aff.release(), isl_dim_in, static_cast<int>(found - indices.begin()),
                                              to_val(coefficient).release()));
  }
  for (const Affine::Quotient& q : value.quotients)
    aff =
        aff.add(to_aff(space, indices, q.numerator).scale_down(to_val(q.divisor)).floor().scale(to_val(q.coefficient)));
  return aff;
}

isl::multi_aff to_multi_aff(const isl::space& space, const std::vector<IndexId>& indices, const std::string& tuple,
                            const std::vector<Affine>& values) {
  isl::aff_list list(isl_context(), static_cast<int>(values.size()));
  for (const Affine& value : values) list = list.add(to_aff(space, indices, value));
  return with_tuple(space, tuple, values.size()).multi_aff(list);
}

isl::set to_set(const isl::space& space, const std::vector<IndexId>& indices, const Guard& guard) {
  if (guard.kind == Guard::Kind::NonNegative || guard.kind == Guard::Kind::Zero) {
    const auto constrain = guard.kind == Guard::Kind::Zero ? isl_equality_from_aff : isl_inequality_from_aff;
    return checked(isl_basic_set_from_constraint(constrain(to_aff(space, indices, guard.value).release())));
  }
  const bool all = guard.kind == Guard::Kind::All;
  isl::set set = all ? isl::set::universe(space) : isl::set::empty(space);
  for (const Guard& operand : guard.operands)
    set = all ? set.intersect(to_set(space, indices, operand)) : set.unite(to_set(space, indices, operand));
  return set;
}

Affine to_affine(const isl::aff& aff, const std::vector<IndexId>& indices) {
  // A rational expression stands for its floor, as in isl's own quotients.
  const isl::val denominator = checked(isl_aff_get_denominator_val(aff.get()));
  const auto coefficient = [&](isl_dim_type type, int at) {
    return to_integer(checked(isl_aff_get_coefficient_val(aff.get(), type, at)).mul(denominator));
  };
  Affine value = Affine::number(to_integer(aff.constant_val().mul(denominator)));
  for (int at = 0; at < isl_aff_dim(aff.get(), isl_dim_param); ++at)
    value = value + coefficient(isl_dim_param, at) * Affine::param(at);
  for (int at = 0; at < isl_aff_dim(aff.get(), isl_dim_in); ++at)
    value = value + coefficient(isl_dim_in, at) * Affine::index(indices.at(at));
  for (int at = 0; at < isl_aff_dim(aff.get(), isl_dim_div); ++at)
    if (const int64_t factor = coefficient(isl_dim_div, at))
      value = value + factor * to_affine(checked(isl_aff_get_div(aff.get(), at)), indices);
  return floor_div(value, to_integer(denominator));
}

Guard to_guard(const isl::set& set, const std::vector<IndexId>& indices) {
  Guard any = Guard::never();
  checked(isl_set_compute_divs(set.copy())).foreach_basic_set([&](const isl::basic_set& part) {
    any = std::move(any) || basic_guard(part, indices);
  });
  return any;
}

void add_to(isl::union_map& all, isl::map map) { all = checked(isl_union_map_add_map(all.release(), map.release())); }

isl::map lexicographic_order(const isl::space& space) { return checked(isl_map_lex_lt(space.copy())); }

isl::union_map runs_before(const isl::union_map& first, const isl::union_map& second, bool or_with) {
  return checked(
      (or_with ? isl_union_map_lex_le_union_map : isl_union_map_lex_lt_union_map)(first.copy(), second.copy()));
}

std::optional<isl::map> exact_closure(const isl::map& step) {
  isl_bool is_exact = isl_bool_false;
  const isl::map closure = checked(isl_map_transitive_closure(step.copy(), &is_exact));
  return is_exact == isl_bool_true ? std::optional(closure) : std::nullopt;
}

isl::set allowed_sizes(const System& system) { return to_set(space_of(system, "", 0), {}, system.allowed).params(); }

isl::set fixed_sizes(const System& system, const Sizes& sizes) {
  isl::set set = isl::set::universe(param_space(system));
  for (size_t id = 0; id < sizes.size(); ++id)
    set = checked(isl_set_fix_val(set.release(), isl_dim_param, id, to_val(sizes[id]).release()));
  return set;
}

isl::set domain_of(const System& system, size_t equation) {
  const Equation& it = system.equations[equation];
  return to_set(space_of(system, equation_tuple(equation), it.indices.size()), it.indices, it.domain && system.allowed);
}

isl::map writes_of(const System& system, size_t equation) {
  const Equation& it = system.equations[equation];
  return access(system, equation, it.indices, it.domain, it.variable, it.subscripts);
}

isl::map elements_read(const System& system, size_t equation, const Site& read) {
  const isl::map all = access(system, equation, read.indices, read.domain, read.expr->variable, read.expr->affine);
  const size_t outer = system.equations[equation].indices.size();
  if (read.indices.size() == outer) return all;
  return checked(isl_map_project_out(all.copy(), isl_dim_in, outer, read.indices.size() - outer))
      .set_domain_tuple(equation_tuple(equation));
}

isl::set elements_of(const System& system, VariableId variable) {
  const Variable& it = system.variables[variable];
  const std::vector<IndexId> indices = first_indices(it.rank);
  return to_set(space_of(system, variable_tuple(variable), it.rank), indices,
                it.contains(identity_map(it.rank)) && system.allowed);
}

isl::set defined_elements(const System& system, VariableId variable) {
  isl::set defined = isl::set::empty(space_of(system, variable_tuple(variable), system.variables[variable].rank));
  for (size_t equation = 0; equation < system.equations.size(); ++equation)
    if (system.equations[equation].variable == variable) defined = defined.unite(writes_of(system, equation).range());
  return defined.coalesce();
}

}  // namespace systole
