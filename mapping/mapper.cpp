#include "mapping/mapper.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "ir/analysis/budget.h"
#include "ir/print.h"
#include "ir/source_text.h"
#include "ir/transform/rewrites/term_order.h"
#include "mapping/fold/assemble.h"
#include "mapping/fusion.h"
#include "mapping/localize/notation.h"
#include "mapping/memory/fit.h"
#include "mapping/open_sizes.h"
#include "mapping/search/formulas.h"
#include "mapping/search/streams.h"
#include "mapping/variants.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using namespace mapping;

/// Runs the job on the system's variants.
auto with_variants(const System& system, const Sizes& sizes, const MappingOptions& options, const auto& job,
                   Variants::Wanted wanted = Variants::Wanted::Best) {
  const OptionNames& names = options.names;
  require_variables(system, options.memory, names);
  const IslBudget budget(limits::mapping_operations);
  try {
    Variants variants(system, sizes, options, wanted);
    return job(variants);
  } catch (const isl::exception& failure) {
    if (!is_over_budget(failure)) throw;
    throw Error("the search for an array passed its limit of work")
        .help(fmt::format("simplify the guards and subscripts, or fix the mapping with {} and {}", names.schedule,
                          names.projection));
  } catch (const std::overflow_error&) {
    throw Error(fmt::format("the array is too large to count at {}", describe_sizes(system, sizes)))
        .note(fmt::format("an array may take up to 2^{} cycles, and its counts must fit in 64 bits",
                          std::countr_zero<uint64_t>(limits::array_cycles)))
        .help("give smaller sizes");
  }
}

Design design_of(const System& written, const Sizes& sizes, const Variant& variant, const MemoryOptions& memory) {
  Design design = mapping::design_of(variant.derivation.program(), sizes, *variant.plans, memory);
  if (!variant.options.open_sizes.empty())
    design = with_open_sizes(variant.derivation.program(), *variant.plans, design, variant.options);
  design.rewrites = variant.source.rewrites;
  design.reordered = in_order_of(variant.source, written);
  return design;
}

struct ChipCost {
  int64_t cycles = 0;
  int64_t pes = 0;
  int backward_streams = 0;  ///< An array with passes has no streams.

  bool ties_with(const ChipCost& other) const { return cycles == other.cycles && pes == other.pes; }
};

ChipCost cost_on_chip(const Variant& variant, std::span<const ArrayPlan> plans) {
  ChipCost cost;
  for (const ArrayPlan& plan : plans) {
    cost.cycles += plan.figures.cycles();
    cost.pes += plan.figures.pe_count;
    if (plan.space_time->passes().empty())
      cost.backward_streams += backward_streams(variant.derivation.program(), plan.candidate);
  }
  return cost;
}

bool is_more_forward(const ChipCost& cost, const ChipCost& other) {
  return cost.ties_with(other) && cost.backward_streams < other.backward_streams;
}

/// The best variant, or its equal in cycles and PEs that streams backward least. That may change their plans.
Variant& most_forward(Variants& variants) {
  constexpr size_t most_rivals = 16;
  Variant* best = &variants.best();
  for (Variant& variant : variants.all()) {
    const ChipCost least = cost_on_chip(*best, *best->plans);
    if (least.backward_streams == 0 || !variant.fits() || !cost_on_chip(variant, *variant.plans).ties_with(least))
      continue;
    std::vector<ArrayPlan>& plans = *variant.plans;
    const auto others = variant.derivation.plans(variant.options, most_rivals);
    for (size_t at = 0; at < plans.size(); ++at)
      for (const ArrayPlan& other : others[at])
        if (other.space_time->passes().empty() &&
            is_more_forward(cost_on_chip(variant, {&other, 1}), cost_on_chip(variant, {&plans[at], 1})))
          plans[at] = other;
    if (is_more_forward(cost_on_chip(variant, plans), least)) best = &variant;
  }
  return *best;
}

