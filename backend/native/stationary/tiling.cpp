#include "backend/native/stationary/tiling.h"

#include <algorithm>

#include "backend/lowering/elementary.h"
#include "backend/native/lanes/transposition.h"
#include "backend/native/stationary/idle_steps.h"
#include "ir/analysis/index_space.h"
#include "ir/traverse.h"
#include "runtime/native/cache.h"

namespace systole::native::stationary {
namespace {

/// What it costs to load or store lanes one by one, where consecutive ones cost 1.
constexpr int scattered_cost = 16;
/// The most operations in the unrolled step of a tile. Past that, a larger tile only takes longer to compile.
constexpr int64_t most_tile_operations = 256;
/// The same for a turn of its loop that takes several steps.
constexpr int64_t most_turn_operations = 96;
/// Each row keeps a pointer in a general register.
constexpr int most_rows = 8;
/// How much of each step a block of columns packs: enough of a source row for the prefetcher to get going.
constexpr int64_t packed_step_bytes = 1024;
/// A small cache gets a narrower block rather than a shallower one, after each of which the accumulators go to memory.
constexpr int64_t fewest_packed_steps = 512;
/// Enough rows that packing takes a thousandth of their time. It bounds the accumulators that wait between blocks.
constexpr int64_t rows_over_a_packed_block = 1536;

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

int registers_of(Type type) { return is_complex(type) ? 2 : 1; }

bool holds_placeholder(const Expr& expr) {
  return any_node(expr, [](const Expr& node) { return Placeholder::of(node).has_value(); });
}

/// The registers that evaluating the expression takes, beside those of its placeholders.
int temporaries_in(const Expr& expr, bool fuses) {
  if (Placeholder::of(expr)) return 0;
  int most = 0;
  int held = 0;
  for (const ExprPtr& operand : expr.operands) {
    const bool is_fused = fuses && is_float(expr.type) && (expr.op == Op::Add || expr.op == Op::Sub) &&
                          operand->kind == Expr::Kind::Apply && operand->op == Op::Mul;
    const int inner = temporaries_in(*operand, fuses);
    const int result = is_fused || Placeholder::of(*operand) ? 0 : registers_of(operand->type);
    most = std::max(most, held + std::max(inner, result));
    held += result;
  }
  return most;
}

class TilingChoice {
 public:
  TilingChoice(const System& system, const Target& target, const Layouts& layouts, Nest nest)
      : system_(system), target_(target), layouts_(layouts), tiling_{.nest = std::move(nest)}, nest_(tiling_.nest) {}

  Tiling choose(Scale scale) && {
    if (scale != Scale::Small && nest_.sequential.empty()) step_along_crossed_read();
    has_steps_ = !nest_.sequential.empty();
    if (!has_steps_) nest_.add_unit_index(system_, nest_.sequential);
    while (nest_.parallel.size() < 2) units_.insert(nest_.add_unit_index(system_, nest_.parallel));
    for (Accumulator& accumulator : nest_.accumulators) {
      accumulator.next = lowering::narrow_comparisons(accumulator.next);
      collect_reads(accumulator.next);
      if (accumulator.entering) collect_reads(accumulator.entering);
    }
    choose_indices();
    if (scale == Scale::Small) rows_share_ = may_pack_ = false;
    is_thin_ = scale == Scale::FewRows || scale == Scale::FewColumns || scale == Scale::FewLanes;
    may_transpose_ = scale != Scale::Small && may_transpose();
    if (scale == Scale::Small || !take_dot_product()) take_operands();
    choose_lanes();
    if (scale == Scale::Small) return std::move(tiling_);
    if (scale == Scale::FewLanes) tiling_.lanes = 1;
    choose_transpositions();
    balance_pipelines();
    if (scale != Scale::FewLanes) choose_register_tile(scale);
    skip_idle_steps(tiling_);
    choose_turn();
    choose_blocks();
    place_scratch();
    return std::move(tiling_);
  }

