// The linear array in the processor's vector registers, and the buffers around it.
//
// A strip of the table is `lanes × registers` rows, one for each PE. Row r is in register r mod `registers`, so a link
// to the next row is free but for the one from the last register to the first, which is a shift by one lane. The
// lanes hold the rows from the bottom up: the last row, which the next strip reads, is in lane 0, where it is cheapest
// to store.
#pragma once

#include "backend/native/lanes/vector_point.h"
#include "backend/native/wavefront/cell.h"

namespace systole::native::wavefront {

/// A cache line, so that no two threads write to one.
constexpr int64_t counter_bytes = 64;

struct LinearArray {
  LinearArray(const Request& request, const Table& table);

  Table table;
  CellProgram program;
  std::vector<Axis> box;  ///< Around the cells, by coordinate.
  Type lane_type;         ///< The widest of the signals.
  int lanes;
  /// If not 0, the interior's operands and results all run along the rows, and move in transposed squares of this size.
  int square = 0;
  Layouts homes;
  int registers;
  int64_t chunk;  ///< The steps between two visits to memory.

  /// The buffers, and their numbers among the kernel's scratch.
  std::vector<Scratch> scratch;
  std::vector<size_t> feed_buffers;        ///< By feed.
  std::map<size_t, size_t> drain_buffers;  ///< By signal.
  /// By signal and rows up, from 1: that row of the strip above, by column. Each strip overwrites it for the next.
  std::map<std::pair<size_t, int>, size_t> boundary_buffers;
  size_t progress_buffer = 0;  ///< For each strip a counter: the first step that it hasn't done.

  int rows() const { return lanes * registers; }
  int row_at(int lane, int in_register) const { return (lanes - 1 - lane) * registers + in_register; }
  /// The columns between neighbouring lanes.
  int64_t period() const { return table.skew * registers; }
  bool is_batch() const { return table.rank > first_batch; }
  /// The cell feeds that the interior reads.
  std::set<int> steady_feeds() const;
  Execution execution(const Sizes& sizes) const;
  /// How many past steps are kept of a signal in a register; -1 is the row above register 0.
  int history(size_t signal, int in_register) const;
  /// The steps before a strip's first cell, in which the history fills.
  int warm_up() const;
  /// The columns beyond the box, on each side, that idle PEs touch.
  int64_t margin() const { return table.skew * (rows() + table.most_rows) + warm_up(); }
};

/// One strip of one table, as the code that runs it sees it.
class Strip {
 public:
  Strip(const LinearArray& array, Emitter& emitter, Values batch, Value* worker)
      : array(array), emitter(emitter), batch(std::move(batch)), worker(worker) {}

  const LinearArray& array;
  Emitter& emitter;
  Values batch;  ///< The coordinates of the table.
  Value* worker;
  Value* first_row = nullptr;
  Value* live_rows = nullptr;    ///< Fewer than LinearArray::rows in the last strip.
  Value* chunk_begin = nullptr;  ///< The first step of the chunk being run.

  Point point(Value* at_row, Value* at_column) const;

  // Addresses. The lanes of a register are consecutive from the place of the cell in lane 0.

  /// Of a row or cell feed's value in row r of the strip at a step.
  Value* feed_address(size_t feed, Value* r, Value* step) const;
  /// Where the column feeds hold a column. The column one period later has the next place.
  Value* column_place(Value* at_column) const;
  Value* column_feed_address(size_t feed, Value* place) const;
  Value* drain_address(size_t signal, Value* r, Value* step) const;
  Value* boundary_address(size_t signal, int rows_up, Value* at_column) const;

 private:
  Value* address(size_t buffer, Type type, Value* offset) const;
  Value* slot(Value* r) const;
  Value* chunk_slot(Value* r, Value* step) const;
  Value* padded(Value* at_column) const;
};

}  // namespace systole::native::wavefront
