#include "backend/native/intervals/intervals.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/cells.h"
#include "backend/native/intervals/fringe.h"
#include "backend/native/lanes/boxes.h"
#include "backend/native/nested.h"
#include "backend/native/pipeline.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/sets.h"

namespace systole::native {
namespace intervals {
namespace {

/// A larger tile leaves more terms to its fringe, and a smaller one packs its operands more often.
constexpr int64_t tile_vectors = 4;
constexpr int64_t tile_rows_a_lane = 6;

class IntervalKernel final : public Kernel {
 public:
  IntervalKernel(const Request& request, Chart chart)
      : outer_(request.plan),
        plan_{outer_.system, {}, outer_.homes},
        system_(plan_.system),
        rows_(Axis::spanning(chart.cells, row)),
        columns_(Axis::spanning(chart.cells, column)),
        scratch_{TaskPipeline::counters()} {
    int64_t lanes = 4;
    for (const Reduction& reduction : chart.reductions)
      lanes = std::max<int64_t>(lanes, request.target.lanes_of(reduction.equation.value->type));
    tile_ = {std::move(chart), tile_rows_a_lane * std::min<int64_t>(lanes, 8), tile_vectors * lanes, add_param(system_),
             add_param(system_)};
    tile_.hull = guard_of(hull_of(tile_.chart.cells), set_of(outer_.system, 2, {}));
    for (const Reduction& reduction : tile_.chart.reductions) {
      tile_.accumulators.push_back(add_variable(plan_, reduction.equation.variable, {}));
      put_in_tile(tile_.accumulators.back());
    }
    for (const VariableId variable : request.group.variables) lay_out(variable);
    add_assignments(request.group);
    for (size_t at = 0; at < tile_.accumulators.size(); ++at) add_product(request, at);
    fringe_ = make_fringe_kernel(plan_, tile_, request.target);
  }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines{
        "each cell reduces over the earlier cells of its row and its column",
        fmt::format("tiles: {} rows by {} columns; the terms that need only other tiles run first, as a product",
                    tile_.rows, tile_.columns)};
    for (const Inner& product : products_) product.explain("in the product", lines);
    lines.emplace_back("the other terms run in vectors along a row, as soon as each cell is finished");
    lines.emplace_back("threads: follow each other over the rows of tiles");
    return lines;
  }

  Execution execution(const Sizes& sizes) const override { return products_.front().execution(sizes); }
  std::vector<Scratch> scratch() const override { return scratch_; }

  void emit(Emitter& emitter) const override {
    const RunTimeInterval rows = interval_of(emitter, rows_);
    const RunTimeInterval columns = interval_of(emitter, columns_);
    const TaskPipeline pipeline(emitter, 0, columns.size().plus(1));
    const Number most = columns.size().over(2 * tile_.columns).at_least(1);
    Value* threads = most.at_most(emitter.threads_for({rows.size(), columns.size()}));
    emitter.parallel_for(rows.size().ceil_over(tile_.rows), threads, [&](Value* task, Value* worker) {
      const RunTimeInterval strip =
          rows.part_from(rows.first.plus(Number(emitter, task).times(tile_.rows)), tile_.rows);
      RunTimeInterval cells =
          Box(emitter).with(row, strip).with(column, columns).where(tile_.hull, column, Box::At::Some);
      cells.first = cells.first.minus(cells.first.minus(columns.first).modulo(tile_.columns));
      InnerFrame frame{.worker = worker};
      for (const auto& [variable, at] : in_scratch_)
        frame.homes[variable] = emitter.scratch(at, scratch_[at].per_thread ? worker : nullptr);
      for (const auto& [copy, variable] : outer_homes_) frame.homes[copy] = emitter.base(variable);
      for_each(emitter, cells, tile_.columns, [&](Number left) {
        const Number progress = left.plus(tile_.columns).minus(columns.first);
        emitter.poll();
        pipeline.await_previous(task, progress);
        frame.params = {strip.first, left};
        for (const Inner& product : products_) product.call(emitter, frame);
        call_within(emitter, plan_, *fringe_, frame);
        pipeline.publish(task, progress);
      });
      pipeline.finish(task);
    });
  }

 private:
  void put_in_scratch(VariableId variable, Layout layout, bool per_thread) {
    in_scratch_[variable] = scratch_.size();
    scratch_.push_back({bytes_of(system_.variables[variable].type), layout.extents(), per_thread});
    plan_.homes[variable] = {Guard::always(), -1, std::move(layout)};
  }

