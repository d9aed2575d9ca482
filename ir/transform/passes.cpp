#include "ir/transform/passes.h"

#include <algorithm>
#include <array>

#include "ir/transform/accumulators.h"
#include "ir/transform/arg_reductions.h"
#include "ir/transform/floats.h"
#include "ir/transform/gaps.h"
#include "ir/transform/guard_terms.h"
#include "ir/transform/held_types.h"
#include "ir/transform/integers.h"
#include "ir/transform/narrow.h"
#include "ir/transform/picks.h"
#include "ir/transform/reductions.h"
#include "ir/transform/remainders.h"
#include "ir/transform/short_subscripts.h"
#include "ir/transform/simplify.h"
#include "ir/transform/stencil_sums.h"
#include "ir/transform/transposed_inputs.h"
#include "ir/transform/unrolling.h"

namespace systole {
namespace {

// Native code runs this as the last of its integer_tiers, and the narrowing before the first.
constexpr Pass exact_integers{"exact-integers", [](System it, const PassOptions& options) {
                                it = with_exact_integers(it, options.sizes);
                                return it;
                              }};

constexpr std::array narrow_passes = {
    Pass{"narrow-recurrences",
         [](System it, const PassOptions&) { return with_narrow_recurrences(it).value_or(std::move(it)); }},
};

constexpr std::array native_passes = {
    Pass{"unroll-stencils", unroll_stencil_sums},
    Pass{"split-subscripts", split_short_subscripts},
    Pass{"split-clamps", [](System it, const PassOptions&) { return with_clamps_as_cases(std::move(it)); }},
    exact_integers,
    Pass{"narrow-picked", [](System it, const PassOptions&) { return with_picked_narrowed(std::move(it)); }},
    Pass{"unroll-extremes", unroll_stencil_sums},
    Pass{"widen-sums",
         [](System it, const PassOptions& options) {
           return options.strict_fp ? it : with_long_sums_widened(std::move(it));
         }},
    Pass{"split-gaps", split_reductions_at_gaps},
    Pass{"mark-numbers",
         [](System it, const PassOptions& options) { return with_numbers_marked(std::move(it), !options.strict_fp); }},
    Pass{"order-products",
         [](System it, const PassOptions& options) {
           return options.strict_fp ? it : with_recurrent_products_first(with_powers_as_products(std::move(it)));
         }},
    Pass{"drop-unused", drop_unused},
    Pass{"separate-outputs", separate_outputs},
    // This leaves a passed input's variable with one equation, which the next pass can then inline.
    Pass{"skip-copies", skip_copies},
    Pass{"inline", inline_equations},
    Pass{"hoist-reductions", hoist_reductions},
    Pass{"transpose-inputs", transpose_shared_inputs},
};

constexpr std::array array_passes = {
    Pass{"lower-arg-reductions",
         [](System it, const PassOptions& options) {
           it = lower_arg_reductions(it, {.sizes = options.sizes, .runs_upward = true});
           return it;
         }},
    exact_integers,
    Pass{"guard-terms", [](System it, const PassOptions&) { return with_guarded_terms(std::move(it)); }},
    Pass{"lower-reductions", [](System it, const PassOptions&) { return lower_reductions(std::move(it)).system; }},
};

/// From the first of these passes to just before the second, or to the end.
Pipeline part_of(Pipeline all, std::string_view first, std::string_view end = {}) {
  return {std::ranges::find(all, first, &Pass::name), std::ranges::find(all, end, &Pass::name)};
}

}  // namespace

Pipeline simplification_pipeline() { return part_of(native_passes, "drop-unused", "transpose-inputs"); }
Pipeline native_pipeline() { return part_of(native_passes, "narrow-picked"); }
Pipeline array_pipeline() { return part_of(array_passes, "lower-arg-reductions", "lower-reductions"); }

System run_passes(Pipeline pipeline, System system, const PassOptions& options) {
  for (const Pass& pass : pipeline) system = pass.run(std::move(system), options);
  return system;
}

System unrolled_for_native_code(const System& system) {
  return run_passes(part_of(native_passes, "unroll-stencils", "exact-integers"), system);
}

std::vector<Pipeline> pipeline_prefixes() {
  std::vector<Pipeline> prefixes;
  const auto last_name = [](Pipeline prefix) { return prefix.back().name; };
  for (const Pipeline all :
       std::initializer_list<Pipeline>{narrow_passes, std::span(&exact_integers, 1), native_passes, array_passes})
    for (size_t length = 1; length <= all.size(); ++length)
      if (std::ranges::count(prefixes, all[length - 1].name, last_name) == 0) prefixes.push_back(all.first(length));
  return prefixes;
}

}  // namespace systole