 private:
  /// Equations with no steps that read an array across the one that they write, as a transpose does, take the index
  /// along which it runs for their steps.
  void step_along_crossed_read() {
    Store& store = nest_.stores.front();
    const Expr& value = *nest_.accumulators.front().next;
    const auto lane = std::ranges::find_if(nest_.parallel, [&](IndexId index) {
      return stride_along(layouts_.at(store.variable), store.subscripts, index) == 1;
    });
    if (lane == nest_.parallel.end() || !can_transpose(value.type, rows_in_step)) return;
    const auto step = std::ranges::find_if(nest_.parallel, [&](IndexId index) {
      return any_node(value, [&](const Expr& node) {
        return node.kind == Expr::Kind::Read && stride_of(node, index) == 1 && !is_short(stride_of(node, *lane)) &&
               std::ranges::all_of(nest_.parallel, [&](IndexId other) { return uses(node, other); });
      });
    });
    if (step == nest_.parallel.end() || constant_extent(*step).value_or(rows_in_step) < rows_in_step) return;
    const IndexSpace space(system_, nest_.parallel);
    nest_.steps = nest_.points;
    nest_.points = space.simplified(space.projected(nest_.points && nest_.box, {*step}), nest_.box);
    nest_.sequential = {*step};
    nest_.parallel.erase(step);
    store.when = Store::When::AfterEachStep;
  }

  void collect_reads(const ExprPtr& expr) {
    if (expr->kind == Expr::Kind::Read && !Placeholder::of(*expr)) reads_.push_back(expr);
    for (const ExprPtr& operand : expr->operands) collect_reads(operand);
  }

  std::optional<int64_t> stride_of(const Expr& read, IndexId index) const {
    return stride_along(layouts_.at(read.variable), read.affine, index);
  }

  bool changes_with_steps(const Expr& expr) const {
    return !has_steps_ || std::ranges::any_of(nest_.sequential, [&](IndexId index) { return uses(expr, index); });
  }

  bool is_shared_by_rows(const Expr& read, IndexId lane_index, IndexId row_index) const {
    return has_steps_ && !units_.contains(row_index) && changes_with_steps(read) && uses(read, lane_index) &&
           !uses(read, row_index);
  }

  /// The number of values that the index takes, if the sizes don't change it.
  std::optional<int64_t> constant_extent(IndexId index) const {
    std::optional<int64_t> first;
    std::optional<int64_t> last;
    for (const Guard& bound : conjuncts_of(nest_.box)) {
      if (!bound.value.params.empty() || bound.value.indices.size() != 1) continue;
      if (bound.value.coefficient(index) == 1) first = -bound.value.constant;
      if (bound.value.coefficient(index) == -1) last = bound.value.constant;
    }
    return first && last ? std::optional(*last - *first + 1) : std::nullopt;
  }

  /// What a vector's step costs in memory accesses. Those made once a tile, or shared by rows, count for less.
  double cost_of(IndexId lane_index, IndexId row_index) const {
    const auto access = [](std::optional<int64_t> stride) {
      return is_short(stride) ? static_cast<double>(std::abs(*stride)) : scattered_cost;
    };
    double cost = 1;
    for (const ExprPtr& read : reads_) {
      double share = changes_with_steps(*read) ? 1 : 1.0 / 64;
      if (is_shared_by_rows(*read, lane_index, row_index)) share = nest_.sequential.size() == 1 ? 1.0 / 128 : 1.0 / 4;
      cost += share * access(stride_of(*read, lane_index));
    }
    for (const Store& store : nest_.stores) {
      const std::optional<int64_t> stride = stride_along(layouts_.at(store.variable), store.subscripts, lane_index);
      const double share = !has_steps_ ? 2 : store.when == Store::When::AfterEachStep ? 1 : 1.0 / 32;
      cost += share * (stride == 1 || stride == -1 ? 1 : scattered_cost);
    }
    const int64_t lanes = target_.lanes_of(nest_.accumulators.front().type);
    const int64_t filled = std::clamp<int64_t>(constant_extent(lane_index).value_or(lanes), 1, lanes);
    return cost * static_cast<double>(lanes) / static_cast<double>(filled);
  }

