#include "backend/native/stationary/register_tile.h"

#include "backend/native/lanes/transposition.h"
#include "ir/traverse.h"
#include "runtime/native/cache.h"

namespace systole::native::stationary {
namespace {

/// Of columns that aren't packed.
constexpr int thin_steps_fetched_ahead = 48;

class RegisterTile {
 public:
  RegisterTile(const Block& block, const TileRun& run)
      : block_(block),
        run_(run),
        tiling_(block.tiling),
        nest_(tiling_.nest),
        emitter_(block.context.emitter),
        builder_(emitter_.builder()),
        is_edge_(run.kind == TileRun::Kind::Edge),
        vectors_(run.vectors),
        mask_(is_edge_ ? lanes_within(emitter_, block.box[tiling_.lane_index],
                                      run.column.plus((vectors_ - 1) * tiling_.lanes), tiling_.lanes)
                       : nullptr) {
    for (int row = 0; row < tiling_.rows; ++row) {
      rows_.push_back(row == 0 ? run.row : run.row.plus(row).at_most(block.box[tiling_.row_index].last));
      for (int vector = 0; vector < vectors_; ++vector) cells_.push_back(make_cell(row, vector));
    }
  }

  void emit() {
    branch(emitter_, run_.starts, [&] { start(); }, [&] { resume(); });
    if (!is_edge_ && tiling_.block_elements == 0) prefetch_next_tile();
    take_steps();
    if (tiling_.dot_product && tiling_.dot_product->flips_rows) take_off_excess();
    if (regrouping()) branch(emitter_, builder_.CreateNot(run_.starts), [&] { add_earlier_blocks(); });
    branch(emitter_, run_.ends, [&] { store(Store::When::AfterSteps); }, [&] { suspend(); });
  }

 private:
  /// One vector of points.
  struct Cell {
    int row;
    int vector;
    std::vector<llvm::AllocaInst*> accumulators;
    Values operands;
  };

  const Cell& cell_at(int row, int vector) const { return cells_[row * vectors_ + vector]; }

  Cell make_cell(int row, int vector) {
    Cell cell{row, vector, {}, Values(tiling_.operands.size())};
    for (const Accumulator& accumulator : nest_.accumulators) {
      llvm::Type* type = lowering::register_type(emitter_.context(), accumulator.type, tiling_.lanes);
      cell.accumulators.push_back(emitter_.local(type, llvm::Constant::getNullValue(type)));
    }
    return cell;
  }

  Value* get(const Cell& cell, size_t accumulator) {
    return builder_.CreateLoad(cell.accumulators[accumulator]->getAllocatedType(), cell.accumulators[accumulator]);
  }

  void set(const Cell& cell, size_t accumulator, Value* value) {
    builder_.CreateStore(value, cell.accumulators[accumulator]);
  }

  /// In an edge, only the lanes that pass the guard.
  VectorPoint point_of(const Cell& cell, const Box& box, const Guard& guard) {
    const Box corner = box.with(tiling_.row_index, rows_[cell.row])
                           .with(tiling_.lane_index, run_.column.plus(cell.vector * tiling_.lanes));
    const VectorPoint point(block_.context, corner, tiling_.lane_index, tiling_.lanes,
                            cell.vector == vectors_ - 1 ? mask_ : nullptr);
    return is_edge_ ? point.where(guard) : point;
  }

  /// Calls the function for each accumulator that lives from one step to the next.
  void for_each_carried(const std::function<void(const Cell&, size_t accumulator)>& visit) {
    for (const Cell& cell : cells_) {
      for (size_t number = 0; number < nest_.accumulators.size(); ++number) {
        if (nest_.accumulators[number].initial) visit(cell, number);
      }
    }
  }

  void start() {
    for_each_carried([&](const Cell& cell, size_t number) {
      set(cell, number, point_of(cell, block_.box, nest_.points).evaluate(*nest_.accumulators[number].initial));
    });
    store(Store::When::BeforeSteps);
  }

  void store(Store::When when) {
    for (const Cell& cell : cells_) store(when, cell, point_of(cell, block_.box, nest_.points));
  }

  void store(Store::When when, const Cell& cell, const VectorPoint& point) {
    for (const auto& [number, store] : llvm::enumerate(nest_.stores)) {
      if (store.when != when || (is_in_block_ && tiling_.transposed_stores.contains(number))) continue;
      if (nest_.accumulators[store.accumulator].entering && cell.row + 1 < tiling_.rows) continue;
      const Type type = nest_.accumulators[store.accumulator].type;
      point.where(store.guard).store(store.variable, type, store.subscripts, get(cell, store.accumulator));
    }
  }

