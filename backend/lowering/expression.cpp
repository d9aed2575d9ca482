#include "backend/lowering/expression.h"

#include <algorithm>
#include <array>

#include "backend/lowering/byte_vectors.h"
#include "backend/lowering/progression.h"
#include "ir/traverse.h"

namespace systole::lowering {
namespace {

/// The integer that the expression widens without changing its value, if it does so.
ExprPtr widened(const Expr& expr) {
  if (expr.kind != Expr::Kind::Apply || expr.op != Op::Convert || !is_integer(expr.type)) return nullptr;
  const Type from = expr.operands[0]->type;
  const bool keeps_value =
      is_integer(from) && bytes_of(from) < bytes_of(expr.type) && (is_signed(expr.type) || is_unsigned(from));
  return keeps_value ? expr.operands[0] : nullptr;
}

/// The same value in a narrower type, if it is plain that it fits.
ExprPtr narrowed_to(Type type, const Expr& expr) {
  if (expr.kind == Expr::Kind::Constant) {
    const Scalar narrow = Scalar::wrapped(type, expr.constant.integer);
    return narrow.integer == expr.constant.integer ? make_constant(narrow, expr.span) : nullptr;
  }
  const ExprPtr source = widened(expr);
  return source && source->type == type ? source : nullptr;
}

/// The comparison in a narrower type, or null.
ExprPtr narrowed(const Expr& expr) {
  if (expr.kind != Expr::Kind::Apply || !is_comparison(expr.op)) return nullptr;
  ExprPtr source = widened(*expr.operands[0]);
  if (!source) source = widened(*expr.operands[1]);
  if (!source) return nullptr;
  const ExprPtr left = narrowed_to(source->type, *expr.operands[0]);
  const ExprPtr right = narrowed_to(source->type, *expr.operands[1]);
  return left && right ? make_apply(expr.op, Type::Bool, {left, right}, expr.span) : nullptr;
}

/// Whether a branch around the expression is cheaper than computing it in vain.
bool is_costly(const Expr& expr) {
  return any_node(expr, [](const Expr& node) {
    const bool calls = operation(node.op).cost == Operation::LibraryCall || node.op == Op::PowWhole;
    return node.kind == Expr::Kind::Reduce || (node.kind == Expr::Kind::Apply && calls);
  });
}

const Expr* unwidened(const Expr* wide) {
  const Expr& expr = *wide;
  const bool widens = expr.kind == Expr::Kind::Apply && expr.op == Op::Convert && is_integer(expr.operands[0]->type) &&
                      expr.operands[0]->type.bits < expr.type.bits;
  return widens ? unwidened(expr.operands[0].get()) : wide;
}

/// Whether many lanes look up bytes in one short row of a table, each at a position that is a byte.
bool stays_in_a_row(const Expr& lookup, const Variable& table, llvm::ArrayRef<Value*> subscripts) {
  constexpr int fewest_lanes = 16;
  const auto is_fixed = [](const Range& range) {
    return range.first.is_constant() && range.last.is_constant() && range.extent().constant > 0;
  };
  const auto is_scalar = [](const Value* value) { return lanes_of(value) == 1; };
  if (lanes_of(subscripts.back()) < fewest_lanes || !std::ranges::all_of(subscripts.drop_back(), is_scalar) ||
      !std::ranges::all_of(table.box, is_fixed) || !table.guard.is_always())
    return false;
  const Range& row = table.box.back();
  return table.type.bits == 8 && unwidened(lookup.operands.back().get())->type == Type::U8 && row.first.constant >= 0 &&
         row.last.constant <= UINT8_MAX && row.extent().constant > 1 && row.extent().constant <= longest_permuted_row;
}

/// The subscripts of a lookup, standing in for the indices of Variable::guard.
class Subscripts final : public Coordinates {
 public:
  Subscripts(Coordinates& outer, llvm::ArrayRef<Value*> values) : outer_(outer), values_(values) {}
  Value* param(ParamId id) override { return outer_.param(id); }
  Value* index(IndexId id) override { return values_[id]; }

 private:
  Coordinates& outer_;
  llvm::ArrayRef<Value*> values_;
};

struct Masks {
  Value* taken;     ///< The lanes that evaluate the expression.
  Value* readable;  ///< The lanes in which its reads exist: those taken, and often all.
};

class ExpressionLowering {
 public:
  ExpressionLowering(const Arithmetic& arithmetic, const System& system, Leaves& leaves, const Options& options)
      : arithmetic_(arithmetic), builder_(arithmetic.builder), system_(system), leaves_(leaves), options_(options) {}

