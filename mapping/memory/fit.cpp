#include "mapping/memory/fit.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "mapping/array/memory_figures.h"
#include "mapping/fold/assemble.h"
#include "mapping/memory/tile_order.h"

namespace systole::mapping {
namespace {

Design assembled(const PreparedSystem& program, const Sizes& sizes, const std::vector<ArrayPlan>& plans,
                 Assembly assembly = Assembly::Whole) {
  MemoryBuilder memory(program, sizes);
  std::vector<Array> arrays;
  arrays.reserve(plans.size());
  for (const ArrayPlan& plan : plans) arrays.push_back(assemble(program, plan, memory, assembly));
  Design design = memory.design();
  design.arrays = std::move(arrays);
  return design;
}

Error error_of(const Shortage& shortage, const OptionNames& names) {
  const bool is_named = !shortage.limit.empty();
  return Error(fmt::format("the buffers{} need at least {} bytes, but {} gives them {}",
                           is_named ? fmt::format(" of '{}'", shortage.limit) : "", shortage.needed, names.sram,
                           shortage.given))
      .note("each has two banks or more, so that one is filled or emptied while the PEs use another")
      .help(fmt::format("give {} {}{}, or fewer PEs with {}", names.sram, is_named ? shortage.limit + "=" : "",
                        shortage.needed, names.array));
}

ArrayPlan in_order(const ArrayPlan& plan, const TileOrder& order) {
  FixedArray fixed = plan.space_time->fixed();
  fixed.order = order;
  return ArrayPlanner(plan.space_time->sizes(), fixed).plan(plan.candidate);
}

/// Builds a stage's array in some orders of its tiles, and keeps the best.
class OrderTrials {
 public:
  OrderTrials(const PreparedSystem& program, const ArrayPlan& plan, const MemoryOptions& options)
      : program_(program), plan_(plan), options_(options) {}

  ArrayPlan run() && {
    DesignMemory plain(program_, {plan_}, assembled(program_, plan_.space_time->sizes(), {plan_}), options_);
    const TileOrder usual = plan_.space_time->order();
    const std::vector<AxisFolding>& foldings = plan_.space_time->foldings();
    const bool has_choice = foldings.size() == 2 && foldings[0].tiles > 1 && foldings[1].tiles > 1;
    const TileOrder best = has_choice ? best_tile_order(plan_, plain, options_) : usual;
    if (best != usual) attempt(best);
    if (!best_ || !is_roomy_) note(plan_, plain);
    attempt_with_time(best);
    if (!best_ && has_choice) {
      TileOrder swapped = usual;
      swapped.outer_axis = 1;
      attempt(swapped);
      for (const TileOrder& order : {usual, swapped}) attempt_with_time(order);
    }
    if (!best_) return *std::move(nearest_);
    design_.bandwidth = options_.bandwidth;
    if (design_.bandwidth > 0) count_memory(design_);
    best_->figures = design_.arrays[0].figures;
    best_->alone = std::make_shared<const Design>(std::move(design_));
    return *std::move(best_);
  }

 private:
  void attempt(const TileOrder& order) {
    if (!tried_.insert(order).second) return;
    const ArrayPlan plan = in_order(plan_, order);
    DesignMemory memory(program_, {plan}, assembled(program_, plan.space_time->sizes(), {plan}), options_);
    note(plan, memory);
  }

  /// Tiles that skip steps may be too short for their values to pass through external memory.
  void attempt_with_time(TileOrder order) {
    if (is_roomy_ || plan_.timing.pass_gap == plan_.timing.pass_steps() || plan_.router->crossings().empty()) return;
    order.spare_steps = steps_to_spill(plan_);
    attempt(order);
  }

  void note(const ArrayPlan& plan, DesignMemory& memory) {
    if (const std::optional<Shortage> shortage = memory.shortage()) {
      // Blocks are tried only where they are thought to fit, so their need is none to name.
      const bool is_plain = plan.space_time->order().block == 1;
      if (!is_plain || (nearest_ && nearest_->sram_lacking <= shortage->needed - shortage->given)) return;
      nearest_ = plan;
      nearest_->sram_lacking = shortage->needed - shortage->given;
      return;
    }
    // Stalls take far longer to count than traffic, so only the winner's are.
    Design design = memory.planned();
    design.bandwidth = 0;
    count_memory(design);
    const auto key = [](const Design& one) {
      const Figures& figures = one.arrays[0].figures;
      return std::pair(figures.dram_read_bytes + figures.dram_write_bytes, figures.cycles());
    };
    if (best_ && key(design_) < key(design)) return;
    is_roomy_ = memory.has_room();
    best_ = plan;
    design_ = std::move(design);
  }

  const PreparedSystem& program_;
  const ArrayPlan& plan_;
  const MemoryOptions& options_;
  std::set<TileOrder> tried_;
  std::optional<ArrayPlan> best_;
  Design design_;  ///< Of the best.
  bool is_roomy_ = false;
  std::optional<ArrayPlan> nearest_;  ///< To fitting.
};

}  // namespace

SramShortage::SramShortage(const Shortage& shortage, const OptionNames& names)
    : Error(error_of(shortage, names)), shortage(shortage) {}

ArrayPlan with_memory(const PreparedSystem& program, ArrayPlan plan, const MemoryOptions& options) {
  if (options.is_bounded()) return OrderTrials(program, plan, options).run();
  Design outline = assembled(program, plan.space_time->sizes(), {plan}, Assembly::Outline);
  count_memory(outline);
  plan.figures = outline.arrays[0].figures;
  return plan;
}

Design design_of(const PreparedSystem& program, const Sizes& sizes, const std::vector<ArrayPlan>& plans,
                 const MemoryOptions& options) {
  if (plans.size() == 1 && plans[0].alone) return *plans[0].alone;
  Design design = assembled(program, sizes, plans);
  if (!options.is_bounded()) {
    count_memory(design);
    return design;
  }
  DesignMemory memory(program, plans, std::move(design), options);
  if (const std::optional<Shortage> shortage = memory.shortage()) throw SramShortage(*shortage, program.option_names);
  design = memory.planned();
  count_memory(design);
  return design;
}

void require_variables(const System& system, const MemoryOptions& options, const OptionNames& names) {
  for (const auto& [name, bytes] : options.sram_of) {
    if (system.find(name)) continue;
    std::set<std::string> known;
    for (const Variable& variable : system.variables) known.insert(variable.name);
    throw Error(fmt::format("{} names '{}', but the variables are {}", names.sram, name, fmt::join(known, ", ")));
  }
}

}  // namespace systole::mapping