  /// Among equals, the last indices win: they are the nearest in memory.
  void choose_indices() {
    double least = std::numeric_limits<double>::infinity();
    for (const IndexId lane_index : nest_.parallel) {
      for (const IndexId row_index : nest_.parallel) {
        if (row_index == lane_index || (units_.contains(lane_index) && units_.size() == 1)) continue;
        if (row_index != nest_.flow.value_or(row_index)) continue;
        const double cost = cost_of(lane_index, row_index);
        if (cost > least) continue;
        least = cost;
        tiling_.lane_index = lane_index;
        tiling_.row_index = row_index;
      }
    }
    tiling_.batch = nest_.parallel;
    std::erase(tiling_.batch, tiling_.lane_index);
    std::erase(tiling_.batch, tiling_.row_index);
    rows_share_ = std::ranges::any_of(
        reads_, [&](const ExprPtr& read) { return is_shared_by_rows(*read, tiling_.lane_index, tiling_.row_index); });
    may_pack_ = rows_share_ && nest_.sequential.size() == 1 && !nest_.flow;
    rows_share_ = rows_share_ || nest_.flow.has_value();
  }

  /// A plain read is left in the loop, where it costs a load and no register.
  bool is_steady(const Expr& expr) const {
    return nest_.sequential.size() == 1 && nest_.steps.is_always() && expr.kind != Expr::Kind::Read &&
           !changes_with_steps(expr);
  }

  int64_t step_operations() const {
    int64_t operations = 0;
    for (const Accumulator& accumulator : nest_.accumulators) operations += operations_in(*accumulator.next);
    return operations;
  }

  bool may_transpose() const {
    if (!has_steps_ || nest_.sequential.size() > 1 || rows_share_ || units_.size() == 2) return false;
    int lanes = target_.vector_bytes;
    for (const Accumulator& accumulator : nest_.accumulators) {
      lanes = std::min(
          {lanes, target_.lanes_of(accumulator.type), lanes_for(target_, *accumulator.next, tiling_.lane_index)});
    }
    lanes = std::min(lanes, rows_in_step);
    return can_transpose(nest_.accumulators.front().type, lanes) &&
           step_operations() * lanes <= 2 * most_tile_operations && !is_exact_fold();
  }

  /// Whether all that the steps do is fold integer terms into one result, in which case their order is free.
  bool is_exact_fold() const {
    const Expr& next = *nest_.accumulators.front().next;
    return nest_.accumulators.size() == 1 && is_exact(next.type) && next.kind == Expr::Kind::Apply &&
           next.overflow == Overflow::Wraps && !operation(next.op).reduction.empty() &&
           std::ranges::count_if(next.operands, [](const ExprPtr& it) { return holds_placeholder(*it); }) == 1 &&
           std::ranges::any_of(next.operands, [](const ExprPtr& it) { return Placeholder::of(*it).has_value(); }) &&
           !nest_.stores_each_step();
  }

  bool is_transposed(const Expr& expr) const {
    return may_transpose_ && can_transpose(expr.type, 2) && changes_with_steps(expr) &&
           runs_along_steps(layouts_, expr, tiling_.lane_index, tiling_.step_index());
  }

