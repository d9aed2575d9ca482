#include "backend/native/stationary/blocks.h"

#include "backend/jit/jit.h"
#include "backend/native/stationary/register_tile.h"

namespace systole::native::stationary {
namespace {

/// Tasks for each thread, so that one that is held up delays the others little.
constexpr int tasks_per_thread = 4;
/// A block with fewer tiles' rows than this spends too much of its time packing.
constexpr int fewest_row_tiles = 16;

/// An interval cut into pieces of whole units, as evenly as can be.
struct EvenPieces {
  RunTimeInterval interval;
  int64_t unit;
  Number units;
  Number pieces;

  EvenPieces(const RunTimeInterval& interval, int64_t unit, Number::Operand most_units)
      : interval(interval), unit(unit), units(interval.size().ceil_over(unit)), pieces(units.ceil_over(most_units)) {}

  RunTimeInterval piece(Number number) const {
    const auto start = [&](Number at) { return interval.first.plus(units.times(at).over(pieces).times(unit)); };
    return {start(number), start(number.plus(1)).minus(1).at_most(interval.last)};
  }
};

/// The tiles of one block that start at one row.
class TileRow {
 public:
  TileRow(const Block& block, Number row, Value* starts, Value* ends)
      : block_(block),
        tiling_(block.tiling),
        emitter_(block.context.emitter),
        builder_(emitter_.builder()),
        row_(row),
        rows_(block.box.with(tiling_.row_index, block.box[tiling_.row_index].part_from(row, tiling_.rows))),
        steps_(block.box[tiling_.step_index()]),
        starts_(starts),
        ends_(ends) {}

  void emit() {
    pack_rows(block_, row_);
    const RunTimeInterval& columns = block_.box[tiling_.lane_index];
    if (tiling_.nest.steps.is_always() && tiling_.nest.points.is_always()) {
      Number rest = columns.first.plus(columns.size().over(tiling_.columns()).times(tiling_.columns()));
      for_each(emitter_, {columns.first, rest.minus(1)}, tiling_.columns(), [&](Number column) {
        emit_register_tile(block_, {TileRun::Kind::Full, tiling_.vectors, row_, column, steps_, starts_, ends_});
      });
      // One vector a row is too few to hide the latency of a step.
      if (tiling_.vectors > 1 && tiling_.lanes > 1 && tiling_.packs(Operand::Side::Column)) {
        const Number pairs = RunTimeInterval{rest, columns.last}.size().ceil_over(tiling_.lanes).over(2);
        const Number end = rest.plus(pairs.times(2 * tiling_.lanes));
        for_each(emitter_, {rest, end.minus(1)}, int64_t{2} * tiling_.lanes, [&](Number column) {
          emit_register_tile(block_, {TileRun::Kind::Edge, 2, row_, column, steps_, starts_, ends_});
        });
        rest = end;
      }
      if (tiling_.columns() > 1) emit_edges({rest, columns.last}, steps_, starts_, ends_);
      return;
    }
    RunTimeInterval present = rows_.where(tiling_.nest.points, tiling_.lane_index, Box::At::Some);
    present.first = present.first.minus(present.first.minus(columns.first).modulo(tiling_.columns()));
    if (tiling_.waiting_offsets.empty() || tiling_.vectors == 1) {
      emit_edges(present, steps_, starts_, ends_);
      return;
    }
    for_each(emitter_, present, tiling_.columns(),
             [&](Number column) { emit_slanted(columns.part_from(column, tiling_.columns())); });
  }

 private:
  void emit_edges(const RunTimeInterval& columns, const RunTimeInterval& steps, Value* starts, Value* ends) {
    for_each(emitter_, columns, tiling_.lanes, [&](Number column) {
      const Box edge = rows_.with(tiling_.lane_index, columns.part_from(column, tiling_.lanes));
      const RunTimeInterval taken =
          steps.is_one_value()
              ? steps
              : edge.with(tiling_.step_index(), steps).where(tiling_.nest.steps, tiling_.step_index(), Box::At::Some);
      // Inner steps are seldom common to a wide tile near the border of a window, but they are to most of its vectors.
      Value* is_full = builder_.getFalse();
      if (tiling_.nest.sequential.size() > 1 && tiling_.vectors > 1 && !tiling_.nest.steps.is_always()) {
        is_full =
            builder_.CreateAnd({edge[tiling_.lane_index].size().equals(tiling_.lanes), taken.has_values(),
                                edge.with(tiling_.step_index(), taken).holds(tiling_.nest.steps, Box::At::Every)});
      }
      const auto emit_as = [&](TileRun::Kind kind) {
        emit_register_tile(block_, {kind, 1, row_, column, taken, starts, ends});
      };
      branch(emitter_, is_full, [&] { emit_as(TileRun::Kind::Full); }, [&] { emit_as(TileRun::Kind::Edge); });
    });
  }

