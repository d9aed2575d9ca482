#include "mapping/variants.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/budget.h"
#include "ir/transform/passes.h"
#include "ir/transform/rewrites/apart.h"
#include "ir/transform/rewrites/intervals.h"
#include "ir/transform/rewrites/ring.h"
#include "ir/transform/rewrites/rotate.h"
#include "ir/transform/rewrites/term_order.h"
#include "mapping/fusion.h"
#include "mapping/localize/ranges.h"
#include "mapping/open_sizes.h"
#include "mapping/reversals.h"
#include "mapping/search/streams.h"
#include "mapping/slow_arrays.h"
#include "runtime/limits.h"

namespace systole::mapping {
namespace {

/// All the rewrites that change where elements are, in the order in which they run. Each has its own recurrences.
std::optional<Rewritten> reshaped(Rewritten program, bool strict_fp) {
  if (auto next = with_intervals_split(program, strict_fp)) program = *std::move(next);
  if (auto next = with_rings_folded(program)) program = *std::move(next);
  if (auto next = with_indices_rotated(program)) program = *std::move(next);
  return program.rewrites.empty() ? std::nullopt : std::optional(std::move(program));
}

bool fixes_mapping(const MappingOptions& options) {
  return !options.schedule.empty() || !options.projection.empty() || !options.space.empty() || !options.outer.empty();
}

/// An unrolled index takes no time, so the written form can't have fewer steps. With all its indices, it is also the
/// slowest kind to search.
bool needs_no_rival(const Rewritten& program, const MappingOptions& options, Variants::Wanted wanted) {
  return wanted == Variants::Wanted::Best && options.goal == MappingOptions::Goal::Time &&
         !options.memory.is_bounded() && words_of(options, {}).empty() &&
         std::ranges::count(program.rewrites, "unroll", &Rewrite::name) > 0;
}

bool is_same_form(const Rewritten& a, const Rewritten& b) {
  return a.reversed == b.reversed &&
         std::ranges::equal(a.rewrites, b.rewrites, {}, &Rewrite::description, &Rewrite::description);
}

int backward_streams_of(const Variant& variant) {
  int count = 0;
  for (const ArrayPlan& plan : *variant.plans) count += backward_streams(variant.derivation.program(), plan.candidate);
  return count;
}

Score total_score(const Variant& variant) {
  Score total;
  for (const ArrayPlan& plan : *variant.plans) {
    const Score score = score_of(plan, variant.options.goal);
    total = {total.first + score.first, total.second + score.second};
  }
  return total;
}

}  // namespace

std::vector<std::string> Variant::names() const {
  std::vector<std::string> found;
  for (const Rewrite& rewrite : source.rewrites)
    if (std::ranges::count(found, rewrite.name) == 0) found.push_back(rewrite.name);
  return found;
}

bool Variant::fits() {
  if (std::exchange(is_searched, true) || !derivation.has_arrays()) return plans.has_value();
  try {
    plans = derivation.choose(options);
  } catch (const Error&) {
    return false;
  }
  return true;
}

Variants::Variants(const System& written, Sizes sizes, MappingOptions options, Wanted wanted)
    : sizes_(std::move(sizes)), options_(std::move(options)) {
  if ((names_fusion(options_) || is_asked_for("fuse")) && add_fused(written)) {
    if (!options_.rewrites.empty()) keep_those_asked_for();
    return;
  }
  const Rewritten as_written(written);
  const std::optional<Rewritten> moved = reshaped(as_written, options_.strict_fp);
  if (moved && needs_no_rival(*moved, options_, wanted) && add(*moved).fits()) return;
  all_.clear();
  Variant& plain = add(as_written);
  if (options_.rewrites.empty() || is_asked_for("turn")) add_forward(plain);
  if (is_asked_for("none") || (options_.rewrites.empty() && fixes_mapping(options_) && plain.fits())) return;

  if (!is_asked_for("phases") && !is_asked_for("sequence")) {
    add_turned(plain);
    if (moved) add_forms_of(*moved);
    if (const auto regrouped = options_.strict_fp ? std::nullopt : with_sums_regrouped(moved.value_or(as_written)))
      add_forms_of(*regrouped);
  }
  const auto has_arrays = [](Variant& variant) { return variant.derivation.has_arrays(); };
  if (is_asked_for("phases") || is_asked_for("sequence") || std::none_of(all_.rbegin(), all_.rend(), has_arrays))
    add_slow(plain);
  if (options_.rewrites.empty() && (!options_.array.empty() || fixes_mapping(options_))) {
    // Quotients can make isl's work far harder, and the other forms must not suffer for it.
    const size_t others = all_.size();
    if (!try_within(limits::mapping_operations / 20, [&] { return add_fused(written) && all_.back().fits(); }))
      while (all_.size() > others) all_.pop_back();
  }
  if (!options_.rewrites.empty()) keep_those_asked_for();
}

Variant& Variants::best() {
  const auto rank_of = [](const Variant& variant) {
    return std::pair(total_score(variant), backward_streams_of(variant));
  };
  Variant* best = nullptr;
  for (Variant& variant : all_)
    if (variant.fits() && (!best || rank_of(variant) < rank_of(*best))) best = &variant;
  if (best) return *best;
  const auto able = std::ranges::find_if(all_, [](Variant& variant) { return variant.derivation.has_arrays(); });
  Variant& nearest = able == all_.end() ? all_.front() : *able;
  nearest.plans = nearest.derivation.choose(nearest.options, true);
  return nearest;
}

PreparedSystem Variants::prepare(const Rewritten& source) const {
  // Integers get the types and the wires that all the sizes need.
  const bool is_open = !options_.open_sizes.empty();
  const System bounded = is_open ? within_bounds(source.system, sizes_, options_.open_sizes) : source.system;
  const std::optional<Sizes> sizes = is_open ? std::nullopt : std::optional(sizes_);
  System typed = run_passes(array_pipeline(), bounded, {.sizes = sizes});
  typed.allowed = source.system.allowed;
  PreparedSystem program = make_program(typed, source.reversed, options_.names);
  program.ranges = ranges_of(program, bounded, sizes);
  program.user_elements = source.elements;
  return program;
}

Variant& Variants::add(Rewritten source) {
  PreparedSystem program = prepare(source);
  return all_.emplace_back(std::move(source), std::move(program), sizes_, options_);
}

bool Variants::is_asked_for(std::string_view rewrite) const {
  return std::ranges::count(options_.rewrites, rewrite) > 0;
}

bool Variants::add_fused(const System& written) {
  if (!options_.open_sizes.empty() && names_fusion(options_))
    throw Error(fmt::format("indices can't be fused where {} leaves sizes open", options_.names.max));
  if (!options_.open_sizes.empty()) return false;
  std::optional<Fusion> fusion = fused_for(written, sizes_, options_);
  if (fusion) add(std::move(fusion->program)).options = std::move(fusion->options);
  return fusion.has_value();
}

void Variants::add_forms_of(const Rewritten& base) { add_turned(add(base)); }

void Variants::add_turned(Variant& upward) {
  const ReversedReductions wanted = reductions_to_turn(upward.source.system);
  const auto gives_arrays = [&](const ReversedReductions& reductions) {
    std::optional<Rewritten> turned = with_reductions_turned(upward.source, reductions, options_.strict_fp);
    if (!turned) return false;
    const auto known = std::ranges::find_if(all_, [&](const Variant& it) { return is_same_form(it.source, *turned); });
    return (known == all_.end() ? add(*std::move(turned)) : *known).derivation.has_arrays();
  };
  bool is_served = false;
  if (!wanted.empty()) {
    // The other reductions of a stage may have to run the same way.
    const ReversedReductions with_neighbours = reductions_beside(upward.derivation, wanted);
    is_served = gives_arrays(wanted);
    if (with_neighbours != wanted) is_served = gives_arrays(with_neighbours) || is_served;
  }
  if (!is_served)
    for (const ReversedReductions& reductions : exact_reversals(upward.derivation))
      if (gives_arrays(reductions)) return;
}

void Variants::add_forward(Variant& plain) {
  if (!options_.schedule.empty() || !plain.derivation.has_arrays()) return;
  // A stream without end can't run backward, so the written order may have no array for it, or only a slower one.
  const bool is_endless = std::ranges::any_of(options_.open_sizes, [](const OpenSize& size) { return !size.bound; });
  if (!is_endless && (!plain.fits() || backward_streams_of(plain) == 0)) return;
  const ReversedReductions reductions = exact_reductions(plain.derivation);
  if (reductions.empty()) return;
  std::optional<Rewritten> turned = with_reductions_turned(plain.source, reductions, true);
  if (!turned) return;
  Variant& variant = add(*std::move(turned));
  if (!variant.fits() || (!is_endless && backward_streams_of(variant) >= backward_streams_of(plain))) all_.pop_back();
}

void Variants::add_slow(Variant& plain) {
  const Method first = is_asked_for("sequence") ? Method::Sequence : Method::Phases;
  const std::set<VariableId> stuck =
      variables_to_slow(plain.derivation, plain.source.system, !options_.rewrites.empty());
  const Rewritten apart = with_equations_apart(plain.source, stuck);
  SlowArrays slow(prepare(apart), apart.changed, first);
  while (slow.is_possible()) {
    Variant& variant = all_.emplace_back(slow.described(apart), slow.program(), sizes_, options_);
    if (variant.derivation.has_arrays() && !variant.source.rewrites.empty()) {
      variant.source.rewrites.back().notes = obstacles_of(plain.derivation);
      return;
    }
    const std::vector<VariableId> failed = variant.derivation.variables_without_array();
    all_.pop_back();
    if (failed.empty()) return;
    slow.slow_down(failed);
  }
}

void Variants::keep_those_asked_for() {
  const auto has_all = [&](const Variant& variant) {
    const std::vector<std::string> names = variant.names();
    return std::ranges::all_of(options_.rewrites, [&](const std::string& it) { return std::ranges::count(names, it); });
  };
  if (std::ranges::none_of(all_, has_all)) {
    std::set<std::string> offered = {"none", "sequence"};
    for (Variant& variant : all_)
      if (!variant.names().empty()) offered.insert(fmt::to_string(fmt::join(variant.names(), ",")));
    Error error(
        fmt::format("{} {} doesn't apply to this program", options_.names.rewrite, fmt::join(options_.rewrites, ",")));
    if (options_.strict_fp)
      error = std::move(error).note(fmt::format("{} keeps float sums in their order", options_.names.strict_fp));
    throw std::move(error).help(fmt::format("give one of: {}", fmt::join(offered, "; ")));
  }
  all_.remove_if(std::not_fn(has_all));
  const auto is_exact = [&](const Variant& variant) { return variant.names().size() <= options_.rewrites.size(); };
  if (std::ranges::any_of(all_, [&](Variant& it) { return is_exact(it) && it.derivation.has_arrays(); }))
    all_.remove_if(std::not_fn(is_exact));
}

}  // namespace systole::mapping
