#include "backend/native/wavefront/transfers.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/lanes/transposition.h"
#include "backend/native/scan.h"
#include "ir/analysis/sets.h"

namespace systole::native::wavefront {
namespace {

/// Some of a table's cells, picked by values that are known only at run time.
class Selection {
 public:
  Selection(const Strip& strip, const isl::set& cells) : strip_(strip), cells_(cells) {
    for (const auto& [at, value] : llvm::enumerate(strip.batch)) {
      keep(coordinate(first_batch + at).eq_set(known(fmt::format("#batch{}", at), value)));
    }
  }

  Selection& in_strip() {
    const isl::pw_aff r = coordinate(row).sub(known("#row", strip_.first_row));
    keep(r.ge_set(constant(0)).intersect(r.lt_set(constant(strip_.array.rows()))));
    return *this;
  }

  Selection& in_steps(Steps steps) {
    const isl::pw_aff r = coordinate(row).sub(known("#row", strip_.first_row));
    const isl::pw_aff step = coordinate(column).add(r.scale(strip_.array.table.skew));
    keep(step.ge_set(known("#begin", steps.begin)).intersect(step.lt_set(known("#end", steps.end))));
    return in_strip();
  }

  /// Makes that coordinate 0 in every cell.
  Selection& without(IndexId id) {
    cells_ = isl::manage(isl_set_fix_si(isl_set_eliminate(cells_.release(), isl_dim_set, id, 1), isl_dim_set, id, 0));
    return *this;
  }

  /// Row by row.
  void for_each(const std::function<void(Point& cell)>& body) const {
    const isl::set named = isl::manage(isl_set_set_tuple_name(cells_.coalesce().release(), "cell"));
    const auto visit = [&](const isl::id&, const Values& coordinates) {
      Point cell = strip_.point(coordinates[row], coordinates[column]);
      body(cell);
    };
    scan(strip_.emitter, named, visit, known_);
  }

 private:
  isl::set everywhere() const { return cells_.space().universe_set(); }
  isl::pw_aff coordinate(IndexId id) const { return cells_.space().identity_multi_aff_on_domain().at(id); }
  isl::pw_aff constant(int64_t value) const { return everywhere().pw_aff_on_domain(value); }
  void keep(const isl::set& cells) { cells_ = cells_.intersect(cells); }

  isl::pw_aff known(const std::string& name, Value* value) {
    known_[name] = value;
    return isl::pw_aff::param_on_domain(everywhere(), id_named(name));
  }