  /// The rows of one vector lie together, and so do the vectors of a tile.
  Value* waiting_address(const Cell& cell, size_t accumulator) {
    const Number row = run_.row.minus(block_.box[tiling_.row_index].first);
    const Number column = run_.column.minus(block_.box[tiling_.lane_index].first);
    const Number tile = row.times(tiling_.block_columns).plus(column.times(tiling_.rows));
    return block_.address(tiling_.waiting_offsets[accumulator], nest_.accumulators[accumulator].type,
                          tile.plus((cell.vector * tiling_.rows + cell.row) * tiling_.lanes));
  }

  std::optional<Op> regrouping() const {
    return emitter_.arithmetic().strict_fp ? std::nullopt : nest_.accumulators.front().regroups;
  }

  Value* waiting(const Cell& cell, size_t number) {
    return load_lanes(emitter_, nest_.accumulators[number].type, waiting_address(cell, number), tiling_.lanes);
  }

  void resume() {
    for_each_carried([&](const Cell& cell, size_t number) {
      const Type type = nest_.accumulators[number].type;
      set(cell, number,
          regrouping() ? lowering::constant(emitter_.context(), identity_of(*regrouping(), type), tiling_.lanes)
                       : waiting(cell, number));
    });
  }

  void add_earlier_blocks() {
    for_each_carried([&](const Cell& cell, size_t number) {
      const Type type = nest_.accumulators[number].type;
      set(cell, number,
          lowering::apply(emitter_.arithmetic(), *regrouping(), type, {waiting(cell, number), get(cell, number)}));
    });
  }

  void suspend() {
    for_each_carried([&](const Cell& cell, size_t number) {
      store_lanes(emitter_, nest_.accumulators[number].type, get(cell, number), waiting_address(cell, number));
    });
  }

  /// The next tile can't take a step until it has the elements that it starts from, so they are fetched meanwhile.
  void prefetch_next_tile() {
    for_each_carried([&](const Cell& cell, size_t number) {
      const Cell next{cell.row, cell.vector + vectors_, {}};
      point_of(next, block_.box, {}).prefetch(*nest_.accumulators[number].initial);
      const int64_t bytes = int64_t{tiling_.lanes} * bytes_of(nest_.accumulators[number].type);
      if (tiling_.packs(Operand::Side::Column) && cell.row * bytes % cache_line == 0)
        emitter_.prefetch(waiting_address(next, number));
    });
  }

  /// The first tile of the next rows would wait for their operands, so each tile along the block fetches one row's.
  void prefetch_next_rows(const Box& box) {
    const Number tile = run_.column.minus(box[tiling_.lane_index].first).over(tiling_.columns());
    const Box next = box.with(tiling_.row_index, run_.row.plus(tiling_.rows).plus(tile));
    const VectorPoint point(block_.context, next, tiling_.step_index(), 1);
    for (const Operand& operand : tiling_.operands) {
      if (operand.side != Operand::Side::Row || contains(*operand.value, Expr::Kind::Pick)) continue;
      any_node(*operand.value, [&](const Expr& node) {
        point.prefetch(node);
        return false;
      });
    }
  }

  void prefetch_later_columns(const Box& box) {
    const Box later = box.with(tiling_.step_index(), box[tiling_.step_index()].first.plus(thin_steps_fetched_ahead));
    for (const Operand& operand : tiling_.operands)
      if (operand.side == Operand::Side::Column) point_of(cells_.front(), later, {}).prefetch(*operand.value);
  }

  void take_steps() {
    if (tiling_.dot_product && tiling_.dot_product->window_stride != 0) {
      slide_windows();
      return;
    }
    const int stride = tiling_.steps_a_place();
    const Number origin = block_.box[tiling_.step_index()].first;
    RunTimeInterval places = RunTimeInterval::of(run_.steps.first.minus(origin));
    if (!run_.steps.is_one_value()) places.last = places.first.plus(run_.steps.size().ceil_over(stride)).minus(1);
    branch(emitter_, places.has_values(), [&] {
      for (Cell& cell : cells_) load_operands(cell, block_.box, places.first, true);
      if (tiling_.steps_in_blocks) {
        const Number rest = places.end().minus(places.size().modulo(tiling_.lanes));
        for_each(emitter_, {places.first, rest.minus(1)}, tiling_.lanes, [&](Number place) {
          for (Cell& cell : cells_) take_block_of_steps(cell, place);
        });
        places.first = rest;
      }
      const auto box_at = [&](Number place) {
        return block_.box.with(tiling_.step_index(), origin.plus(place.times(stride)));
      };
      const bool is_thin = tiling_.block_elements != 0 && tiling_.lanes > 1;
      if (!is_edge_ && (tiling_.steps_a_turn > 1 || is_thin)) {
        Number rest = places.end().minus(places.size().modulo(tiling_.steps_a_turn));
        // The processor fetches long lines of unpacked columns ahead by itself, and is only hindered by help.
        if (is_thin)
          rest = places.first.if_else(block_.box[tiling_.lane_index].size().is_above(tiling_.columns()), rest);
        for_each(emitter_, {places.first, rest.minus(1)}, tiling_.steps_a_turn, [&](Number first) {
          if (is_thin) prefetch_later_columns(box_at(first));
          if (tiling_.packs(Operand::Side::Column)) prefetch_next_rows(box_at(first));
          for (int step = 0; step < tiling_.steps_a_turn; ++step)
            take_inner_steps(box_at(first.plus(step)), first.plus(step), 1);
        });
        places.first = rest;
      }
      for_each(emitter_, places, 1, [&](Number place) { take_inner_steps(box_at(place), place, 1); });
    });
  }