  void choose_transpositions() {
    if (tiling_.lanes == 1 || tiling_.dot_product) may_transpose_ = false;
    for (const auto& [number, store] : llvm::enumerate(nest_.stores)) {
      const auto runs_along = [&, &store = store](IndexId index) {
        return std::abs(stride_along(layouts_.at(store.variable), store.subscripts, index).value_or(0)) == 1;
      };
      if (may_transpose_ && store.when == Store::When::AfterEachStep && runs_along(tiling_.step_index()) &&
          !runs_along(tiling_.lane_index) && can_transpose(nest_.accumulators[store.accumulator].type, rows_in_step))
        tiling_.transposed_stores.insert(number);
    }
    for (Operand& operand : tiling_.operands) operand.is_transposed = operand.is_transposed && may_transpose_;
    tiling_.steps_in_blocks =
        !tiling_.transposed_stores.empty() || std::ranges::any_of(tiling_.operands, &Operand::is_transposed);
    if (tiling_.steps_in_blocks) tiling_.lanes = std::min(tiling_.lanes, rows_in_step);
  }

  std::optional<Operand::Side> side_of(const Expr& expr) const {
    if (holds_placeholder(expr)) return std::nullopt;
    if (!uses(expr, tiling_.lane_index)) return Operand::Side::Row;
    if (is_transposed(expr)) return Operand::Side::Column;  // The tile has one row.
    const bool is_shared = rows_share_ || is_steady(expr);
    return is_shared && !uses(expr, tiling_.row_index) ? std::optional(Operand::Side::Column) : std::nullopt;
  }

  /// How far apart the lanes' windows are, if a word of two steps can be loaded for each with no gaps between; else 0.
  int window_stride(const Expr& factor) const {
    const bool slides = factor.kind == Expr::Kind::Read && !Placeholder::of(factor) && !rows_share_ && has_steps_ &&
                        nest_.sequential.size() == 1 && stride_of(factor, tiling_.step_index()) == 1;
    const int64_t stride = slides ? stride_of(factor, tiling_.lane_index).value_or(0) : 0;
    return stride == 1 || stride == 2 ? static_cast<int>(stride) : 0;
  }

  bool take_dot_product() {
    auto factors = factors_of_sum(nest_);
    if (!factors) return false;
    auto& [row, column] = *factors;
    if (side_of(*row) != Operand::Side::Row) std::swap(row, column);
    const bool packs = may_pack_ && side_of(*column) == Operand::Side::Column;
    if (side_of(*row) != Operand::Side::Row || (!packs && window_stride(*column) == 0)) return false;
    std::optional<DotProduct>& dot = tiling_.dot_product = DotProduct::choose(target_, row->type, column->type, packs);
    if (!dot) return false;
    dot->window_stride = window_stride(*column);
    tiling_.operands = {{.side = Operand::Side::Row, .value = dot->row_factor(row), .is_packed = true},
                        {.side = Operand::Side::Column, .value = dot->column_factor(column), .is_packed = packs}};
    return true;
  }

  void take_operands() {
    for (Accumulator& accumulator : nest_.accumulators) accumulator.next = with_operands(accumulator.next, false);
  }

  /// A part that is evaluated only in some branch is taken out of it only if it can't fail or read outside an array.
  ExprPtr with_operands(const ExprPtr& expr, bool in_branch) {
    if (expr->kind == Expr::Kind::Constant) return expr;
    const std::optional<Operand::Side> side = side_of(*expr);
    if (side && !(in_branch && can_fail(*expr))) return as_operand(expr, *side);

    const bool chooses = is_lazy(*expr);
    if (chooses && contains(*expr->operands[0], Expr::Kind::Test)) return expr;
    auto node = std::make_shared<Expr>(*expr);
    // What a Pick reads depends on the indices that it chooses.
    for (size_t at = expr->kind == Expr::Kind::Pick ? 1 : 0; at < node->operands.size(); ++at) {
      node->operands[at] = with_operands(node->operands[at], in_branch || (chooses && at > 0));
    }
    return node;
  }

  ExprPtr as_operand(const ExprPtr& value, Operand::Side side) {
    std::vector<Operand>& operands = tiling_.operands;
    const auto known = std::ranges::find_if(operands, [&](const Operand& other) { return same(*other.value, *value); });
    const auto number = static_cast<int>(known - operands.begin());
    if (known == operands.end()) {
      const bool transposes = is_transposed(*value);
      operands.push_back({side, value, transposes ? nest_.steps : where_used(side), pays_to_pack(*value, side), 0,
                          is_steady(*value), transposes});
    }
    return Placeholder{Placeholder::Kind::Operand, number}.as_expr(value->type);
  }

