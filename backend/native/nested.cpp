#include "backend/native/nested.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "backend/native/general/general.h"
#include "backend/native/stationary/stationary.h"
#include "ir/analysis/sets.h"

namespace systole::native {
namespace {

Piecewise greatest_within(const System& outer, const System& inner, const Piecewise& extent) {
  Guard values = Guard::never();
  for (const auto& [guard, value] : extent.pieces) values = values || (guard && Guard::equal(Affine::index(0), value));
  const isl::set all = to_set(space_of(inner, "", 1), {0}, values);
  const auto first = static_cast<unsigned>(outer.params.size());
  const auto further = static_cast<unsigned>(inner.params.size()) - first;
  if (isl_set_involves_dims(all.get(), isl_dim_param, first, further) == isl_bool_false) return extent;
  isl_set* seen = isl_set_project_out(within(all, inner.allowed).release(), isl_dim_param, first, further);
  return Piecewise::from(isl::manage(isl_set_dim_max(seen, 0)).coalesce());
}

class BodyKernel final : public Kernel {
 public:
  explicit BodyKernel(const std::function<void(Emitter&)>& body) : body_(body) {}

  std::vector<std::string> explain() const override { return {}; }
  void emit(Emitter& emitter) const override { body_(emitter); }

 private:
  const std::function<void(Emitter&)>& body_;
};

std::vector<size_t> all_equations(const Plan& plan) {
  std::vector<size_t> all(plan.system.equations.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Further params are taken to be large, and well within the outer ones.
Sizes sizes_within(Sizes outer, const Plan& inner) {
  outer.resize(inner.system.params.size(), 1 << 10);
  return outer;
}

}  // namespace

Affine add_param(System& system) {
  system.params.push_back({fmt::format("#inner{}", system.params.size())});
  return Affine::param(system.params.size() - 1);
}

VariableId add_variable(Plan& plan, VariableId like, Home home) {
  const Variable whole = plan.system.variables[like];
  plan.system.variables.push_back({.name = whole.name, .type = whole.type, .rank = whole.rank, .span = whole.span});
  plan.homes.push_back(std::move(home));
  return plan.homes.size() - 1;
}

Plan plan_of(const Plan& plan, const std::vector<size_t>& equations) {
  Plan part{plan.system, {{}}, plan.homes};
  part.system.equations.clear();
  Group& group = part.groups.front();
  isl::set sizes = isl::set::empty(allowed_sizes(plan.system).space());
  for (const size_t at : equations) {
    sizes = sizes.unite(domain_of(plan.system, at).params());
    group.equations.push_back(part.system.equations.size());
    const VariableId variable = part.system.equations.emplace_back(plan.system.equations[at]).variable;
    if (!group.defines(variable)) group.variables.insert(std::ranges::upper_bound(group.variables, variable), variable);
  }
  part.system.allowed = to_guard(sizes.coalesce(), {});
  return part;
}

Request request_within(const Request& outer, const Plan& inner, std::string_view outer_shape) {
  return {inner,           inner.groups.front(), outer.target,
          outer.strict_fp, outer_shape,          sizes_within(outer.typical_sizes(), inner)};
}

std::unique_ptr<Kernel> kernel_in(Offer offer) {
  auto* kernel = std::get_if<std::unique_ptr<Kernel>>(&offer);
  return kernel ? std::move(*kernel) : nullptr;
}

std::vector<Scratch> scratch_within(const System& outer, const System& inner, const Kernel& kernel) {
  std::vector<Scratch> all = kernel.scratch();
  for (Scratch& buffer : all)
    for (Piecewise& extent : buffer.extents)
      if (!extent.is_constant()) extent = greatest_within(outer, inner, extent);
  return all;
}

void call_within(Emitter& outer, const Plan& inner, const Kernel& kernel, const InnerFrame& given) {
  Emitter::Frame frame = outer.frame();
  frame.params.insert(frame.params.end(), given.params.begin(), given.params.end());
  frame.homes.resize(inner.homes.size());
  for (const auto& [variable, address] : given.homes) frame.homes[variable] = address;
  for (size_t variable = outer.frame().homes.size(); variable < inner.homes.size(); ++variable)
    if (const VariableId array = inner.homes[variable].array; array >= 0) frame.homes[variable] = frame.homes[array];

  const size_t buffers = kernel.scratch().size();
  frame.scratch.clear();
  for (size_t at = 0; at < buffers; ++at)
    frame.scratch.push_back(outer.scratch(given.first_scratch + at, given.worker));
  frame.scratch_steps = llvm::ArrayRef(frame.scratch_steps).slice(given.first_scratch, buffers).vec();
  if (given.worker) frame.threads = outer.number(1);

  Emitter within(outer.arithmetic(), inner, frame);
  outer.when(Point(within).lower(inner.system.allowed), [&] {
    call_kernel(outer.arithmetic(), inner, frame, outer.function().getName().str() + ".inner", kernel);
  });
}

void call_apart(Emitter& outer, const std::string& name, const Values& numbers,
                const std::function<void(Emitter&)>& body) {
  Emitter::Frame frame = outer.frame();
  frame.params.insert(frame.params.end(), numbers.begin(), numbers.end());
  call_kernel(outer.arithmetic(), outer.plan(), frame, fmt::format("{}.{}", outer.function().getName().str(), name),
              BodyKernel(body));
}

Inner::Inner(const Plan& plan) : plan_(std::make_unique<Plan>(plan_of(plan, all_equations(plan)))) {}

Inner::Inner(const Plan& plan, const Group& group) : plan_(std::make_unique<Plan>(plan_of(plan, group.equations))) {}

void Inner::choose_kernel(const Request& outer, bool tries_tiles) {
  const Request request = request_within(outer, *plan_, "inner");
  if (tries_tiles) kernel_ = kernel_in(offer_stationary_piece(request));
  is_stationary_ = kernel_ != nullptr;
  if (!kernel_) kernel_ = make_serial_kernel(request);
}

void Inner::add_scratch(const System& outer, std::vector<Scratch>& all, bool per_thread) {
  first_scratch_ = all.size();
  for (Scratch& buffer : scratch_within(outer, plan_->system, *kernel_)) {
    buffer.per_thread = buffer.per_thread || per_thread;
    all.push_back(std::move(buffer));
  }
}

void Inner::explain(std::string_view where, std::vector<std::string>& lines) const {
  std::vector<std::string> names;
  for (const VariableId variable : plan_->groups.front().variables)
    names.push_back(plan_->system.variables[variable].name);
  lines.push_back(
      fmt::format("{}, {}: {} shape", where, fmt::join(names, ", "), is_stationary_ ? "stationary" : "general"));
  for (const std::string& line : kernel_->explain())
    if (!line.starts_with("threads")) lines.push_back("  " + line);
}

Execution Inner::execution(Sizes outer_sizes) const {
  return kernel_->execution(sizes_within(std::move(outer_sizes), *plan_));
}

void Inner::call(Emitter& outer, InnerFrame frame) const {
  std::set<VariableId> needed = variables_used(plan_->system, plan_->groups.front());
  for (const VariableId variable : std::set(needed)) needed.insert(plan_->homes[variable].array);
  std::erase_if(frame.homes, [&](const auto& home) { return !needed.contains(home.first); });
  frame.first_scratch = first_scratch_;
  call_within(outer, *plan_, *kernel_, frame);
}

}  // namespace systole::native
