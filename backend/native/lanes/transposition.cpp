#include "backend/native/lanes/transposition.h"

#include <algorithm>

#include "ir/traverse.h"

namespace systole::native {
namespace {

constexpr int most_lanes = 16;
constexpr int bytes_fetched_ahead = 256;
/// Shuffles that stay within parts of this size are the cheapest.
constexpr int part_bits = 128;

/// Lane l of the result is lane pick(l) of a followed by b.
Value* shuffled(lowering::Builder& builder, Value* a, Value* b, const std::function<int(int)>& pick) {
  std::vector<int> picks(lowering::lanes_of(a));
  for (int lane = 0; lane < std::ssize(picks); ++lane) picks[lane] = pick(lane);
  return builder.CreateShuffleVector(a, b, picks);
}

/// Exchanges whole parts between rows first, and then transposes each part by rounds of interleaving.
Values transposed(lowering::Builder& builder, Values rows) {
  const auto size = static_cast<int>(rows.size());
  const int part = std::min(size, part_bits / static_cast<int>(rows.front()->getType()->getScalarSizeInBits()));
  for (int span = size / 2; span >= part; span /= 2) {
    for (int row = 0; row < size; ++row) {
      if ((row & span) != 0) continue;
      Value* a = rows[row];
      Value* b = rows[row + span];
      rows[row] = shuffled(builder, a, b, [&](int lane) { return (lane & span) != 0 ? size + lane - span : lane; });
      rows[row + span] =
          shuffled(builder, a, b, [&](int lane) { return (lane & span) != 0 ? size + lane : lane + span; });
    }
  }
  for (int round = 1; round < part; round *= 2) {
    const Values before = rows;
    for (int row = 0; row < size; ++row) {
      const int source = row / part * part + row % part / 2;
      rows[row] = shuffled(builder, before[source], before[source + part / 2], [&](int lane) {
        return lane % 2 * size + lane / part * part + row % 2 * (part / 2) + lane % part / 2;
      });
    }
  }
  return rows;
}

VectorPoint steps_of_lane(const SquareBlock& block, int lane, int steps, const Guard& guard) {
  const RunTimeInterval& lanes = block.box[block.lane_index];
  const Box line = block.box.with(block.lane_index, lanes.first.plus(lane).at_most(lanes.last));
  return VectorPoint(block.context, line, block.step_index, steps).where(guard);
}

}  // namespace

bool can_transpose(Type type, int lanes) {
  return lanes > 1 && lanes <= most_lanes && !is_complex(type) && type != Type::Bool && bytes_of(type) <= 8;
}

bool runs_along_steps(const Layouts& layouts, const Expr& expr, IndexId lane_index, IndexId step_index) {
  const auto jumps_along = [&](IndexId index) {
    return any_node(expr, [&](const Expr& node) {
      return node.kind == Expr::Kind::Read && !is_short(stride_along(layouts.at(node.variable), node.affine, index));
    });
  };
  return jumps_along(lane_index) && !jumps_along(step_index) && !contains(expr, Expr::Kind::Pick);
}

Values SquareBlock::evaluate(const Expr& expr, const Guard& guard, int steps_a_place) const {
  lowering::Builder& builder = context.emitter.builder();
  Values lines;
  for (int lane = 0; lane < lanes; ++lane) {
    Value* line = steps_of_lane(*this, lane, lanes * steps_a_place, guard).evaluate(expr);
    if (steps_a_place > 1)
      line = builder.CreateBitCast(line, lowering::register_type(builder.getContext(), Type::I32, lanes));
    lines.push_back(line);
  }
  return transposed(builder, std::move(lines));
}

void SquareBlock::prefetch_later_steps(const Expr& expr) const {
  for (const ExprPtr& operand : expr.operands) prefetch_later_steps(*operand);
  if (expr.kind != Expr::Kind::Read || !uses(expr, lane_index)) return;
  SquareBlock later = *this;
  later.box = box.with(step_index, box[step_index].first.plus(bytes_fetched_ahead / bytes_of(expr.type)));
  for (int lane = 0; lane < lanes; ++lane) steps_of_lane(later, lane, 1, {}).prefetch(expr);
}

void SquareBlock::store(VariableId variable, Type type, const std::vector<Affine>& subscripts, const Guard& guard,
                        const Values& steps) const {
  const Values lines = transposed(context.emitter.builder(), steps);
  // Downward, so that the last lane that exists overwrites those that repeat its places.
  for (int lane = lanes - 1; lane >= 0; --lane)
    steps_of_lane(*this, lane, lanes, guard).store(variable, type, subscripts, lines[lane]);
}

}  // namespace systole::native