Formulas formulas_of(const PreparedSystem& program, const ArrayPlan& plan) {
  if (plan.space_time->is_folded()) return {};
  const Graph& graph = plan.candidate.graph();
  std::map<Sizes, Figures> known;
  const auto estimate = [&](const Sizes& sizes) -> const Figures& {
    const auto [figures, is_new] = known.try_emplace(sizes);
    if (is_new && !is_empty_at(program, *graph.stage, sizes))
      figures->second = ArrayPlanner(sizes, {}).estimate(plan.candidate);
    return figures->second;
  };
  const auto steps = [&](const Sizes& sizes) {
    const bool is_exact = graph.outer.empty() || estimate(sizes).steps == 0;
    return is_exact ? estimate(sizes).steps : ArrayPlanner(sizes, {}).plan(plan.candidate).figures.steps;
  };
  const Sizes& sizes = plan.space_time->sizes();
  try {
    return {find_formula(program.system, sizes, graph.axes(), [&](const Sizes& at) { return estimate(at).pe_count; }),
            graph.outer.size() > 1 ? "" : find_formula(program.system, sizes, graph.outer.size() + 1, steps)};
  } catch (const std::overflow_error&) {
    return {};
  }
}

std::vector<ArrayChoice::Movement> movements_of(const PreparedSystem& program, const ArrayPlan& plan) {
  const Graph& graph = plan.candidate.graph();
  std::vector<ArrayChoice::Movement> movements;
  const auto add = [&](VariableId variable, const Vector& dependence) {
    const ArrayChoice::Movement movement{label_of(program, variable), times(plan.space_time->rows(), dependence),
                                         dot(plan.schedule(), dependence)};
    if (!is_zero(dependence) && std::ranges::count(movements, movement) == 0) movements.push_back(movement);
  };
  for (const Arc& arc : graph.arcs) add(graph.nodes[arc.node].variable, arc.dependence);
  for (const EdgePath& feed : plan.feeds) {
    const VariableId variable = graph.fetches[feed.id].variable;
    if (feed.kind == EdgePath::Kind::Pipelined) add(variable, plan.space_time->dependence_of(feed.move));
    if (!feed.held.empty()) add(variable, feed.held);
  }
  return movements;
}

ExplainedDesign derive(const System& system, const Sizes& sizes, const MappingOptions& options, bool has_formulas) {
  const auto with_best_for = [&](const MappingOptions& searched) {
    return with_variants(system, sizes, searched, [&](Variants& variants) {
      const Variant& best = variants.best();
      ExplainedDesign explained{design_of(system, sizes, best, options.memory)};
      for (size_t at = 0; has_formulas && at < best.plans->size(); ++at)
        explained.formulas.push_back(formulas_of(best.derivation.program(), (*best.plans)[at]));
      return explained;
    });
  };
  try {
    return with_best_for(options);
  } catch (const SramShortage& error) {
    // Arrays that each fit alone may not fit beside what their stages share, where the smallest arrays would.
    if (!error.shortage.limit.empty() || options.memory.sram <= 1) throw;
    MappingOptions smallest = options;
    smallest.memory.sram = 1;
    return with_best_for(smallest);
  }
}

/// The arrays that compute some of the user's variables, from all variants.
struct Ranking {
  std::set<std::string> variables;
  std::string stage;
  std::vector<std::pair<Variant*, ArrayPlan>> rows;
};

/// Stage by stage, those of the best variant first. Another adds the stages in which the two differ.
std::vector<Ranking> rank_all(Variants& variants) {
  std::vector<Ranking> rankings;
  Variant& best = variants.best();
  const auto add = [&](Variant& variant) {
    const PreparedSystem& program = variant.derivation.program();
    std::set<std::string> changed;
    for (const Variant* one : {&best, &variant})
      for (const VariableId id : one->source.changed) changed.insert(one->derivation.program().owner_of(id));
    for (const auto& plans : variant.derivation.plans(variant.options, std::numeric_limits<size_t>::max())) {
      if (plans.empty()) continue;
      const std::vector<VariableId>& variables = plans[0].candidate.graph().stage->variables;
      Ranking own{.stage = program.system.variables[variables[0]].name};
      for (const VariableId id : variables) own.variables.insert(program.owner_of(id));
      if (&variant != &best && std::ranges::none_of(own.variables, [&](auto& name) { return changed.contains(name); }))
        continue;
      auto ranking = std::ranges::find(rankings, own.variables, &Ranking::variables);
      if (&variant == &best || ranking == rankings.end()) ranking = rankings.insert(rankings.end(), own);
      for (const ArrayPlan& plan : plans) ranking->rows.emplace_back(&variant, plan);
    }
  };
  add(best);
  for (Variant& variant : variants.all())
    if (&variant != &best && variant.fits()) add(variant);
  for (Ranking& ranking : rankings)
    std::ranges::stable_sort(ranking.rows, {},
                             [&](const auto& row) { return score_of(row.second, best.options.goal); });
  return rankings;
}

}  // namespace