  Guard where_used(Operand::Side side) const {
    if (nest_.steps.is_always()) return {};
    const IndexSpace space(system_, nest_.indices());
    const IndexId across = side == Operand::Side::Row ? tiling_.lane_index : tiling_.row_index;
    return space.simplified(space.projected(nest_.steps && nest_.box, {across}), nest_.box);
  }

  /// An element is read where it lies if the next step's lies beside it, or if a row needs only the one.
  bool pays_to_pack(const Expr& value, Operand::Side side) const {
    if (!may_pack_ || !changes_with_steps(value)) return false;
    if (value.kind != Expr::Kind::Read) return true;
    if (is_thin_) return false;
    if (side == Operand::Side::Row) return false;
    return stride_of(value, tiling_.lane_index) != 1 || !is_short(stride_of(value, tiling_.step_index()));
  }

  /// What is evaluated in each step: the accumulators' expressions, and the operands that aren't packed.
  std::vector<ExprPtr> evaluated_in_steps() const {
    std::vector<ExprPtr> evaluated;
    if (tiling_.dot_product) return evaluated;
    for (const Accumulator& accumulator : nest_.accumulators) evaluated.push_back(accumulator.next);
    for (const Operand& operand : tiling_.operands) {
      if (!operand.is_packed && !operand.is_steady && operand.side == Operand::Side::Column)
        evaluated.push_back(operand.value);
    }
    return evaluated;
  }

  bool steps_have_read(const std::function<bool(const Expr&)>& test) const {
    return std::ranges::any_of(evaluated_in_steps(), [&](const ExprPtr& expr) {
      const auto transposes_it = [&](const Operand& operand) { return operand.is_transposed && operand.value == expr; };
      return std::ranges::none_of(tiling_.operands, transposes_it) && any_node(*expr, [&](const Expr& node) {
               return node.kind == Expr::Kind::Read && !Placeholder::of(node) && changes_with_steps(node) && test(node);
             });
    });
  }

  /// Whether each step reads its vectors from another row of an array.
  bool steps_jump() const {
    return nest_.sequential.size() == 1 && steps_have_read([&](const Expr& read) {
             return stride_of(read, tiling_.lane_index) == 1 && !stride_of(read, tiling_.step_index());
           });
  }

  void choose_lanes() {
    tiling_.lanes = target_.lanes_of(nest_.accumulators.front().type);
    int64_t operations = 0;
    for (const ExprPtr& expr : evaluated_in_steps()) {
      tiling_.lanes = std::min(tiling_.lanes, lanes_for(target_, *expr, tiling_.lane_index));
      operations += operations_in(*expr);
    }
    tiling_.step_cycles = std::max<int64_t>(operations / 2, 1);
    // Gathering lanes takes longer than a little scalar arithmetic, and the maths library takes them one by one.
    const bool gathers =
        steps_have_read([&](const Expr& read) { return !is_short(stride_of(read, tiling_.lane_index)); });
    const bool calls = std::ranges::any_of(evaluated_in_steps(), [](const ExprPtr& expr) {
      return any_node(*expr, [](const Expr& node) {
        return operation(node.op).cost == Operation::LibraryCall && !lowering::is_elementary(node.op, node.type);
      });
    });
    if ((gathers && operations <= 4) || calls || units_.size() == 2) tiling_.lanes = 1;
  }