  /// As many steps as there are lanes, in a tile of one row.
  void take_block_of_steps(Cell& cell, Number place) {
    const Number first = block_.box[tiling_.step_index()].first.plus(place);
    const Box row = block_.box.with(tiling_.row_index, run_.row);
    const Number column = run_.column.plus(cell.vector * tiling_.lanes);
    const RunTimeInterval lanes{column, is_edge_ ? row[tiling_.lane_index].last : column.plus(tiling_.lanes - 1)};
    const SquareBlock square{block_.context, row.with(tiling_.lane_index, lanes).with(tiling_.step_index(), first),
                             tiling_.lane_index, tiling_.step_index(), tiling_.lanes};
    const Guard taken = is_edge_ ? nest_.steps : Guard::always();
    std::map<size_t, Values> operands;
    for (const auto& [number, operand] : llvm::enumerate(tiling_.operands)) {
      if (!operand.is_transposed) continue;
      operands[number] = square.evaluate(*operand.value, taken);
      if (!is_edge_) square.prefetch_later_steps(*operand.value);
    }

    std::map<size_t, Values> results;
    is_in_block_ = true;
    for (int step = 0; step < tiling_.lanes; ++step) {
      const Box box = row.with(tiling_.step_index(), first.plus(step));
      for (const auto& [number, operand] : llvm::enumerate(tiling_.operands)) {
        if (operand.is_steady) continue;
        cell.operands[number] =
            operand.is_transposed ? operands[number][step] : row_operand(operand, cell, box, place.plus(step));
      }
      update(cell, point_of(cell, box, nest_.steps));
      for (const size_t number : tiling_.transposed_stores)
        results[number].push_back(get(cell, nest_.stores[number].accumulator));
    }
    is_in_block_ = false;
    for (const auto& [number, steps] : results) {
      const Store& store = nest_.stores[number];
      square.store(store.variable, nest_.accumulators[store.accumulator].type, store.subscripts, taken && store.guard,
                   steps);
    }
  }

  /// A dot product whose columns aren't packed. Where a word or a vector is incomplete, it is put together in parts.
  void slide_windows() {
    const int steps = tiling_.steps_a_place();
    const auto add = [&](Number place, bool is_complete) {
      const Number step = run_.steps.first.plus(place.times(steps));
      const Operand& factor = tiling_.operands[1];
      for (const Cell& cell : cells_) {
        const Block row{block_.context, tiling_, block_.box.with(tiling_.row_index, rows_[cell.row]), block_.scratch};
        const Number column = run_.column.plus(cell.vector * tiling_.lanes);
        Value* words =
            is_complete ? window_words(row, factor, column, step) : column_words(row, factor, column, step, mask_);
        set(cell, 0,
            tiling_.dot_product->add(emitter_, get(cell, 0), packed_row(row, tiling_.operands[0], cell.row, place),
                                     words));
      }
    };
    const Number complete = is_edge_ ? Number(emitter_, int64_t{0}) : run_.steps.size().over(steps);
    if (!is_edge_) emitter_.loop(emitter_.number(0), complete, [&](Value* place) { add({emitter_, place}, true); });
    emitter_.loop(complete, run_.steps.size().ceil_over(steps), [&](Value* place) { add({emitter_, place}, false); });
  }

  void take_inner_steps(const Box& box, Number place, size_t depth) {
    if (depth == nest_.sequential.size()) {
      branch(emitter_, is_step_needed(box, place), [&] { take_step(box, place); });
      return;
    }
    const IndexId index = nest_.sequential[depth];
    RunTimeInterval values = box[index];
    if (is_edge_) {
      const Box tile = box.with(tiling_.row_index, RunTimeInterval{rows_.front(), rows_.back()})
                           .with(tiling_.lane_index, box[tiling_.lane_index].part_from(run_.column, tiling_.lanes));
      values = tile.where(nest_.steps, index, Box::At::Some);
    }
    for_each(emitter_, values, 1, [&](Number value) { take_inner_steps(box.with(index, value), place, depth + 1); });
  }