  /// A tile whose points don't all take the same steps. Those that they do all take run unmasked, between two masked
  /// passes for the steps before and after.
  void emit_slanted(const RunTimeInterval& columns) {
    const Box tile = rows_.with(tiling_.lane_index, columns);
    const RunTimeInterval common = tile.where(tiling_.nest.steps, tiling_.step_index(), Box::At::Every);
    // Beside a band, whole tiles take no step at all, and are only started and ended.
    Value* is_idle = builder_.CreateAnd(
        builder_.CreateNot(tile.where(tiling_.nest.steps, tiling_.step_index(), Box::At::Some).has_values()),
        tile.holds(tiling_.nest.points, Box::At::Every));
    Value* has_common =
        builder_.CreateAnd(builder_.CreateOr(common.has_values(), is_idle), columns.size().equals(tiling_.columns()));
    Value* has_before = builder_.CreateOr(builder_.CreateNot(has_common),
                                          builder_.CreateAnd(common.has_values(), common.first.is_above(steps_.first)));
    Value* has_after = builder_.CreateAnd({has_common, common.has_values(), common.last.is_below(steps_.last)});
    const Number last_pass(emitter_, builder_.CreateZExt(has_after, builder_.getInt64Ty()));
    for_each(emitter_, {{emitter_, int64_t{0}}, last_pass}, 1, [&](Number pass) {
      Value* is_first = pass.equals(0);
      Value* is_last = builder_.CreateNot(builder_.CreateAnd(is_first, has_common));
      const RunTimeInterval masked{steps_.first.if_else(is_first, common.end()),
                                   steps_.last.if_else(is_last, common.first.minus(1))};
      emitter_.when(builder_.CreateOr(has_before, is_last), [&] {
        emit_edges(columns, masked, builder_.CreateAnd(is_first, starts_), builder_.CreateAnd(is_last, ends_));
      });
      emitter_.when(builder_.CreateNot(is_last), [&] {
        emit_register_tile(block_, {TileRun::Kind::Full, tiling_.vectors, row_, columns.first, common,
                                    builder_.CreateAnd(starts_, builder_.CreateNot(has_before)),
                                    builder_.CreateAnd(ends_, builder_.CreateNot(has_after))});
      });
    });
  }

  const Block& block_;
  const Tiling& tiling_;
  Emitter& emitter_;
  lowering::Builder& builder_;
  Number row_;
  Box rows_;  ///< The block, with only these rows.
  RunTimeInterval steps_;
  Value* starts_;
  Value* ends_;
};

void emit_block(const Block& block, Value* starts, Value* ends) {
  pack_columns(block);
  for_each(block.context.emitter, block.box[block.tiling.row_index], block.tiling.rows,
           [&](Number row) { TileRow(block, row, starts, ends).emit(); });
}

/// The most places of steps in a block, for all the tasks of a box alike.
Number block_places(Emitter& emitter, const Tiling& tiling, const Box& box) {
  const Number most(emitter, tiling.block_steps / tiling.steps_a_place());
  if (tiling.block_elements == 0) return most;
  const Number columns = box[tiling.lane_index].size().at_least(1);
  return Number(emitter, tiling.block_elements).over(columns).at_least(rows_in_step).at_most(most);
}

/// All the steps of a block of points. Points that take none are still started and ended.
void emit_task(const Context& context, const Tiling& tiling, const Box& box, Number places, Value* worker) {
  Emitter& emitter = context.emitter;
  Value* scratch = emitter.scratch(0, worker);
  // Scalar tiles of integers are better run with the steps in lanes, which LLVM's vectoriser can do exactly.
  if (tiling.lanes == 1 && is_exact(tiling.nest.accumulators.front().type) && tiling.block_steps != 0) {
    vectorize_loops_of(emitter.function());
  }
  if (tiling.block_steps == 0) {
    emit_block({context, tiling, box, scratch}, emitter.builder().getTrue(), emitter.builder().getTrue());
    return;
  }
  EvenPieces steps(box.where(tiling.nest.steps, tiling.step_index(), Box::At::Some), tiling.steps_a_place(), places);
  steps.pieces = steps.pieces.at_least(1);
  const Number last = steps.pieces.minus(1);
  for_each(emitter, {{emitter, int64_t{0}}, last}, 1, [&](Number piece) {
    emitter.when(piece.is_above(0), [&] { emitter.poll(); });
    emit_block({context, tiling, box.with(tiling.step_index(), steps.piece(piece)), scratch}, piece.equals(0),
               piece.equals(last));
  });
}

/// Each of the batch's points is one block.
void emit_batch(const Context& context, const Tiling& tiling, const Box& box, std::span<const IndexId> batch) {
  Emitter& emitter = context.emitter;
  if (batch.empty()) return emit_task(context, tiling, box, block_places(emitter, tiling, box), nullptr);
  for_each(emitter, box[batch.front()], 1,
           [&](Number value) { emit_batch(context, tiling, box.with(batch.front(), value), batch.subspan(1)); });
}

Box whole_box(Emitter& emitter, const Nest& nest) {
  Box box(emitter);
  for (const IndexId index : nest.indices()) box = box.with(index, box.bounds(nest.box, index));
  return box;
}

/// The blocks of points of a box, numbered.
class Tasks {
 public:
  Tasks(Emitter& emitter, const Tiling& tiling, const Box& box)
      : tiling_(tiling),
        box_(box),
        rows_(box[tiling.row_index], tiling.rows, tiling.block_rows / tiling.rows),
        columns_(box[tiling.lane_index], tiling.columns(), tiling.block_columns / tiling.columns()),
        batch_points_(emitter, 1) {
    for (const IndexId index : tiling.batch) batch_points_ = batch_points_.times(box[index].size());
  }