  Value* value_of(const Expr& expr, Masks masks) {
    switch (expr.kind) {
      case Expr::Kind::Constant:
        return constant(builder_.getContext(), expr.constant);
      case Expr::Kind::IndexValue:
        if (Value* supplied = leaves_.index_value(expr)) return supplied;
        return lower(builder_, expr.affine[0], leaves_);
      case Expr::Kind::Test:
        if (Value* supplied = leaves_.test(expr)) return supplied;
        return lower(builder_, expr.guard, leaves_);
      case Expr::Kind::Read:
        return leaves_.read(expr, in_all_lanes(masks.readable));
      case Expr::Kind::Reduce:
        return leaves_.reduce(expr, in_all_lanes(masks.taken));
      case Expr::Kind::Lookup:
        return lookup(expr, masks);
      case Expr::Kind::Pick:
        return pick(expr, masks);
      case Expr::Kind::Apply:
        break;
    }
    if (is_lazy(expr)) return choice(expr, masks);
    if (adds_products(expr)) return sum_of_products(expr, masks);
    const ExprPtr narrow = narrowed(expr);
    const Expr& node = narrow ? *narrow : expr;
    return operate(arithmetic_, node, operands_of(node, masks), leaves_, in_all_lanes(masks.taken));
  }

 private:
  Value* in_all_lanes(Value* mask) { return broadcast(builder_, mask, options_.lanes); }

  std::vector<Value*> operands_of(const Expr& expr, Masks masks) {
    std::vector<Value*> values;
    values.reserve(expr.operands.size());
    for (const ExprPtr& operand : expr.operands) values.push_back(value_of(*operand, masks));
    return values;
  }

  bool adds_products(const Expr& expr) const {
    const auto is_product = [](const ExprPtr& it) { return it->kind == Expr::Kind::Apply && it->op == Op::Mul; };
    return !arithmetic_.strict_fp && arithmetic_.target.has_fused_multiply_add && expr.op == Op::Add &&
           (expr.type == Type::F32 || expr.type == Type::F64) && std::ranges::all_of(expr.operands, is_product);
  }

  /// The first is the one that is fused, whatever order LLVM would give them.
  Value* sum_of_products(const Expr& expr, Masks masks) {
    std::vector<Value*> values = operands_of(*expr.operands[0], masks);
    values.push_back(value_of(*expr.operands[1], masks));
    const int lanes = lanes_of(std::ranges::max(values, {}, lanes_of));
    for (Value*& value : values) value = broadcast(builder_, value, lanes);
    return builder_.CreateIntrinsic(llvm::Intrinsic::fma, {values[0]->getType()}, values);
  }

  /// Where the processor has no fast gather, one under a mask would branch for each lane. Those left out read zeros
  /// instead.
  Value* gather(Type type, Value* addresses, Value* mask) {
    const int lanes = lanes_of(addresses);
    if (lanes == 1 || (arithmetic_.target.has_lane_masks && bytes_of(type) >= 4))
      return load(builder_, type, addresses, lanes, mask);
    Value* zeros = constant_array(*builder_.GetInsertBlock()->getModule(), "zeros", Tensor(Type::C128, {1}));
    return load(builder_, type, select(builder_, mask, addresses, zeros), lanes);
  }

  Value* lookup(const Expr& expr, Masks masks) {
    const Variable& table = system_.variables[expr.variable];
    std::vector<Value*> subscripts = operands_of(expr, masks);
    const auto is_scalar = [](const Value* value) { return lanes_of(value) == 1; };
    const bool has_one_row = table.guard.is_always() && std::ranges::all_of(llvm::drop_end(subscripts), is_scalar);
    const std::optional<Progression> run = has_one_row ? progression_of(builder_, subscripts.back()) : std::nullopt;
    if (!run || run->step != 1) return lookup_in_each_lane(expr, subscripts, masks);

    const int lanes = lanes_of(subscripts.back());
    std::vector<Value*> first = subscripts;
    first.back() = run->first;
    for (Value*& subscript : first) subscript = builder_.CreateFreeze(subscript);
    const Place place = place_of(table, first, lanes);
    const auto load_run = [&] {
      return load(builder_, table.type,
                  element_address(builder_, table.type, leaves_.table(expr.variable), place.offset), lanes);
    };
    return branch(place.exists, expr.type, {load_run, [&] { return lookup_in_each_lane(expr, subscripts, masks); }});
  }

  struct Place {
    Value* offset;
    Value* exists;
  };

