#include "backend/native/wavefront/linear_array.h"

#include <algorithm>

#include "backend/native/lanes/transposition.h"
#include "backend/native/stationary/tiling.h"
#include "ir/traverse.h"

namespace systole::native::wavefront {
namespace {

/// More would hide no more latency, and only lengthen the ramps at a strip's ends.
constexpr int most_registers = 4;
/// For constants and the values within a step.
constexpr int spare_registers = 4;
constexpr double cycles_of_a_transfer = 2.5;
constexpr int most_transposed_rows = 16;
constexpr int64_t longest_chunk = 512;
constexpr int64_t shortest_chunk = 32;

Piecewise operator+(Piecewise value, int64_t more) {
  for (auto& piece : value.pieces) piece.second = piece.second + more;
  return value;
}

int lanes_for(const Target& target, const Signal& signal) { return target.lanes_of(signal.type); }

/// The values that are moved to or from memory for each cell of the interior.
int transfers_in(const LinearArray& array) {
  return static_cast<int>(std::ssize(array.steady_feeds()) +
                          std::ranges::count(array.program.steady.signals, true, &Phase::Work::is_drained));
}

int square_for(const LinearArray& array) {
  const int square = std::min(array.lanes, stationary::rows_in_step);
  const auto runs_along_rows = [&](VariableId variable, const std::vector<Affine>& subscripts, Type type) {
    return can_transpose(type, square) &&
           std::abs(stride_along(array.homes.at(variable), subscripts, column).value_or(0)) == 1;
  };
  for (const int feed : array.steady_feeds()) {
    const Expr& value = *array.program.feeds[feed].value;
    if (value.kind != Expr::Kind::Read || !runs_along_rows(value.variable, value.affine, value.type)) return 0;
  }
  for (const auto& [signal, work] : llvm::zip(array.table.signals, array.program.steady.signals))
    if (work.is_drained && (signal.reduction || !runs_along_rows(signal.variable, signal.element, signal.type)))
      return 0;
  return transfers_in(array) > 0 ? square : 0;
}

/// As many as keep the signals' past values and totals in the target's registers. Feeds can wait in memory, since no
/// step changes them.
int registers_for(const LinearArray& array, const Target& target) {
  int each = 0;
  for (size_t signal = 0; signal < array.table.signals.size(); ++signal) {
    int steps = array.table.signals[signal].is_total();
    for (const Link& link : array.program.links) {
      if (link.signal == signal) steps = std::max(steps, link.delay);
    }
    each += is_complex(array.table.signals[signal].type) ? 2 * steps : steps;
  }
  // Where every cell is transferred, that sets the pace, and it does best on few rows and long chunks.
  const int wanted = transfers_in(array) == 0 ? most_registers
                     : array.square == 0      ? 1
                                              : std::clamp(most_transposed_rows / array.lanes, 1, most_registers);
  const int fitting = std::clamp((target.vector_registers - spare_registers) / each, 1, wanted);
  return std::max(fitting, static_cast<int>(array.table.most_rows));
}

/// As long as the buffers that every step uses fit in the first cache.
int64_t chunk_for(const LinearArray& array, const Target& target) {
  int64_t bytes = 0;
  for (const Feed& feed : array.program.feeds) bytes += feed.kind == Feed::Kind::Cell ? bytes_of(feed.value->type) : 0;
  for (const auto& [signal, work] : llvm::zip(array.table.signals, array.program.steady.signals)) {
    bytes += work.is_drained ? bytes_of(signal.type) : 0;
  }
  if (bytes == 0) return longest_chunk;
  return std::clamp(target.level1_bytes / 2 / (bytes * array.rows()), shortest_chunk, longest_chunk);
}

void add_buffers(LinearArray& array) {
  const auto add = [&](Type type, std::vector<Piecewise> extents, bool per_thread) {
    array.scratch.push_back({bytes_of(type), std::move(extents), per_thread});
    return array.scratch.size() - 1;
  };
  const Piecewise columns = array.box[column].extent + (2 * array.margin() + array.period());
  for (const Feed& feed : array.program.feeds) {
    const Type type = feed.value->type;
    const int64_t steps = feed.kind == Feed::Kind::Cell ? array.chunk : 1;
    array.feed_buffers.push_back(feed.kind == Feed::Kind::Column ? add(type, {columns}, array.is_batch())
                                                                 : add(type, {steps, array.rows()}, true));
  }
  for (const auto& [at, signal] : llvm::enumerate(array.table.signals)) {
    if (array.program.edge.signals[at].is_drained) {
      array.drain_buffers[at] = add(signal.type, {array.chunk, array.rows()}, true);
    }
    for (int up = 1; array.history(at, -up) > 0; ++up) {
      array.boundary_buffers[{at, up}] = add(signal.type, {columns}, array.is_batch());
    }
  }
  Piecewise strips = array.box[row].extent + (array.rows() - 1);
  for (auto& piece : strips.pieces) piece.second = floor_div(piece.second, array.rows());
  array.progress_buffer = add(Type::U8, {strips, counter_bytes}, false);
}

}  // namespace

LinearArray::LinearArray(const Request& request, const Table& table) : table(table) {
  for (int coordinate = 0; coordinate < table.rank; ++coordinate)
    box.push_back(Axis::spanning(table.cells, coordinate));
  const auto fewest =
      std::ranges::min_element(table.signals, {}, [&](const Signal& it) { return lanes_for(request.target, it); });
  lane_type = fewest->type;
  lanes = lanes_for(request.target, *fewest);
  // Without mask registers, the result of a narrow comparison would have to be widened in every step.
  const int compared_bytes = request.target.has_lane_masks ? 1 : request.target.vector_bytes / lanes;
  program = make_cell_program(request.plan.system, table, compared_bytes);
  homes = home_layouts(request.plan, request.group);
  square = square_for(*this);
  registers = registers_for(*this, request.target);
  chunk = chunk_for(*this, request.target);
  add_buffers(*this);
}

std::set<int> LinearArray::steady_feeds() const {
  std::set<int> feeds;
  const auto note = [&](const Expr& node) {
    const bool is_feed = node.kind == Expr::Kind::Read && node.supplied.list == Feeds;
    if (is_feed && program.feeds[node.supplied.position].kind == Feed::Kind::Cell) feeds.insert(node.supplied.position);
    return false;
  };
  for (const Phase::Work& work : program.steady.signals) {
    for (const Choice& choice : work.choices) any_node(*choice.value, note);
  }
  return feeds;
}

Execution LinearArray::execution(const Sizes& sizes) const {
  const double height = extent_at(box[row].extent, sizes);
  const double width = extent_at(box[column].extent, sizes);
  const double busy = std::min<double>(height, rows());
  const double ramp = static_cast<double>(table.skew) * busy;
  return {.lanes = lanes * busy / rows() * width / (width + ramp),
          .chains = static_cast<double>(registers),
          .in_memory = tile_accesses,
          .scattered = cycles_of_a_transfer * transfers_in(*this) / std::max(square, 1)};
}

int LinearArray::history(size_t signal, int in_register) const {
  int steps = 0;
  for (const Link& link : program.links) {
    const int reader = in_register + link.rows;
    if (link.signal == signal && reader >= 0 && reader < registers) steps = std::max(steps, link.delay);
  }
  return steps;
}

int LinearArray::warm_up() const { return std::ranges::max(program.links, {}, &Link::delay).delay; }

Point Strip::point(Value* at_row, Value* at_column) const {
  Point point(emitter, {{row, at_row}, {column, at_column}});
  for (const auto& [at, coordinate] : llvm::enumerate(batch)) point.indices[first_batch + at] = coordinate;
  return point;
}

Value* Strip::feed_address(size_t feed, Value* r, Value* step) const {
  const Feed& it = array.program.feeds[feed];
  return address(array.feed_buffers[feed], it.value->type, it.kind == Feed::Kind::Row ? slot(r) : chunk_slot(r, step));
}

// Neighbouring lanes are `period` columns apart, so the buffer holds the columns sorted by their remainder.
Value* Strip::column_place(Value* at_column) const {
  lowering::Builder& builder = emitter.builder();
  Value* period = emitter.number(array.period());
  Value* run = emitter.ceil_div(emitter.size(array.box[column].extent + 2 * array.margin()), period);
  Value* position = padded(at_column);
  return builder.CreateAdd(builder.CreateMul(builder.CreateURem(position, period), run),
                           builder.CreateUDiv(position, period));
}

Value* Strip::column_feed_address(size_t feed, Value* place) const {
  return address(array.feed_buffers[feed], array.program.feeds[feed].value->type, place);
}

Value* Strip::drain_address(size_t signal, Value* r, Value* step) const {
  return address(array.drain_buffers.at(signal), array.table.signals[signal].type, chunk_slot(r, step));
}

Value* Strip::boundary_address(size_t signal, int rows_up, Value* at_column) const {
  return address(array.boundary_buffers.at({signal, rows_up}), array.table.signals[signal].type, padded(at_column));
}

Value* Strip::address(size_t buffer, Type type, Value* offset) const {
  Value* start = emitter.scratch(buffer, array.scratch[buffer].per_thread ? worker : nullptr);
  return lowering::element_address(emitter.builder(), type, start, offset);
}

Value* Strip::slot(Value* r) const {
  lowering::Builder& builder = emitter.builder();
  Value* registers = emitter.number(array.registers);
  Value* lane = builder.CreateSub(emitter.number(array.lanes - 1), builder.CreateUDiv(r, registers));
  return builder.CreateAdd(builder.CreateMul(builder.CreateURem(r, registers), emitter.number(array.lanes)), lane);
}

Value* Strip::chunk_slot(Value* r, Value* step) const {
  lowering::Builder& builder = emitter.builder();
  return builder.CreateAdd(builder.CreateMul(builder.CreateSub(step, chunk_begin), emitter.number(array.rows())),
                           slot(r));
}

Value* Strip::padded(Value* at_column) const {
  return emitter.builder().CreateSub(at_column, emitter.size(array.box[column].first + -array.margin()));
}

}  // namespace systole::native::wavefront