  Number count() const { return batch_points_.times(rows_.pieces).times(columns_.pieces); }

  /// Cuts the rows finer, and then the columns, until the threads can share the work evenly.
  void spread_over(Number threads) {
    const Number wanted = threads.times(tasks_per_thread).if_else(threads.is_above(1), 1);
    const Number enough = wanted.ceil_over(batch_points_.times(columns_.pieces).at_least(1));
    const Number even = enough.plus(enough.modulo(2)).if_else(enough.is_above(1), 1);
    const Number most = tiling_.packs(Operand::Side::Column) ? rows_.units.ceil_over(fewest_row_tiles) : rows_.units;
    rows_.pieces = rows_.pieces.at_least(even.at_most(most));
    const Number still_wanted = threads.ceil_over(batch_points_.times(rows_.pieces).at_least(1));
    columns_.pieces = columns_.pieces.at_least(still_wanted.at_most(columns_.units));
  }

  Box operator[](Number task) const {
    const auto next_digit = [&](Number base) { return std::exchange(task, task.over(base)).modulo(base); };
    Box box = box_.with(tiling_.lane_index, columns_.piece(next_digit(columns_.pieces)));
    box = box.with(tiling_.row_index, rows_.piece(next_digit(rows_.pieces)));
    for (const IndexId index : llvm::reverse(tiling_.batch)) {
      box = box.with(index, box_[index].first.plus(next_digit(box_[index].size())));
    }
    return box;
  }

 private:
  const Tiling& tiling_;
  const Box& box_;
  EvenPieces rows_;
  EvenPieces columns_;
  Number batch_points_;
};

}  // namespace

void emit_nest(const Context& context, const Tiling& tiling) {
  Emitter& emitter = context.emitter;
  const Box box = whole_box(emitter, tiling.nest);
  Values work = {emitter.number(tiling.step_cycles)};
  for (const IndexId index : tiling.nest.indices()) {
    const int at_once = index == tiling.lane_index     ? tiling.lanes
                        : index == tiling.step_index() ? tiling.steps_a_place()
                                                       : 1;
    work.push_back(box[index].size().ceil_over(at_once));
  }
  const Number threads(emitter, emitter.threads_for(work));
  Tasks tasks(emitter, tiling, box);
  tasks.spread_over(threads);
  const Number places = block_places(emitter, tiling, box);
  emitter.parallel_for(tasks.count(), threads, [&](Value* task, Value* worker) {
    emit_task(context, tiling, tasks[{emitter, task}], places, worker);
  });
}

void emit_small_nest(const Context& context, const Tiling& tiling) {
  emit_batch(context, tiling, whole_box(context.emitter, tiling.nest), tiling.batch);
}

void emit_nest_part(const Context& context, const Tiling& tiling, const Box& part, Value* worker) {
  Emitter& emitter = context.emitter;
  Box box = part;
  for (const IndexId index : tiling.nest.indices()) {
    if (!tiling.nest.names.contains(index)) box = box.with(index, box.bounds(tiling.nest.box, index));
  }
  const Tasks tasks(emitter, tiling, box);
  emitter.loop(emitter.number(0), tasks.count(), [&](Value* task) {
    emitter.poll();
    emit_task(context, tiling, tasks[{emitter, task}], block_places(emitter, tiling, box), worker);
  });
}

}  // namespace systole::native::stationary
