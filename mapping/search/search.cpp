#include "mapping/search/search.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "mapping/fold/assemble.h"
#include "mapping/memory/fit.h"
#include "mapping/search/latency.h"
#include "mapping/search/streams.h"
#include "runtime/interrupt.h"

namespace systole::mapping {
namespace {

/// An array with one axis snakes through all the PEs of a fixed array with two.
FixedArray fixed_array_for(const MappingOptions& options, size_t axes) {
  FixedArray fixed{.extents = options.array, .may_transpose = options.space.empty()};
  fixed.bounds_memory = options.memory.is_bounded();
  if (fixed.extents.size() > axes) fixed.extents = {fixed.extents[0] * fixed.extents[1]};
  return fixed;
}

/// The strides of outer time follow from the sizes: a schedule may leave them 0, or give them as they are.
bool has_strides(const ArrayPlan& plan, const Vector& schedule) {
  return schedule.empty() || std::ranges::all_of(plan.space_time->graph().outer, [&](const OuterIndex& index) {
           return schedule[index.dimension] == 0 || schedule[index.dimension] == plan.schedule()[index.dimension];
         });
}

/// A PE runs the members of a cluster in turn, so nothing can cross them all in one cycle.
bool broadcasts_through_clusters(const ArrayPlan& plan) {
  for (const Vector& dependence : plan.candidate.instant_dependences()) {
    const Vector direction = times(plan.space_time->rows(), dependence);
    for (size_t axis = 0; axis < direction.size(); ++axis)
      if (direction[axis] != 0 && plan.space_time->foldings()[axis].cluster > 1) return true;
  }
  return false;
}

/// The options with fewer and fewer of the choices that can be illegal.
std::vector<MappingOptions> relaxations(const MappingOptions& options) {
  std::vector<MappingOptions> found(3, options);
  found[0].schedule = found[2].schedule = {};
  found[1].projection = found[2].projection = {};
  found[1].space = found[2].space = {};
  found.push_back({.goal = options.goal, .array = options.array});
  found.push_back({.goal = options.goal});
  for (MappingOptions& other : found)
    std::tie(other.pipeline, other.open_sizes) = std::tie(options.pipeline, options.open_sizes);
  return found;
}

bool is_about_memory(MappingOptions::Goal goal) {
  return goal == MappingOptions::Goal::Traffic || goal == MappingOptions::Goal::Storage;
}

/// Plans only the candidates whose estimates may put them among the best.
class Ranker {
 public:
  Ranker(const PreparedSystem& program, const MappingOptions& options, ArrayPlanner planner)
      : program_(program), options_(options), planner_(std::move(planner)) {}

  std::vector<ArrayPlan> best(const std::vector<Candidate>& candidates, size_t wanted) {
    const MappingOptions::Goal goal = options_.goal;
    if (!options_.memory.is_bounded()) {
      const bool counts_memory = wanted > 1 || is_about_memory(goal);
      return best_of(candidates, wanted, goal, std::bind_front(&Ranker::estimate, this), [&](const Candidate& one) {
        const std::optional<ArrayPlan> plan = plan_of(one);
        return plan && counts_memory ? with_memory(program_, *plan, {}) : plan;
      });
    }
    // Slower schedules of one projection would move the same boxes, and planning those takes far longer.
    std::vector<std::vector<Candidate>> groups;
    std::map<std::pair<const Graph*, Vector>, size_t> places;
    for (const Candidate& one : candidates) {
      const auto [place, is_new] = places.try_emplace({&one.graph(), one.allocation->projection}, groups.size());
      (is_new ? groups.emplace_back() : groups[place->second]).push_back(one);
    }
    const auto least_estimate = [&](const std::vector<Candidate>& group, MappingOptions::Goal of) {
      Score least = estimate(group[0], of);
      for (const Candidate& one : group) least = std::min(least, estimate(one, of));
      return least;
    };
    return best_of(groups, wanted, goal, least_estimate, [&](const std::vector<Candidate>& group) {
      const std::vector<ArrayPlan> fastest =
          best_of(group, 1, MappingOptions::Goal::Time, std::bind_front(&Ranker::estimate, this),
                  std::bind_front(&Ranker::plan_of, this));
      return fastest.empty() ? std::nullopt : std::optional(with_memory(program_, fastest[0], options_.memory));
    });
  }

  bool lacks_room() const { return lacks_room_; }

 private:
  Score estimate(const Candidate& candidate, MappingOptions::Goal goal) {
    return is_about_memory(goal) ? Score() : score_of({.figures = planner_.estimate(candidate)}, goal);
  }

  std::optional<ArrayPlan> plan_of(const Candidate& candidate) {
    ArrayPlan plan = plan_with_stages(program_, planner_, candidate);
    if (!has_strides(plan, options_.schedule)) return std::nullopt;
    if (!broadcasts_through_clusters(plan)) return plan;
    lacks_room_ = true;
    return std::nullopt;
  }

