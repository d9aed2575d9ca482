#include "backend/native/stationary/recurrence.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/analysis/index_space.h"
#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

std::vector<IndexId> new_indices(const System& system, int count) {
  std::vector<IndexId> indices(count);
  std::iota(indices.begin(), indices.end(), static_cast<IndexId>(system.indices.size()));
  return indices;
}

/// Each step of the recognition returns the reason for which it fails, or null.
class RecurrenceRecognizer {
 public:
  RecurrenceRecognizer(const Plan& plan, const Group& group)
      : plan_(plan),
        system_(plan.system),
        group_(group),
        rank_(system_.variables[group.variables.front()].rank),
        coordinates_(new_indices(system_, rank_)),
        space_(system_, coordinates_) {}

  std::variant<Nest, Refusal> nest() && {
    for (const auto step : {&RecurrenceRecognizer::find_direction, &RecurrenceRecognizer::find_definitions,
                            &RecurrenceRecognizer::find_first_step, &RecurrenceRecognizer::order_variables,
                            &RecurrenceRecognizer::add_stores}) {
      if (const char* reason = (this->*step)()) return Refusal{reason};
    }
    add_indices();
    add_accumulators();
    return std::move(nest_);
  }

 private:
  struct Member {
    int64_t history = 0;                 ///< How many steps back it is read.
    std::set<VariableId> reads_at_once;  ///< The variables whose value of the same step it reads.
    int first_accumulator = -1;
    std::vector<Equation> definitions;
  };

  Affine step_index() const { return Affine::index(coordinates_[along_]); }

  Guard at_step(const Guard& guard, const Affine& step) const {
    return guard.substitute({{coordinates_[along_], step}});
  }

  const char* find_direction() {
    for (const size_t at : group_.equations) {
      const Equation& equation = system_.equations[at];
      if (equation.value->kind == Expr::Kind::Reduce) return "a reduction is part of the recurrence";
      if (system_.variables[equation.variable].rank != rank_) return "values are passed between points";
      for (const ExprPtr& read : group_.reads_in(equation.value)) {
        if (const char* reason = note_read(equation, *read)) return reason;
      }
    }
    return along_ < 0 ? "no index carries the equations' dependences on each other" : nullptr;
  }

  const char* note_read(const Equation& equation, const Expr& read) {
    const std::optional<Vector> distance = uniform_distance(equation.subscripts, read.affine);
    if (!distance) return "values are passed between points";
    int64_t steps_back = 0;
    for (int subscript = 0; subscript < rank_; ++subscript) {
      const int64_t length = (*distance)[subscript];
      if (length == 0) continue;
      if (along_ < 0) std::tie(along_, direction_) = std::pair(subscript, length > 0 ? 1 : -1);
      steps_back = direction_ * length;
      if (subscript != along_ || steps_back < 0) return "dependences run in more than one direction";
    }
    if (steps_back > longest_history) return "the recurrence looks too far back for registers";
    if (steps_back == 0) members_[equation.variable].reads_at_once.insert(read.variable);
    members_[read.variable].history = std::max(members_[read.variable].history, steps_back);
    return nullptr;
  }

  /// Coordinate d is subscript d, except that the one that counts the steps always runs upward.
  std::vector<Affine> element() const {
    std::vector<Affine> subscripts = as_affines(coordinates_);
    subscripts[along_] = direction_ * subscripts[along_];
    return subscripts;
  }

  const char* find_definitions() {
    for (const size_t at : group_.equations) {
      const Equation& equation = system_.equations[at];
      std::vector<std::pair<IndexId, Affine>> values;
      for (int subscript = 0; subscript < rank_; ++subscript) {
        if (subscript != along_) values.emplace_back(coordinates_[subscript], equation.subscripts[subscript]);
      }
      values.emplace_back(coordinates_[along_], direction_ * equation.subscripts[along_]);
      std::optional<Equation> definition = in_coordinates(equation, values);
      if (!definition) return "an equation skips over elements";
      if (group_.is_read_by(*equation.value)) steps_ = steps_ || definition->domain;
      members_[equation.variable].definitions.push_back(std::move(*definition));
    }
    steps_ = space_.simplified(steps_);
    return nullptr;
  }