  /// Of the elements that start with these subscripts, counted in those. It exists if so many of them follow each
  /// other.
  Place place_of(const Variable& table, llvm::ArrayRef<Value*> subscripts, int count = 1) {
    const auto combine = [&](Op op, Value* a, Value* b) { return apply(arithmetic_, op, Type::I64, {a, b}); };
    Place place{builder_.getInt64(0), builder_.getTrue()};
    for (size_t dimension = 0; dimension < subscripts.size(); ++dimension) {
      const Range& range = table.box[dimension];
      const Affine starts = range.extent() - (dimension + 1 == subscripts.size() ? count - 1 : 0);
      Value* limit = combine(Op::Max, lower(builder_, starts, leaves_), builder_.getInt64(0));
      Value* position = combine(Op::Sub, subscripts[dimension], lower(builder_, range.first, leaves_));
      place.exists =
          both(builder_, place.exists, apply(arithmetic_, Op::Less, Type::U64, Type::Bool, {position, limit}));
      place.offset =
          combine(Op::Add, combine(Op::Mul, place.offset, lower(builder_, range.extent(), leaves_)), position);
    }
    return place;
  }

  Value* lookup_in_each_lane(const Expr& expr, std::vector<Value*> subscripts, Masks masks) {
    const Variable& table = system_.variables[expr.variable];
    const bool may_permute = arithmetic_.target.has("ssse3") && stays_in_a_row(expr, table, subscripts);
    for (Value*& subscript : subscripts) subscript = builder_.CreateFreeze(subscript);
    if (may_permute) {
      const Place row = place_of(table, llvm::ArrayRef(subscripts).drop_back());
      Value* start = builder_.CreateMul(row.offset, builder_.getInt64(table.box.back().extent().constant));
      return permute(expr, subscripts, builder_.CreateSelect(row.exists, start, builder_.getInt64(0)), row.exists,
                     masks);
    }
    Subscripts element(leaves_, subscripts);
    auto [offset, exists] = place_of(table, subscripts);
    exists = both(builder_, exists, lower(builder_, table.guard, element));
    leaves_.lookup_failed(expr, in_all_lanes(both(builder_, masks.taken, builder_.CreateNot(exists))), subscripts);
    Value* address = element_address(builder_, table.type, leaves_.table(expr.variable), offset);
    return gather(table.type, address, exists);
  }

  Value* permute(const Expr& expr, llvm::ArrayRef<Value*> subscripts, Value* row, Value* row_exists, Masks masks) {
    const Variable& table = system_.variables[expr.variable];
    const auto length = static_cast<int>(table.box.back().extent().constant);
    Value* bytes = builder_.CreateFreeze(value_of(*unwidened(expr.operands.back().get()), masks));
    const auto each = [&](int64_t value) { return llvm::ConstantInt::get(bytes->getType(), value); };
    Value* positions = builder_.CreateSub(bytes, each(table.box.back().first.constant));
    Value* exists = both(builder_, row_exists, builder_.CreateICmpULT(positions, each(length)));
    leaves_.lookup_failed(expr, in_all_lanes(both(builder_, masks.taken, builder_.CreateNot(exists))), subscripts);
    Value* address = element_address(builder_, table.type, leaves_.table(expr.variable), row);
    return ByteVectors(arithmetic_, lanes_of(bytes)).looked_up(address, length, positions);
  }

  Value* pick(const Expr& expr, Masks masks) {
    std::vector<Value*> values;
    for (const ExprPtr& value : llvm::drop_begin(expr.operands))
      values.push_back(builder_.CreateFreeze(value_of(*value, masks)));
    for (const auto& [index, value] : llvm::zip(expr.chosen, values)) leaves_.choose(index, value);
    std::vector<Value*> subscripts;
    for (const Affine& subscript : expr.affine) subscripts.push_back(lower(builder_, subscript, leaves_));
    Value* exists = builder_.CreateFreeze(lower(builder_, expr.guard, leaves_));
    leaves_.lookup_failed(expr, in_all_lanes(both(builder_, masks.taken, builder_.CreateNot(exists))), subscripts);
    // The guard may leave out what the conditions around it imply, so only the lanes that they take may read.
    Value* reading = both(builder_, masks.taken, exists);
    return value_of(*expr.operands[0], {reading, reading});
  }