Design derive_design(const System& system, const Sizes& sizes, const MappingOptions& options) {
  return within_sram(options, [&](const MappingOptions& tried) { return derive(system, sizes, tried, false).design; });
}

Design derive_hardware(const System& system, const Sizes& sizes, const MappingOptions& options) {
  if (options.memory.is_bounded()) return derive_design(system, sizes, options);
  return with_variants(system, sizes, options, [&](Variants& variants) {
    return design_of(system, sizes, most_forward(variants), options.memory);
  });
}

ExplainedDesign derive_with_formulas(const System& system, const Sizes& sizes, const MappingOptions& options) {
  return derive(system, sizes, options, true);
}

void visit_arrays(const System& system, const Sizes& sizes, const MappingOptions& options, const ChoiceVisitor& visit) {
  with_variants(
      system, sizes, options,
      [&](Variants& variants) {
        for (const Ranking& ranking : rank_all(variants)) {
          for (const auto& [variant, plan] : ranking.rows) {
            const PreparedSystem& program = variant->derivation.program();
            const auto assemble = [&] { return mapping::design_of(program, sizes, {plan}, options.memory).arrays[0]; };
            // If not even the best fits, this throws the reason.
            if (plan.sram_lacking > 0 && &plan == &ranking.rows[0].second) assemble();
            if (plan.sram_lacking > 0) continue;
            ArrayChoice choice{
                ranking.stage, plan.candidate.allocation->topology, describe_mapping(plan),
                plan.figures,  movements_of(program, plan),         options_selecting(plan, variant->options)};
            if (names_fusion(options)) choice.options.space = options.space;
            if (names_fusion(options) && !options.outer.empty()) choice.options.outer = options.outer;
            if (variant->derivation.stage_count() > 1)
              choice.options.stage = program.system.variables[plan.candidate.graph().stage->variables[0]].name;
            choice.label = program.owner_of(plan.candidate.graph().stage->variables[0]);
            choice.options.rewrites = variant->names();
            choice.options.strict_fp = options.strict_fp;
            choice.edge_bytes = plan.edge_bytes();
            visit(choice, assemble);
          }
        }
      },
      Variants::Wanted::All);
}

std::vector<ArrayChoice> explore_arrays(const System& system, const Sizes& sizes, const MappingOptions& options) {
  std::vector<ArrayChoice> choices;
  visit_arrays(system, sizes, options, [&](const ArrayChoice& choice, const auto&) { choices.push_back(choice); });
  return choices;
}

std::string describe_graphs(const System& system, const Sizes& sizes, const MappingOptions& options) {
  return with_variants(system, sizes, options, [&](Variants& variants) {
    const Variant& best = variants.best();
    const PreparedSystem& program = best.derivation.program();
    std::string text;
    for (const ArrayPlan& plan : *best.plans) {
      const Graph& graph = plan.candidate.graph();
      text += fmt::format("stage of {}\n{}", labels_computed(program, *graph.stage), to_string(program, graph));
    }
    return text;
  });
}

std::string describe_rewritten(const System& system, const Sizes& sizes, const MappingOptions& options) {
  return with_variants(system, sizes, options, [&](Variants& variants) {
    const Rewritten& source = variants.best().source;
    std::string text;
    for (const Rewrite& rewrite : source.rewrites) text += fmt::format("# {}: {}\n", rewrite.name, rewrite.description);
    return text + to_source(with_terms_reversed(source.system, source.reversed));
  });
}

}  // namespace systole