  /// Each point must take its steps without a gap, from one that a formula gives.
  const char* find_first_step() {
    const IndexId index = coordinates_[along_];
    for (const auto& [_, member] : members_) {
      for (const Equation& definition : member.definitions) {
        for (const Guard& bound : conjuncts_of(definition.domain)) {
          if (!is_bound_on(bound, index) || bound.value.coefficient(index) != 1) continue;
          first_ = step_index() - bound.value;
          const Guard follows_a_step = at_step(steps_, step_index() - 1);
          if (space_.implies(steps_, bound && (Guard::equal(step_index(), first_) || follows_a_step))) return nullptr;
        }
      }
    }
    return "the recurrence doesn't start once at each point";
  }

  /// Numbers the accumulators so that a variable comes after those whose value of the same step it reads.
  const char* order_variables() {
    for (const VariableId variable : group_.variables) {
      Member& member = members_[variable];
      if (!space_.is_empty(kept_elements(variable))) member.history = std::max<int64_t>(member.history, 1);
    }
    const auto is_placed = [&](VariableId variable) { return members_[variable].first_accumulator >= 0; };
    for (size_t placed = 0; placed < members_.size(); ++placed) {
      const auto ready = std::ranges::find_if(group_.variables, [&](VariableId variable) {
        return !is_placed(variable) && std::ranges::all_of(members_[variable].reads_at_once, is_placed);
      });
      if (ready == group_.variables.end()) return "the variables of one step have no fixed order";
      Member& member = members_[*ready];
      member.first_accumulator = static_cast<int>(nest_.accumulators.size());
      nest_.accumulators.resize(nest_.accumulators.size() + std::max<int64_t>(member.history, 1),
                                {system_.variables[*ready].type});
    }
    return nullptr;
  }

  Guard kept_elements(VariableId variable) {
    Guard defined = Guard::never();
    for (const Equation& definition : members_[variable].definitions) defined = defined || definition.domain;
    return defined && plan_.homes[variable].kept.substitute(by_position(element()));
  }

  const char* add_stores() {
    Guard used = steps_;
    for (const VariableId variable : group_.variables) used = used || kept_elements(variable);
    points_ = space_.projected(used, {coordinates_[along_]});
    for (const VariableId variable : group_.variables) {
      const Guard kept = kept_elements(variable);
      if (space_.is_empty(kept) || add_final_store(variable, kept)) continue;

      const Member& member = members_[variable];
      if (!space_.implies(kept, steps_ || Range{first_ - member.history, first_ - 1}.contains(step_index()))) {
        return "elements are needed that are no part of the recurrence";
      }
      for (int back = 1; back <= member.history; ++back) {
        std::vector<Affine> subscripts = element();
        subscripts[along_] = direction_ * (first_ - back);
        add_store({Store::When::BeforeSteps, member.first_accumulator + back - 1, variable, subscripts,
                   at_step(kept, first_ - back)},
                  points_);
      }
      add_store({Store::When::AfterEachStep, member.first_accumulator, variable, element(), kept}, steps_);
    }
    return nullptr;
  }

  /// If only the value that each point ends with is kept, stores just that.
  bool add_final_store(VariableId variable, const Guard& kept) {
    const Guard is_final = (steps_ || Guard::equal(step_index(), first_ - 1)) && !at_step(steps_, step_index() + 1);
    if (plan_.homes[variable].layout.has_axis(along_) || !space_.implies(kept, is_final)) return false;
    std::vector<Affine> subscripts = element();
    subscripts[along_] = {};
    add_store({Store::When::AfterSteps, members_[variable].first_accumulator, variable, subscripts,
               space_.projected(kept, {coordinates_[along_]})},
              points_);
    return true;
  }

  void add_store(Store store, const Guard& context) {
    if (space_.is_empty(store.guard && context)) return;
    store.guard = space_.simplified(store.guard, context);
    nest_.stores.push_back(std::move(store));
  }