  void put_in_tile(VariableId variable) {
    put_in_scratch(variable, {{{row, tile_.first_row, tile_.rows}, {column, tile_.first_column, tile_.columns}}}, true);
  }

  /// A variable that is only its reduction, and only read in its own cell, is its accumulator.
  void lay_out(VariableId variable) {
    const Chart& chart = tile_.chart;
    if (chart.read_elsewhere.contains(variable)) {
      Layout layout{{rows_, columns_}};
      layout.lean(chart.cells);
      layout.pad(system_.variables[variable].type);
      return put_in_scratch(variable, std::move(layout), false);
    }
    const auto reduction =
        std::ranges::find(chart.reductions, variable, [](const Reduction& it) { return it.equation.variable; });
    if (reduction == chart.reductions.end() || std::ranges::count(chart.equations, variable, &Equation::variable) > 1)
      return put_in_tile(variable);
    accumulator_of_[variable] = tile_.accumulators[reduction - chart.reductions.begin()];
  }

  void add_assignments(const Group& group) {
    const IndexSpace space(outer_.system, {row, column});
    const auto add = [&](Equation assignment) {
      assignment.domain = space.simplified(assignment.domain, tile_.hull);
      assignment.value = rewrite(assignment.value, [&](const ExprPtr& node) {
        return accumulator_of_.contains(node->variable)
                   ? make_read(accumulator_of_[node->variable], node->type, node->affine)
                   : node;
      });
      tile_.assignments.push_back(std::move(assignment));
    };
    for (Equation equation : tile_.chart.equations) {
      if (accumulator_of_.contains(equation.variable)) continue;
      for (const auto& [reduction, accumulator] : llvm::zip(tile_.chart.reductions, tile_.accumulators))
        if (equation.value == reduction.equation.value)
          equation.value = make_read(accumulator, equation.value->type, equation.subscripts);
      add(std::move(equation));
    }
    for (const VariableId variable : group.variables) {
      if (outer_.homes[variable].kept.is_never()) continue;
      const VariableId copy = add_variable(plan_, variable, {Guard::always(), -1, outer_.homes[variable].layout});
      outer_homes_[copy] = variable;
      add({copy,
           tile_.chart.element,
           {row, column},
           guard_of(kept_elements(outer_, variable)).substitute(by_position(tile_.chart.element)),
           make_read(variable, system_.variables[variable].type, identity_map(2))});
    }
  }

  /// It starts all the accumulators of the tile that lie in the box round the reduction's cells.
  void add_product(const Request& request, size_t at) {
    const Reduction& reduction = tile_.chart.reductions[at];
    const Range rows{tile_.first_row, tile_.first_row + (tile_.rows - 1)};
    const Range columns{tile_.first_column, tile_.first_column + (tile_.columns - 1)};
    const Guard box = IndexSpace(outer_.system, {row, column}).bounding_box(reduction.equation.domain, {row, column});
    auto early = std::make_shared<Expr>(*reduction.equation.value);
    early->guard = early->guard && reduction.equation.domain && tile_.is_early(reduction);

    std::vector<IndexId> indices;
    for (const char* name : {"a column", "a row", "a reduction"}) {
      indices.push_back(system_.indices.size());
      system_.indices.push_back({name, {{}, tile_.first_row}});
    }
    early->indices = {indices[term]};
    const Guard in_tile = rows.contains(Affine::index(row)) && columns.contains(Affine::index(column));
    system_.equations = {
        with_indices({tile_.accumulators[at], identity_map(2), {indices[row], indices[column]}, box && in_tile, early},
                     as_affines(indices))};
    products_.emplace_back(plan_).choose_kernel(request);
    products_.back().add_scratch(outer_.system, scratch_, true);
  }

  const Plan& outer_;
  Plan plan_;
  System& system_;
  Axis rows_;
  Axis columns_;
  Tile tile_;
  std::vector<Scratch> scratch_;
  std::map<VariableId, size_t> in_scratch_;
  std::map<VariableId, VariableId> accumulator_of_;
  std::map<VariableId, VariableId> outer_homes_;  ///< Variables that stand for the outer home of another.
  std::vector<Inner> products_;                   ///< By reduction.
  std::unique_ptr<Kernel> fringe_;
};

}  // namespace
}  // namespace intervals

Offer offer_intervals(const Request& request) {
  auto chart = intervals::chart_of(request);
  if (const auto* refusal = std::get_if<Refusal>(&chart)) return *refusal;
  return std::make_unique<intervals::IntervalKernel>(request, std::get<intervals::Chart>(std::move(chart)));
}

}  // namespace systole::native