  /// A Select, And or Or, of which the last two have a constant for one branch.
  Value* choice(const Expr& expr, Masks masks) {
    const ExprPtr decided = make_constant(Scalar::wrapped(Type::Bool, expr.op == Op::Or));
    const Expr& if_true = expr.op == Op::Or ? *decided : *expr.operands[1];
    const Expr& if_false = expr.op == Op::And ? *decided : *expr.operands.back();
    Value* condition = value_of(*expr.operands[0], masks);

    const bool guards_reads = !options_.reads_are_safe && contains(*expr.operands[0], Expr::Kind::Test) &&
                              (contains(if_true, Expr::Kind::Read) || contains(if_false, Expr::Kind::Read));
    const bool may_branch =
        lanes_of(condition) == 1 && (!options_.reads_are_safe || contains(expr, Expr::Kind::Reduce));
    if (may_branch && (guards_reads || is_costly(if_true) || is_costly(if_false))) {
      return branch(condition, expr.type,
                    {[&] { return value_of(if_true, masks); }, [&] { return value_of(if_false, masks); }});
    }

    const auto under = [&](Value* holds) {
      Value* taken = both(builder_, masks.taken, holds);
      return Masks{taken, guards_reads ? both(builder_, masks.readable, holds) : masks.readable};
    };
    Value* first = value_of(if_true, under(condition));
    Value* second = value_of(if_false, under(builder_.CreateNot(condition)));
    if (expr.op == Op::Select) return select(builder_, condition, first, second);
    return apply(arithmetic_, expr.op, Type::Bool, {condition, expr.op == Op::And ? first : second});
  }

  Value* branch(Value* condition, Type type, const std::array<std::function<Value*()>, 2>& sides) {
    const auto new_block = [&](const char* name) {
      return llvm::BasicBlock::Create(builder_.getContext(), name, builder_.GetInsertBlock()->getParent());
    };
    std::array blocks = {new_block("then"), new_block("else")};
    llvm::BasicBlock* join = new_block("chosen");
    builder_.CreateCondBr(builder_.CreateFreeze(condition), blocks[0], blocks[1]);
    std::array<Value*, 2> values{};
    for (int side = 0; side < 2; ++side) {
      builder_.SetInsertPoint(blocks[side]);
      values[side] = sides[side]();
      blocks[side] = builder_.GetInsertBlock();
    }

    const int lanes = std::max(lanes_of(values[0]), lanes_of(values[1]));
    builder_.SetInsertPoint(join);
    llvm::PHINode* result = builder_.CreatePHI(register_type(builder_.getContext(), type, lanes), 2);
    for (int side = 0; side < 2; ++side) {
      builder_.SetInsertPoint(blocks[side]);
      result->addIncoming(broadcast(builder_, values[side], lanes), blocks[side]);
      builder_.CreateBr(join);
    }
    builder_.SetInsertPoint(join);
    return result;
  }

  const Arithmetic& arithmetic_;
  Builder& builder_;
  const System& system_;
  Leaves& leaves_;
  const Options& options_;
};

}  // namespace

Value* Leaves::reduce(const Expr&, Value*) { throw Bug("the surroundings of a reduction can compute it"); }

void Leaves::choose(IndexId, Value*) { throw Bug("the surroundings of a pick hold its indices"); }
Value* Leaves::table(VariableId) { throw Bug("the surroundings of a lookup have its table"); }

void Leaves::lookup_failed(const Expr&, Value*, llvm::ArrayRef<Value*>) {
  throw Bug("the surroundings of a lookup handle its failure");
}

void Leaves::failed(const Expr&, Failure, Value*, Value*) {
  throw Bug("the surroundings of a check handle its failure");
}

Value* operate(const Arithmetic& arithmetic, const Expr& node, llvm::ArrayRef<Value*> operands, Leaves& leaves,
               Value* mask) {
  ensure(node.overflow != Overflow::Exact, "exact integers are given types before they are lowered");
  Builder& builder = arithmetic.builder;
  const Type from = node.operands[0]->type;
  if (node.overflow == Overflow::Stops) {
    if (node.op == Op::Div || node.op == Op::Mod)
      leaves.failed(node, Failure::ZeroDivisor, both(builder, mask, builder.CreateIsNull(operands[1])), operands[0]);
    if (Value* wrapping = wraps(arithmetic, node.op, from, node.type, operands))
      leaves.failed(node, Failure::Overflow, both(builder, mask, wrapping), operands[0]);
  }
  if (!node.first_is_number) return apply(arithmetic, node.op, from, node.type, operands);
  Value* is_beyond =
      apply(arithmetic, node.op == Op::Min ? Op::Less : Op::Greater, from, Type::Bool, {operands[1], operands[0]});
  return select(builder, is_beyond, operands[1], operands[0]);
}

Value* lower(const Arithmetic& arithmetic, const System& system, const Expr& expr, Leaves& leaves,
             const Options& options, Value* mask) {
  Value* value = ExpressionLowering(arithmetic, system, leaves, options).value_of(expr, {mask, mask});
  return broadcast(arithmetic.builder, value, options.lanes);
}

ExprPtr narrow_comparisons(const ExprPtr& expr) {
  return rewrite(expr, [](const ExprPtr& node) {
    const ExprPtr narrow = narrowed(*node);
    return narrow ? narrow : node;
  });
}

}  // namespace systole::lowering