  /// A step of sums and comparisons alone, as over the (min, +) semiring, would leave the multipliers idle.
  void balance_pipelines() {
    const auto has = [&](std::initializer_list<Op> ops) {
      return std::ranges::any_of(nest_.accumulators, [&](const Accumulator& accumulator) {
        return any_node(*accumulator.next, [&](const Expr& node) {
          return node.kind == Expr::Kind::Apply && is_float(node.type) && std::ranges::count(ops, node.op) > 0;
        });
      });
    };
    tiling_.adds_on_multipliers = target_.has_separate_adders && rows_share_ && has({Op::Add, Op::Sub}) &&
                                  has({Op::Min, Op::Max}) && !has({Op::Mul});
  }

  int operand_registers(Operand::Side side) const {
    int registers = 0;
    for (const Operand& operand : tiling_.operands) {
      if (operand.side == side) registers += registers_of(operand.value->type);
    }
    return registers;
  }

  /// The tile with the most arithmetic to each load, of those that fit the registers.
  void choose_register_tile(Scale scale) {
    if (!has_steps_) return;
    if (tiling_.steps_in_blocks) {
      const int64_t lanes = std::min<int64_t>(constant_extent(tiling_.lane_index).value_or(INT16_MAX), rows_in_step);
      tiling_.vectors = static_cast<int>(std::clamp<int64_t>(lanes / tiling_.lanes, 1, 4));
      return;
    }
    int held = 0;
    int temporaries = 0;
    for (const Accumulator& accumulator : nest_.accumulators) {
      if (accumulator.initial || accumulator.entering) held += registers_of(accumulator.type);
      const int own = tiling_.dot_product ? 1 : temporaries_in(*accumulator.next, target_.has_fused_multiply_add);
      temporaries = accumulator.initial ? std::max(temporaries, own) : temporaries + own + 1;
    }
    const int row_loads = operand_registers(Operand::Side::Row);
    int column_loads = operand_registers(Operand::Side::Column);
    for (const Accumulator& accumulator : nest_.accumulators) {
      if (accumulator.entering) column_loads += registers_of(accumulator.type);
    }
    const bool holds_masks = target_.has_lane_masks && nest_.accumulators.front().type == Type::Bool;
    const int64_t most_vectors =
        std::min<int64_t>(holds_masks ? 4 : INT16_MAX, most_tile_operations / (step_operations() + 1));
    const int64_t row_extent = constant_extent(tiling_.row_index).value_or(most_rows);
    const int64_t column_extent = constant_extent(tiling_.lane_index).value_or(INT16_MAX);
    // Steps that wait for memory gain nothing from more vectors, and a narrower tile leaves a narrower edge.
    const int widest = scale == Scale::FewColumns    ? 1
                       : scale == Scale::FewRows     ? 2
                       : rows_share_ || steps_jump() ? 4
                                                     : vectors_in_flight;

    double best = 0;
    for (int vectors = 1; vectors <= widest; vectors *= 2) {
      for (int rows = 1; rows <= (rows_share_ ? std::min<int64_t>(most_rows, row_extent) : 1); ++rows) {
        const int registers =
            rows * vectors * held + vectors * column_loads + row_loads + temporaries + tiling_.adds_on_multipliers;
        // With one vector a row, LLVM loads the operands of all rows before it uses any. A mask takes one more.
        if (scale == Scale::FewColumns && registers + rows * row_loads + 1 > target_.vector_registers) continue;
        if (registers > target_.vector_registers || int64_t{rows} * vectors > most_vectors) continue;
        if (int64_t{vectors} * tiling_.lanes > column_extent && vectors > 1) continue;
        if ((nest_.flow || scale == Scale::FewRows) && !llvm::isPowerOf2_32(rows)) continue;
        // Rows past the last are computed in vain.
        const int64_t extent = constant_extent(tiling_.row_index).value_or(rows);
        const double used =
            static_cast<double>(extent) / static_cast<double>(round_up(std::max<int64_t>(extent, 1), rows));
        const double reuse = used * rows * vectors / (1.0 + rows * row_loads + vectors * column_loads);
        if (reuse > best) std::tie(best, tiling_.rows, tiling_.vectors) = std::tuple(reuse, rows, vectors);
      }
    }
  }

