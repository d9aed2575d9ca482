#include "backend/native/stationary/packing.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "backend/native/lanes/transposition.h"
#include "ir/traverse.h"

namespace systole::native::stationary {
namespace {

/// The places of one vector of a tile follow each other at the tile's width.
Value* column_address(const Block& block, const Operand& operand, Number column, Number place) {
  const Tiling& tiling = block.tiling;
  const Number position = column.minus(block.box[tiling.lane_index].first);
  const Number line = position.over(tiling.columns()).times(tiling.packed_places(operand)).plus(place);
  return block.address(operand.offset, tiling.packed_type(operand),
                       line.times(tiling.columns()).plus(position.modulo(tiling.columns())));
}

Value* row_address(const Block& block, const Operand& operand, int row, Number place) {
  return block.address(operand.offset, block.tiling.packed_type(operand),
                       place.plus(row * block.tiling.packed_places(operand)));
}

RunTimeInterval places_of(const Block& block) {
  const Tiling& tiling = block.tiling;
  return {{block.context.emitter, int64_t{0}},
          block.box[tiling.step_index()].size().ceil_over(tiling.steps_a_place()).minus(1)};
}

/// The one place that no step has.
Number spare_place(const Block& block) {
  return {block.context.emitter, block.tiling.packed_places(block.tiling.operands[1]) - 1};
}

Value* column_value(const Block& block, const Operand& operand, Number column, Number step, Value* mask) {
  const Tiling& tiling = block.tiling;
  const Box box = block.box.with(tiling.lane_index, column).with(tiling.step_index(), step);
  const Box ahead = box.with(tiling.step_index(), step.plus(steps_fetched_ahead));
  VectorPoint(block.context, ahead, tiling.lane_index, 1).prefetch(*operand.value);
  return VectorPoint(block.context, box, tiling.lane_index, tiling.lanes, mask)
      .where(operand.used)
      .evaluate(*operand.value);
}

/// column_words, where all the steps exist.
Value* whole_column_words(const Block& block, const Operand& operand, Number column, Number first_step, Value* mask) {
  lowering::Builder& builder = block.context.emitter.builder();
  const Tiling& tiling = block.tiling;
  Values parts;
  for (int part = 0; part < tiling.steps_a_place(); ++part)
    parts.push_back(column_value(block, operand, column, first_step.plus(part), mask));
  Value* mixed = builder.CreateShuffleVector(llvm::concatenateVectors(builder, parts),
                                             llvm::createInterleaveMask(tiling.lanes, tiling.steps_a_place()));
  return builder.CreateBitCast(mixed, lowering::register_type(builder.getContext(), Type::I32, tiling.lanes));
}

/// Packs one vector's places a SquareBlock at a time, and returns the first that is left.
Number pack_transposed(const Block& block, const Operand& operand, Number column) {
  Emitter& emitter = block.context.emitter;
  const Tiling& tiling = block.tiling;
  const RunTimeInterval& steps = block.box[tiling.step_index()];
  const Box lanes = block.box.with(tiling.lane_index, RunTimeInterval{column, block.box[tiling.lane_index].last});
  const Number rest = steps.size().over(tiling.lanes * tiling.steps_a_place()).times(tiling.lanes);
  Value* start = column_address(block, operand, column, {emitter, int64_t{0}});
  const Type type = tiling.packed_type(operand);
  for_each(emitter, {{emitter, int64_t{0}}, rest.minus(1)}, tiling.lanes, [&](Number place) {
    const Box box = lanes.with(tiling.step_index(), steps.first.plus(place.times(tiling.steps_a_place())));
    const SquareBlock square{block.context, box, tiling.lane_index, tiling.step_index(), tiling.lanes};
    const Values places = square.evaluate(*operand.value, operand.used, tiling.steps_a_place());
    for (const auto& [at, value] : llvm::enumerate(places)) {
      store_lanes(emitter, type, value,
                  lowering::element_address(emitter.builder(), type, start, place.plus(at).times(tiling.columns())));
    }
  });
  return rest;
}

void pack_column_operand(const Block& block, const Operand& operand) {
  Emitter& emitter = block.context.emitter;
  const Tiling& tiling = block.tiling;
  const auto pack = [&](Number column, Number place, Value* mask, bool is_whole = false) {
    const Number step = block.box[tiling.step_index()].first.plus(place.times(tiling.steps_a_place()));
    const auto value_of = !tiling.dot_product ? column_value : is_whole ? whole_column_words : column_words;
    Value* value = value_of(block, operand, column, step, mask);
    store_lanes(emitter, tiling.packed_type(operand), value, column_address(block, operand, column, place));
  };

  // The inner loop follows the source through memory.
  const RunTimeInterval& columns = block.box[tiling.lane_index];
  const bool lanes_are_apart = any_node(*operand.value, [&](const Expr& node) {
    return node.kind == Expr::Kind::Read &&
           !is_short(stride_along(block.context.layouts.at(node.variable), node.affine, tiling.lane_index));
  });
  const bool transposes =
      can_transpose(tiling.packed_type(operand), tiling.lanes) &&
      runs_along_steps(block.context.layouts, *operand.value, tiling.lane_index, tiling.step_index());
  RunTimeInterval places = places_of(block);
  if (!lanes_are_apart) {
    const Number whole = block.box[tiling.step_index()].size().over(tiling.steps_a_place());
    for_each(emitter, {places.first, whole.minus(1)}, 1, [&](Number place) {
      for_each_vector(emitter, columns, tiling.lanes,
                      [&](Number column, Value* mask) { pack(column, place, mask, true); });
    });
    if (!tiling.dot_product) return;
    places.first = whole;
  }
  for_each(emitter, columns, tiling.lanes, [&](Number column) {
    Value* mask = lanes_within(emitter, columns, column, tiling.lanes);
    const Number first = transposes ? pack_transposed(block, operand, column) : places.first;
    for_each(emitter, {first, places.last}, 1, [&](Number place) { pack(column, place, mask); });
  });
}

void pack_excess(const Block& block) {
  Emitter& emitter = block.context.emitter;
  const Tiling& tiling = block.tiling;
  const Operand& operand = tiling.operands[1];
  Value* zero = lowering::constant(emitter.context(), Scalar::zero(Type::I32), tiling.lanes);
  Value* row = emitter.builder().getInt32(DotProduct::flipped_zeros);
  // A whole tile at a time, so that its sums overlap. Those of vectors past the block's edge are never used.
  for_each(emitter, block.box[tiling.lane_index], tiling.columns(), [&](Number column) {
    const auto add = [&](Value* place, Values sums) {
      for (int vector = 0; vector < tiling.vectors; ++vector)
        sums[vector] = tiling.dot_product->add(emitter, sums[vector], row,
                                               packed_column(block, operand, column, vector, {emitter, place}));
      return sums;
    };
    const Values sums =
        emitter.loop(emitter.number(0), places_of(block).end(), emitter.number(1), Values(tiling.vectors, zero), add);
    for (int vector = 0; vector < tiling.vectors; ++vector) {
      store_lanes(emitter, Type::I32, sums[vector],
                  column_address(block, operand, column.plus(vector * tiling.lanes), spare_place(block)));
    }
  });
}

void pack_row_operand(const Block& block, const Operand& operand, Number first_row) {
  Emitter& emitter = block.context.emitter;
  const Tiling& tiling = block.tiling;
  const Type type = operand.value->type;
  const RunTimeInterval& steps = block.box[tiling.step_index()];
  const Target& target = emitter.arithmetic().target;
  const int lanes = std::min(target.lanes_of(type), lanes_for(target, *operand.value, tiling.step_index()));
  for_each(emitter, {{emitter, int64_t{0}}, {emitter, tiling.rows - 1}}, 1, [&](Number row) {
    const Box box = block.box.with(tiling.row_index, first_row.plus(row).at_most(block.box[tiling.row_index].last));
    Value* start = row_address(block, operand, 0, row.times(tiling.packed_places(operand)));
    for_each_vector(emitter, steps, lanes, [&](Number step, Value* mask) {
      const VectorPoint point(block.context, box.with(tiling.step_index(), step), tiling.step_index(), lanes, mask);
      lowering::store(emitter.builder(), type, point.where(operand.used).evaluate(*operand.value),
                      lowering::element_address(emitter.builder(), type, start, step.minus(steps.first)));
    });
  });
}

}  // namespace

Value* Block::address(int64_t offset, Type type, Value* element) const {
  lowering::Builder& builder = context.emitter.builder();
  return lowering::element_address(builder, type, builder.CreatePtrAdd(scratch, builder.getInt64(offset)), element);
}

Value* column_words(const Block& block, const Operand& operand, Number column, Number first_step, Value* mask) {
  lowering::Builder& builder = block.context.emitter.builder();
  const RunTimeInterval& steps = block.box[block.tiling.step_index()];
  llvm::Type* words = lowering::register_type(builder.getContext(), Type::I32, block.tiling.lanes);
  Value* zero = llvm::Constant::getNullValue(words);
  Value* result = zero;
  for (int part = 0; part < block.tiling.steps_a_place(); ++part) {
    const Number step = first_step.plus(part);
    Value* factor = builder.CreateZExt(column_value(block, operand, column, step.at_most(steps.last), mask), words);
    factor = builder.CreateShl(factor, static_cast<uint64_t>(part) * operand.value->type.bits);
    result =
        builder.CreateOr(part == 0 ? factor : builder.CreateSelect(step.is_above(steps.last), zero, factor), result);
  }
  return result;
}

Value* window_words(const Block& block, const Operand& operand, Number column, Number first_step) {
  const Tiling& tiling = block.tiling;
  const int steps = tiling.steps_a_place();
  std::vector<int> picks;
  for (int lane = 0; lane < tiling.lanes; ++lane) {
    for (int part = 0; part < steps; ++part) picks.push_back(lane * tiling.dot_product->window_stride + part);
  }
  // The later lanes' windows lie where the first lane's would after more steps.
  const Box box = block.box.with(tiling.lane_index, column).with(tiling.step_index(), first_step);
  Value* elements = VectorPoint(block.context, box, tiling.step_index(), picks.back() + 1).evaluate(*operand.value);
  lowering::Builder& builder = block.context.emitter.builder();
  return builder.CreateBitCast(builder.CreateShuffleVector(elements, picks),
                               lowering::register_type(builder.getContext(), Type::I32, tiling.lanes));
}

void pack_columns(const Block& block) {
  for (const Operand& operand : block.tiling.operands) {
    if (operand.is_packed && operand.side == Operand::Side::Column) pack_column_operand(block, operand);
  }
  if (block.tiling.dot_product && block.tiling.dot_product->flips_rows) pack_excess(block);
}

void pack_rows(const Block& block, Number first_row) {
  for (const Operand& operand : block.tiling.operands) {
    if (operand.is_packed && operand.side == Operand::Side::Row) pack_row_operand(block, operand, first_row);
  }
}

Value* packed_row(const Block& block, const Operand& operand, int row, Number place) {
  return lowering::load(block.context.emitter.builder(), block.tiling.packed_type(operand),
                        row_address(block, operand, row, place));
}

Value* packed_column(const Block& block, const Operand& operand, Number column, int vector, Number place) {
  Emitter& emitter = block.context.emitter;
  const Type type = block.tiling.packed_type(operand);
  const int lanes = block.tiling.lanes;
  Value* address = lowering::element_address(emitter.builder(), type, column_address(block, operand, column, place),
                                             emitter.number(int64_t{vector} * lanes));
  return load_lanes(emitter, type, address, lanes);
}

Value* excess_of_flipped_rows(const Block& block, Number column, int vector) {
  return packed_column(block, block.tiling.operands[1], column, vector, spare_place(block));
}

}  // namespace systole::native::stationary