  template <typename Item>
  std::vector<ArrayPlan> best_of(const std::vector<Item>& items, size_t wanted, MappingOptions::Goal goal,
                                 const auto& estimate, const auto& plan_of) {
    std::vector<std::pair<Score, size_t>> estimates;
    for (size_t at = 0; at < items.size(); ++at) {
      check_interrupt();
      estimates.emplace_back(wanted < items.size() ? estimate(items[at], goal) : Score(), at);
    }
    std::ranges::sort(estimates);

    std::map<std::tuple<Score, int64_t, int64_t, int64_t, int, size_t>, ArrayPlan> ranked;
    for (const auto& [least, at] : estimates) {
      if (ranked.size() == wanted && least > std::get<Score>(ranked.rbegin()->first)) break;
      check_interrupt();
      const std::optional<ArrayPlan> plan = plan_of(items[at]);
      if (!plan) continue;
      const Figures planned = plan->alone ? plan->figures : Figures();
      ranked.emplace(
          std::tuple(score_of(*plan, goal), planned.dram_read_bytes + planned.dram_write_bytes, plan->figures.cycles(),
                     planned.register_bytes, backward_streams(program_, plan->candidate), at),
          *plan);
      if (ranked.size() > wanted) ranked.erase(std::prev(ranked.end()));
    }
    std::vector<ArrayPlan> plans;
    plans.reserve(ranked.size());
    for (auto& [key, plan] : ranked) plans.push_back(std::move(plan));
    return plans;
  }

  const PreparedSystem& program_;
  const MappingOptions& options_;
  ArrayPlanner planner_;
  bool lacks_room_ = false;
};

}  // namespace

Score score_of(const ArrayPlan& plan, MappingOptions::Goal goal) {
  // Beyond any other, and yet the scores of many stages can be added.
  constexpr int64_t worst = int64_t{1} << 56;
  const Figures& figures = plan.figures;
  if (plan.sram_lacking > 0) return {worst + std::min(worst, plan.sram_lacking), 0};
  switch (goal) {
    case MappingOptions::Goal::Time:
      return {figures.steps + figures.stalls, figures.pe_count};
    case MappingOptions::Goal::Pes:
      return {figures.pe_count, figures.steps + figures.stalls};
    case MappingOptions::Goal::Traffic:
      return {std::min(worst, figures.dram_read_bytes + figures.dram_write_bytes), plan.edge_bytes()};
    case MappingOptions::Goal::Storage:
      break;
  }
  return {std::min(worst, figures.register_bytes + figures.sram_bytes), figures.cycles()};
}

StageSearch::StageSearch(const PreparedSystem& program, const std::shared_ptr<const Stage>& stage,
                         const LiveOut& live_out, Sizes sizes)
    : candidates_(program, stage, live_out), sizes_(std::move(sizes)) {}

std::vector<ArrayPlan> StageSearch::rank(const MappingOptions& options, size_t wanted) {
  const std::vector<Candidate> candidates =
      for_open_sizes(candidates_.program(), candidates_.candidates(options), sizes_, options);
  Ranker ranker(candidates_.program(), options, {sizes_, fixed_array_for(options, candidates[0].graph().axes())});
  std::vector<ArrayPlan> plans = ranker.best(candidates, wanted);
  if (plans.empty() && ranker.lacks_room())
    throw Error(fmt::format("this array has a link with no delay, and can't be folded onto {} PEs",
                            fmt::join(options.array, "×")))
        .note("its values flow both ways, so each PE would stand for several in turn, and that takes cycles");
  if (plans.empty())
    throw Error(fmt::format("schedule {} doesn't give outer time the strides that it has at these sizes",
                            tuple_text(options.schedule)))
        .note("an entry of 0 for an outer index leaves its stride to be worked out");
  return plans;
}

std::vector<ArrayPlan> StageSearch::best(const MappingOptions& options, size_t wanted) {
  try {
    return rank(options, wanted);
  } catch (Error& error) {
    if (!has_array()) throw;
    for (const MappingOptions& other : relaxations(options)) {
      std::vector<ArrayPlan> legal;
      try {
        legal = rank(other, 1);
      } catch (const Error&) {
        continue;
      }
      throw std::move(error).help(fmt::format(
          "a legal choice is {}",
          fmt::join(words_of(options_selecting(legal[0], other), candidates_.program().option_names), " ")));
    }
    throw;
  }
}

bool is_empty_at(const PreparedSystem& program, const Stage& stage, const Sizes& sizes) {
  return std::ranges::all_of(stage.variables, [&](VariableId variable) {
    return program.placed[variable].intersect_params(fixed_sizes(program.system, sizes)).is_empty();
  });
}

MappingOptions options_selecting(const ArrayPlan& plan, const MappingOptions& given) {
  const Mapping mapping = describe_mapping(plan);
  Vector schedule = plan.candidate.schedule;
  schedule.resize(mapping.indices.size());
  return {.topology = plan.candidate.allocation->topology,
          .schedule = schedule,
          .projection = mapping.projection[0],
          .space = given.space,
          .outer = mapping.outer,
          .array = given.array,
          .stage = given.stage,
          .broadcast = !plan.candidate.instant_dependences().empty(),
          .memory = given.memory,
          .pipeline = given.pipeline};
}

}  // namespace systole::mapping