  void add_indices() {
    for (int subscript = 0; subscript < rank_; ++subscript) {
      (subscript == along_ ? nest_.sequential : nest_.parallel).push_back(coordinates_[subscript]);
      nest_.names[coordinates_[subscript]] = name_of_subscript(system_, group_, subscript, rank_);
    }
    const Guard parallel_box = space_.bounding_box(points_, nest_.parallel);
    nest_.box = parallel_box && space_.bounding_box(steps_, nest_.sequential);
    nest_.points = space_.simplified(points_, parallel_box);
    nest_.steps = space_.simplified(steps_, nest_.box);
  }

  void add_accumulators() {
    for (const auto& [variable, member] : members_) {
      const Type type = system_.variables[variable].type;
      std::vector<Equation> steps = member.definitions;
      for (Equation& step : steps) step.value = with_placeholders(step);
      nest_.accumulators[member.first_accumulator].next = choice_among(steps, type, steps_);

      for (int back = 1; back <= member.history; ++back) {
        const int number = member.first_accumulator + back - 1;
        Accumulator& accumulator = nest_.accumulators[number];
        if (back > 1) accumulator.next = Placeholder{Placeholder::Kind::Before, number - 1}.as_expr(type);
        std::vector<Equation> seeds = member.definitions;
        for (Equation& seed : seeds) {
          seed.domain = at_step(seed.domain, first_ - back);
          seed.value = substitute(seed.value, {{coordinates_[along_], first_ - back}});
        }
        accumulator.initial = choice_among(seeds, type, points_);
      }
    }
  }

  ExprPtr with_placeholders(const Equation& definition) {
    return rewrite(definition.value, [&](const ExprPtr& node) {
      if (node->kind != Expr::Kind::Read || !group_.defines(node->variable)) return node;
      const auto back = static_cast<int>(direction_ * (definition.subscripts[along_] - node->affine[along_]).constant);
      const int first = members_[node->variable].first_accumulator;
      const Placeholder held = back == 0 ? Placeholder{Placeholder::Kind::After, first}
                                         : Placeholder{Placeholder::Kind::Before, first + back - 1};
      return held.as_expr(node->type);
    });
  }

  /// The value of whichever definition applies. Where none does, the value is never read.
  ExprPtr choice_among(std::span<const Equation> definitions, Type type, const Guard& context) const {
    if (definitions.empty()) return make_constant(Scalar::zero(type));
    const Equation& first = definitions.front();
    if (space_.is_empty(context && first.domain)) return choice_among(definitions.subspan(1), type, context);
    const Guard test = space_.simplified(first.domain, context);
    if (test.is_always()) return first.value;
    return make_apply(Op::Select, type,
                      {make_test(test), first.value, choice_among(definitions.subspan(1), type, context && !test)});
  }

  const Plan& plan_;
  const System& system_;
  const Group& group_;
  int rank_;
  std::vector<IndexId> coordinates_;
  IndexSpace space_;

  int along_ = -1;         ///< The subscript that counts the steps.
  int64_t direction_ = 1;  ///< -1 if it counts down.
  std::map<VariableId, Member> members_;
  Guard steps_ = Guard::never();
  Affine first_;  ///< The first step of a point.
  Guard points_;
  Nest nest_;
};

}  // namespace

std::variant<Nest, Refusal> nest_of_recurrence(const Plan& plan, const Group& group) {
  return RecurrenceRecognizer(plan, group).nest();
}

std::string name_of_subscript(const System& system, const Group& group, int subscript, int rank) {
  const Equation* best = nullptr;
  for (const size_t at : group.equations) {
    const Equation& equation = system.equations[at];
    if (static_cast<int>(equation.subscripts.size()) != rank || equation.subscripts[subscript].indices.empty())
      continue;
    if (!best || equation.indices.size() > best->indices.size()) best = &equation;
  }
  if (!best) return fmt::format("subscript {}", subscript + 1);
  return system.indices[best->subscripts[subscript].indices.begin()->first].name;
}

}  // namespace systole::native::stationary