  /// Gives the cell the steady operands, or the others. The first cell of a row or column evaluates what it shares.
  void load_operands(Cell& cell, const Box& box, Number place, bool steady) {
    for (const auto& [number, operand] : llvm::enumerate(tiling_.operands)) {
      if (operand.is_steady != steady) continue;
      Value*& value = cell.operands[number];
      if (operand.side == Operand::Side::Row) {
        value = cell.vector == 0 ? row_operand(operand, cell, box, place) : cell_at(cell.row, 0).operands[number];
      } else if (cell.row > 0) {
        value = cell_at(0, cell.vector).operands[number];
      } else {
        value = operand.is_packed ? packed_column(block_, operand, run_.column, cell.vector, place)
                                  : point_of(cell, box, operand.used).evaluate(*operand.value);
        // It must round as it does in a block of steps, where it can't be fused with what takes it.
        if (operand.is_transposed && value->getType()->isFPOrFPVectorTy())
          value = builder_.CreateArithmeticFence(value, value->getType());
      }
    }
  }

  Value* is_step_needed(const Box& box, Number place) {
    if (!tiling_.step_condition) return builder_.getTrue();
    const auto [operand, wanted] = *tiling_.step_condition;
    Value* value = row_operand(tiling_.operands[operand], cells_.front(), box, place);
    return wanted ? value : builder_.CreateNot(value);
  }

  void take_step(const Box& box, Number place) {
    const Box ahead = box.with(tiling_.step_index(), box[tiling_.step_index()].first.plus(steps_fetched_ahead));
    for (Cell& cell : cells_) {
      for (const Accumulator& accumulator : nest_.accumulators) {
        if (accumulator.entering && cell.row == 0) point_of(cell, ahead, {}).prefetch(*accumulator.entering);
      }
      load_operands(cell, box, place, false);
      if (tiling_.dot_product) {
        set(cell, 0, tiling_.dot_product->add(emitter_, get(cell, 0), cell.operands[0], cell.operands[1]));
      } else {
        update(cell, point_of(cell, box, nest_.steps));
      }
    }
  }

  Value* row_operand(const Operand& operand, const Cell& cell, const Box& box, Number place) {
    if (operand.is_packed) return packed_row(block_, operand, cell.row, place);
    const VectorPoint point(block_.context, box.with(tiling_.row_index, rows_[cell.row]), tiling_.lane_index, 1);
    return point.where(is_edge_ ? operand.used : Guard::always()).evaluate(*operand.value);
  }

  void update(const Cell& cell, VectorPoint point) {
    Values before;
    Values after;
    for (size_t number = 0; number < nest_.accumulators.size(); ++number) {
      const ExprPtr& entering = nest_.accumulators[number].entering;
      if (!entering) {
        before.push_back(get(cell, number));
      } else {
        before.push_back(cell.row == 0 ? point.evaluate(*entering) : get(cell_at(cell.row - 1, cell.vector), number));
      }
    }
    point.held = [&](const Expr& read) {
      const auto [kind, number] = *Placeholder::of(read);
      return (kind == Placeholder::Kind::Before  ? before
              : kind == Placeholder::Kind::After ? after
                                                 : cell.operands)[number];
    };
    for (const Accumulator& accumulator : nest_.accumulators) {
      after.push_back(point.evaluate(*accumulator.next, tiling_.adds_on_multipliers));
    }

    for (size_t number = 0; number < after.size(); ++number) {
      const bool may_rest =
          is_edge_ && !nest_.steps.is_always() && nest_.steps != nest_.points && nest_.accumulators[number].initial;
      set(cell, number,
          may_rest ? lowering::select(builder_, point.mask(), after[number], before[number]) : after[number]);
    }
    store(Store::When::AfterEachStep, cell, point);
  }

  void take_off_excess() {
    for (const Cell& cell : cells_) {
      set(cell, 0, builder_.CreateSub(get(cell, 0), excess_of_flipped_rows(block_, run_.column, cell.vector)));
    }
  }

  const Block& block_;
  const TileRun& run_;
  const Tiling& tiling_;
  const Nest& nest_;
  Emitter& emitter_;
  lowering::Builder& builder_;
  bool is_edge_;
  bool is_in_block_ = false;  ///< Whether the step at hand is one of a SquareBlock.
  int vectors_;
  Value* mask_;  ///< Of the last vector.
  std::vector<Number> rows_;
  std::vector<Cell> cells_;
};

}  // namespace

void emit_register_tile(const Block& block, const TileRun& run) { RegisterTile(block, run).emit(); }

}  // namespace systole::native::stationary