  const Strip& strip_;
  isl::set cells_;
  std::map<std::string, Value*> known_;
};

Value* row_in_strip(const Strip& strip, Point& cell) {
  return strip.emitter.builder().CreateSub(cell.index(row), strip.first_row);
}

Value* step_at(const Strip& strip, Point& cell) {
  lowering::Builder& builder = strip.emitter.builder();
  return builder.CreateAdd(cell.index(column),
                           builder.CreateMul(row_in_strip(strip, cell), strip.emitter.number(strip.array.table.skew)));
}

/// A chunk's stretch of a row is too short for the processor to notice, so the next one is asked for.
void prefetch_next_chunk(const Strip& strip, Point& cell, VariableId variable, const std::vector<Affine>& subscripts) {
  const auto uses = [&](IndexId id) {
    return std::ranges::any_of(subscripts, [&](const Affine& it) { return it.uses(id); });
  };
  if (!uses(row) || !uses(column)) return;
  Emitter& out = strip.emitter;
  Point ahead =
      strip.point(cell.index(row), out.builder().CreateAdd(cell.index(column), out.number(strip.array.chunk)));
  out.prefetch(out.address(variable, ahead.lower(subscripts)));
}

void fill_feeds(const Strip& strip, Feed::Kind kind, const std::function<void(Selection&)>& select) {
  for (const auto& [at, feed] : llvm::enumerate(strip.array.program.feeds)) {
    if (feed.kind != kind) continue;
    Selection cells(strip, feed.cells);
    select(cells);
    cells.for_each([&](Point& cell) {
      any_node(*feed.value, [&](const Expr& node) {
        if (node.kind == Expr::Kind::Read) prefetch_next_chunk(strip, cell, node.variable, node.affine);
        return false;
      });
      Value* value = cell.lower(*feed.value);
      Value* address = kind == Feed::Kind::Column
                           ? strip.column_feed_address(at, strip.column_place(cell.index(column)))
                           : strip.feed_address(at, row_in_strip(strip, cell), step_at(strip, cell));
      lowering::store(strip.emitter.builder(), feed.value->type, value, address);
    });
  }
}

void deliver(const Strip& strip, const Signal& signal, Point& cell, Value* value) {
  lowering::Builder& builder = strip.emitter.builder();
  Value* home = strip.emitter.address(signal.variable, cell.lower(signal.element));
  if (signal.reduction) {
    value = lowering::operate(strip.emitter.arithmetic(), *signal.reduction,
                              {lowering::load(builder, signal.type, home), value}, cell);
  }
  lowering::store(builder, signal.type, value, home);
}

/// Moves the steady steps of a full strip in squares, if the array can, and the other steps cell by cell.
void transfer(const Strip& strip, Steps chunk, Steps steady, const std::function<void(Steps)>& by_cells,
              const std::function<void(Steps)>& by_squares) {
  if (strip.array.square == 0) return by_cells(chunk);
  Emitter& out = strip.emitter;
  lowering::Builder& builder = out.builder();
  Value* has_squares = builder.CreateAnd(
      builder.CreateICmpEQ(strip.live_rows, out.number(strip.array.rows())),
      builder.CreateICmpSGE(builder.CreateSub(steady.end, steady.begin), out.number(strip.array.square)));
  out.when(has_squares, [&] { out.outline("squares", [&] { by_squares(steady); }); });
  Value* resume = builder.CreateSelect(has_squares, steady.end, steady.begin);
  out.loop(out.number(0), out.number(2), [&](Value* turn) {
    Value* is_first = builder.CreateIsNull(turn);
    const Steps steps{builder.CreateSelect(is_first, chunk.begin, resume),
                      builder.CreateSelect(is_first, steady.begin, chunk.end)};
    out.when(builder.CreateICmpSLT(steps.begin, steps.end), [&] { by_cells(steps); });
  });
}

/// Some lanes of one register, for as many steps.
struct Square {
  SquareBlock block;               ///< Its index `row` is the lane, and `column` the step.
  std::map<IndexId, Affine> cell;  ///< A cell's coordinates in those terms.
  Value* first_row;                ///< In the strip, of the first lane.