  /// The loop's own instructions are worth saving where the arithmetic fills the processor's pipelines, or is next to
  /// none.
  void choose_turn() {
    const bool is_one_scalar =
        has_steps_ && nest_.sequential.size() == 1 && tiling_.rows * tiling_.columns() == 1 && nest_.stores_each_step();
    // LLVM would overlap the values within several steps, and so run out of registers.
    const bool is_one_instruction =
        tiling_.dot_product || std::ranges::all_of(nest_.accumulators, [&](const Accumulator& accumulator) {
          return temporaries_in(*accumulator.next, target_.has_fused_multiply_add) == 0;
        });
    if (!is_one_scalar && !(tiling_.packs(Operand::Side::Column) && is_one_instruction)) return;
    const int64_t operations = step_operations() + (tiling_.dot_product ? 1 : 0);
    const int64_t in_step =
        std::max<int64_t>(operations, 1) * (is_one_scalar ? vectors_in_flight : tiling_.rows * tiling_.vectors);
    tiling_.steps_a_turn = static_cast<int>(std::clamp<int64_t>(most_turn_operations / in_step, 1, 4));
  }

  void choose_blocks() {
    int64_t packed_bytes = 0;
    for (const Operand& operand : tiling_.operands) {
      if (operand.is_packed && operand.side == Operand::Side::Column)
        packed_bytes += bytes_of(tiling_.packed_type(operand));
    }
    if (packed_bytes > 0) {
      // The packed columns stay in half of the second-level cache while all the rows pass over them.
      const int64_t tile_bytes = packed_bytes * tiling_.columns();
      const int64_t room = target_.level2_bytes / 2;
      // Rows that are packed or strided cost more to take up again for each block of columns.
      const bool has_costly_rows = std::ranges::any_of(tiling_.operands, [&](const Operand& operand) {
        const Expr& value = *operand.value;
        return operand.side == Operand::Side::Row &&
               (operand.is_packed ||
                (value.kind == Expr::Kind::Read && !is_short(stride_of(value, tiling_.step_index()))));
      });
      const int64_t fewest_steps = fewest_packed_steps / (has_costly_rows ? 2 : 1);
      const int64_t tiles = std::max<int64_t>(std::min(packed_step_bytes, room / fewest_steps) / tile_bytes, 2);
      const int64_t places = std::clamp<int64_t>(room / (tiles * tile_bytes), 16, 2048);
      tiling_.block_columns = tiles * tiling_.columns();
      tiling_.block_steps = places * tiling_.steps_a_place();
      tiling_.block_rows = round_up(rows_over_a_packed_block, tiling_.rows);
      return;
    }
    if (nest_.flow) {
      // What moves through the rows takes the place of packed columns.
      tiling_.block_columns =
          round_up(packed_step_bytes / bytes_of(nest_.accumulators.front().type), tiling_.columns());
      tiling_.block_steps = std::max<int64_t>(target_.level2_bytes / 4 / packed_step_bytes, 16);
      tiling_.block_rows = round_up(rows_over_a_packed_block, tiling_.rows);
      return;
    }
    tiling_.block_columns = round_up(rows_share_ && !is_thin_ ? 1024 : 4096, tiling_.columns());
    tiling_.block_rows = round_up(rows_share_ ? 192 : 16, tiling_.rows);
    if (!has_steps_ || nest_.sequential.size() > 1) return;
    // A few rows at a time are swept from end to end, as prefetchers expect.
    tiling_.block_steps = steps_jump() && !is_thin_ ? rows_in_step : tiling_.packs(Operand::Side::Row) ? 1024 : 8192;
    const auto jumps = [&](const Store& store) {
      return store.when == Store::When::AfterEachStep &&
             !is_short(stride_along(layouts_.at(store.variable), store.subscripts, tiling_.step_index()));
    };
    // Each step leaves a part of a cache line, which the next tile should find there.
    if (tiling_.steps_in_blocks && std::ranges::any_of(nest_.stores, jumps))
      tiling_.block_steps = int64_t{2} * rows_in_step;
    if (is_thin_) tiling_.block_elements = 2 * target_.level1_bytes / bytes_of(nest_.accumulators.front().type);
  }

