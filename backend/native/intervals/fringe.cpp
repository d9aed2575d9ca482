#include "backend/native/intervals/fringe.h"

#include "backend/native/stationary/tiling.h"
#include "ir/analysis/index_space.h"
#include "ir/transform/reductions.h"

namespace systole::native::intervals {
namespace {

class FringeKernel final : public Kernel {
 public:
  FringeKernel(const Plan& plan, const Tile& tile, const Target& target) : tile_(tile) {
    for (size_t variable = 0; variable < plan.homes.size(); ++variable)
      layouts_[variable] = plan.homes[variable].layout;
    for (const Reduction& reduction : tile.chart.reductions) {
      const Expr& value = *reduction.equation.value;
      const int lanes = stationary::lanes_for(target, *lowering::narrow_comparisons(value.operands[0]), column);
      lanes_.push_back(std::max(std::min(lanes, target.lanes_of(value.type)), 1));
    }
  }

  std::vector<std::string> explain() const override { return {}; }

  void emit(Emitter& emitter) const override {
    const Context context = Context::at_homes(emitter, layouts_);
    const Number top(emitter, emitter.size(tile_.first_row));
    const Number left(emitter, emitter.size(tile_.first_column));
    const Box tile =
        Box(emitter).with(row, {top, top.plus(tile_.rows - 1)}).with(column, {left, left.plus(tile_.columns - 1)});
    for_each(emitter, tile.where(tile_.hull, row, Box::At::Some), 1, [&](Number at) {
      const Box line = tile.with(row, at);
      const RunTimeInterval cells = line.where(tile_.hull, column, Box::At::Some);
      for (size_t reduction = 0; reduction < lanes_.size(); ++reduction)
        start_row(context, reduction, line, cells.first);
      for_each(emitter, cells, 1, [&](Number cell) {
        finish_cell(emitter, line.with(column, cell));
        for (const auto& [number, reduction] : llvm::enumerate(tile_.chart.reductions))
          if (reduction.last_column)
            add_term(context, number, line.with(term, cell.minus(reduction.last_column->constant)));
      });
    });
  }

 private:
  /// The terms that read no cell of the row from `first` on, before and after the early ones.
  void start_row(const Context& context, size_t number, const Box& line, Number first) const {
    Emitter& emitter = context.emitter;
    const Reduction& reduction = tile_.chart.reductions[number];
    RunTimeInterval terms = line.bounds(term_domain(reduction.equation), term);
    if (reduction.last_column) terms.last = terms.last.at_most(first.minus(reduction.last_column->constant + 1));
    const RunTimeInterval early = line.with(term, terms).where(tile_.is_early(reduction), term, Box::At::Every);
    const RunTimeInterval before = terms.within({terms.first, early.first.minus(1)});
    const RunTimeInterval after = terms.within({early.end().at_least(early.first), terms.last});
    emitter.loop(emitter.number(0), before.size().plus(after.size()), [&](Value* turn) {
      const Number at(emitter, turn);
      const Number value = before.first.if_else(at.is_below(before.size()), after.first.minus(before.size())).plus(at);
      add_term(context, number, line.with(term, value));
    });
  }

  /// To each cell of the tile's row that has it.
  void add_term(const Context& context, size_t number, const Box& line) const {
    Emitter& emitter = context.emitter;
    lowering::Builder& builder = emitter.builder();
    const Expr& reduction = *tile_.chart.reductions[number].equation.value;
    const int lanes = lanes_[number];
    const RunTimeInterval cells =
        line.where(term_domain(tile_.chart.reductions[number].equation), column, Box::At::Some);
    const auto add = [&](Number first, Value* mask) {
      VectorPoint point(context, line.with(column, first), column, lanes, mask);
      Value* address = emitter.address(tile_.accumulators[number], {line[row].first, first});
      Value* before = lowering::load(builder, reduction.type, address, lanes);
      Value* after = lowering::operate(emitter.arithmetic(), reduction,
                                       {before, point.evaluate(*reduction.operands[0])}, point, mask);
      lowering::store(builder, reduction.type, mask ? lowering::select(builder, mask, after, before) : after, address);
    };
    if (lanes == 1) return for_each(emitter, cells, 1, [&](Number cell) { add(cell, nullptr); });

    // Whole aligned vectors are stored, so that the next term's loads find them still in the store buffer.
    const Number left = line[column].first;
    const auto in_lanes = [&](Number value) {
      return lowering::broadcast(builder, builder.CreateTrunc(value, builder.getInt32Ty()), lanes);
    };
    const auto masked = [&] {
      const Number start = left.plus(cells.first.minus(left).over(lanes).times(lanes));
      for_each(emitter, {start, cells.last}, lanes, [&](Number first) {
        Value* places =
            builder.CreateAdd(in_lanes(first.minus(cells.first)), lowering::lane_numbers(emitter.context(), lanes, 32));
        add(first, builder.CreateICmpULT(places, in_lanes(cells.size())));
      });
    };
    emitter.when(
        cells.size().equals(tile_.columns),
        [&] { for_each(emitter, cells, lanes, [&](Number first) { add(first, nullptr); }); },
        [&] { emitter.when(cells.has_values(), masked); });
  }

  void finish_cell(Emitter& emitter, const Box& cell) const {
    for (const Equation& assignment : tile_.assignments) {
      Point point(emitter, cell.corner());
      emitter.when(point.lower(assignment.domain), [&] {
        Value* value = point.lower(*assignment.value);
        lowering::store(emitter.builder(), assignment.value->type, value,
                        emitter.address(assignment.variable, point.lower(assignment.subscripts)));
      });
    }
  }

  const Tile& tile_;
  Layouts layouts_;
  std::vector<int> lanes_;  ///< By reduction.
};

}  // namespace

Guard Tile::is_early(const Reduction& reduction) const {
  Guard early = reduction.last_column ? Guard::at_most(*reduction.last_column + 1, first_column) : Guard::always();
  for (const Affine& above : reduction.rows) early = early && Guard::at_most(above + 1, first_row);
  for (const Guard& bound : conjuncts_of(term_domain(reduction.equation))) {
    const auto worst = [&](IndexId index, const Affine& first, int64_t extent) {
      return std::pair(index, bound.value.coefficient(index) > 0 ? first : first + (extent - 1));
    };
    if (bound.uses(term))
      early = early && bound.substitute({worst(row, first_row, rows), worst(column, first_column, columns)});
  }
  return early;
}

std::unique_ptr<Kernel> make_fringe_kernel(const Plan& plan, const Tile& tile, const Target& target) {
  return std::make_unique<FringeKernel>(plan, tile, target);
}

}  // namespace systole::native::intervals