  Value* step(int number) const { return block.box[column].first.plus(number); }
};

/// The last square overlaps the one before it. The same rows of the next chunk are fetched meanwhile.
void for_each_square(const Strip& strip, Steps steps, VariableId variable, const std::vector<Affine>& subscripts,
                     const std::function<void(const Square&)>& body) {
  const LinearArray& array = strip.array;
  Emitter& out = strip.emitter;
  const auto context = Context::at_homes(out, array.homes);
  const IndexId top = array.table.rank;
  const IndexId in_register = top + 1;
  const Affine r = -array.registers * Affine::index(row) + Affine::index(in_register) + array.row_at(0, 0);
  const std::map<IndexId, Affine> cell{{row, Affine::index(top) + r},
                                       {column, Affine::index(column) - array.table.skew * r}};
  const auto number = [&](Value* value) { return Number(out, value); };
  Box box = Box(out).with(top, number(strip.first_row));
  for (const auto& [at, value] : llvm::enumerate(strip.batch)) box = box.with(first_batch + at, number(value));

  out.loop(out.number(0), out.number(array.rows() / array.square), [&](Value* group) {
    const Number lane = number(group).over(array.registers).times(array.square);
    const Box lanes =
        box.with(in_register, number(group).modulo(array.registers)).with(row, {lane, lane.plus(array.square - 1)});
    out.loop(steps.begin, steps.end, out.number(array.square), [&](Value* step) {
      const Box square = lanes.with(column, number(step).at_most(number(steps.end).minus(array.square)));
      for (int at = 0; at < array.square; ++at) {
        Point ahead(out, square.with(row, lane.plus(at)).with(column, number(step).plus(array.chunk)).corner());
        Values element;
        for (const Affine& subscript : subscripts) element.push_back(ahead.lower(subscript.substitute(cell)));
        out.prefetch(out.address(variable, element));
      }
      body({{context, square, row, column, array.square}, cell, Point(out, square.corner()).lower(r)});
    });
  });
}

/// Which cells of the interior are among these.
Guard in_interior(const Strip& strip, const isl::set& cells) {
  Guard interior;
  for (const Affine& bound : strip.array.program.interior) interior = interior && Guard::at_most({}, bound);
  return guard_of(cells, set_of(strip.emitter.system(), strip.array.table.rank, interior));
}

void drain_cells(const Strip& strip, Steps steps) {
  for (const auto& [at, _] : strip.array.drain_buffers) {
    const Signal& signal = strip.array.table.signals[at];
    Selection(strip, signal.kept).in_steps(steps).for_each([&](Point& cell) {
      prefetch_next_chunk(strip, cell, signal.variable, signal.element);
      Value* address = strip.drain_address(at, row_in_strip(strip, cell), step_at(strip, cell));
      deliver(strip, signal, cell, lowering::load(strip.emitter.builder(), signal.type, address));
    });
  }
}

void drain_squares(const Strip& strip, Steps steps) {
  const LinearArray& array = strip.array;
  for (const auto& [at, _] : array.drain_buffers) {
    if (!array.program.steady.signals[at].is_drained) continue;
    const Signal& signal = array.table.signals[at];
    for_each_square(strip, steps, signal.variable, signal.element, [&](const Square& square) {
      Values vectors;
      for (int step = 0; step < array.square; ++step)
        vectors.push_back(lowering::load(strip.emitter.builder(), signal.type,
                                         strip.drain_address(at, square.first_row, square.step(step)), array.square));
      std::vector<Affine> element = signal.element;
      for (Affine& subscript : element) subscript = subscript.substitute(square.cell);
      square.block.store(signal.variable, signal.type, element, in_interior(strip, signal.kept).substitute(square.cell),
                         vectors);
    });
  }
}

void feed_squares(const Strip& strip, Steps steps) {
  for (const int at : strip.array.steady_feeds()) {
    const Feed& feed = strip.array.program.feeds[at];
    for_each_square(strip, steps, feed.value->variable, feed.value->affine, [&](const Square& square) {
      const Values vectors = square.block.evaluate(*substitute(feed.value, square.cell),
                                                   in_interior(strip, feed.cells).substitute(square.cell));
      for (int step = 0; step < strip.array.square; ++step)
        lowering::store(strip.emitter.builder(), feed.value->type, vectors[step],
                        strip.feed_address(at, square.first_row, square.step(step)));
    });
  }
}

}  // namespace

void start_reductions(const LinearArray& array, Emitter& emitter) {
  for (const Signal& signal : array.table.signals) {
    if (!signal.reduction) continue;
    Value* identity = lowering::constant(emitter.context(), identity_of(signal.reduction->op, signal.type));
    scan(emitter, defined_elements(emitter.system(), signal.variable), [&](const isl::id&, const Values& element) {
      lowering::store(emitter.builder(), signal.type, identity, emitter.address(signal.variable, element));
    });
  }
}

void fill_column_feeds(const Strip& strip) {
  fill_feeds(strip, Feed::Kind::Column, [](Selection& cells) { cells.without(row); });
}

void fill_row_feeds(const Strip& strip) {
  fill_feeds(strip, Feed::Kind::Row, [](Selection& cells) { cells.without(column).in_strip(); });
}

void fill_cell_feeds(const Strip& strip, Steps chunk, Steps steady) {
  const auto by_cells = [&](Steps steps) {
    fill_feeds(strip, Feed::Kind::Cell, [&](Selection& cells) { cells.in_steps(steps); });
  };
  transfer(strip, chunk, steady, by_cells, [&](Steps steps) { feed_squares(strip, steps); });
}

void drain(const Strip& strip, Steps chunk, Steps steady) {
  transfer(
      strip, chunk, steady, [&](Steps steps) { drain_cells(strip, steps); },
      [&](Steps steps) { drain_squares(strip, steps); });
}

void add_total(const Strip& strip, size_t signal, Value* total) {
  const Signal& it = strip.array.table.signals[signal];
  Selection(strip, it.cells).without(row).without(column).for_each([&](Point& cell) {
    deliver(strip, it, cell, total);
  });
}

}  // namespace systole::native::wavefront