  void place_scratch() {
    const auto reserve = [&](int64_t bytes) {
      return std::exchange(tiling_.scratch_bytes, tiling_.scratch_bytes + round_up(bytes, cache_line));
    };
    for (Operand& operand : tiling_.operands) {
      if (!operand.is_packed) continue;
      const int64_t lines = operand.side == Operand::Side::Row ? tiling_.rows : tiling_.block_columns;
      operand.offset = reserve(lines * tiling_.packed_places(operand) * bytes_of(tiling_.packed_type(operand)));
    }
    if (!has_steps_ || (tiling_.block_steps == 0 && nest_.steps.is_always())) return;
    for (const Accumulator& accumulator : nest_.accumulators) {
      const int64_t elements = accumulator.initial ? tiling_.block_rows * tiling_.block_columns : 0;
      tiling_.waiting_offsets.push_back(reserve(elements * bytes_of(accumulator.type)));
    }
  }

  const System& system_;
  const Target& target_;
  const Layouts& layouts_;
  Tiling tiling_;
  Nest& nest_;
  std::vector<ExprPtr> reads_;  ///< Of arrays, in the steps.
  std::set<IndexId> units_;     ///< Parallel indices added to make up the two.
  bool has_steps_ = false;
  bool rows_share_ = false;  ///< Whether the rows of a tile read some vector in common.
  bool may_pack_ = false;
  bool may_transpose_ = false;
  bool is_thin_ = false;
};

}  // namespace

// The extra places keep rows from falling on the same cache sets, and take what the last vector packed runs over by.
int64_t Tiling::packed_places(const Operand& operand) const {
  return block_steps / steps_a_place() + (operand.side == Operand::Side::Row ? cache_line : 1);
}

bool Tiling::packs(Operand::Side side) const {
  return std::ranges::any_of(operands,
                             [&](const Operand& operand) { return operand.is_packed && operand.side == side; });
}

Tiling choose_tiling(const System& system, const Target& target, const Layouts& layouts, Nest nest, Scale scale) {
  return TilingChoice(system, target, layouts, std::move(nest)).choose(scale);
}

bool can_read_columns_in_place(const Layouts& layouts, const Tiling& tiling) {
  return !tiling.dot_product && std::ranges::all_of(tiling.operands, [&](const Operand& operand) {
    const Expr& value = *operand.value;
    return !operand.is_packed || operand.side == Operand::Side::Row ||
           (value.kind == Expr::Kind::Read &&
            stride_along(layouts.at(value.variable), value.affine, tiling.lane_index) == 1);
  });
}

int64_t operations_in(const Expr& expr) {
  if (expr.kind != Expr::Kind::Apply && expr.kind != Expr::Kind::Lookup) return 0;
  int64_t cost = expr.kind == Expr::Kind::Lookup ? Operation::Slow : operation(expr.op).cost;
  if (lowering::is_elementary(expr.op, expr.type)) cost = lowering::elementary_operations;
  int64_t operations = cost == Operation::LibraryCall ? cost : cost * registers_of(expr.type);
  for (const ExprPtr& operand : expr.operands) operations += operations_in(*operand);
  return operations;
}

int lanes_for(const Target& target, const Expr& expr, IndexId lane_index) {
  const bool varies = uses(expr, lane_index) || holds_placeholder(expr);
  // An index is an i64 only on its way to another type.
  if (!varies || expr.kind == Expr::Kind::IndexValue) return target.vector_bytes;
  int lanes = target.lanes_of(expr.type);
  for (const ExprPtr& operand : expr.operands) lanes = std::min(lanes, lanes_for(target, *operand, lane_index));
  return lanes;
}

}  // namespace systole::native::stationary
