#include "backend/lowering/operations.h"

#include <algorithm>
#include <array>

#include "backend/lowering/exact_operations.h"
#include "backend/lowering/float_operations.h"
#include "backend/lowering/galois_field.h"
#include "backend/lowering/half_floats.h"
#include "ir/analysis/value_range.h"

namespace systole::lowering {
namespace {

/// The operands, with any scalar among vectors broadcast.
std::vector<Value*> with_same_lanes(Builder& builder, llvm::ArrayRef<Value*> operands) {
  int lanes = 1;
  for (const Value* operand : operands) lanes = std::max(lanes, lanes_of(operand));
  std::vector<Value*> result;
  for (Value* operand : operands) result.push_back(broadcast(builder, operand, lanes));
  return result;
}

/// The integer of that type that has the low bits of one in its register.
Value* wrapped(Builder& builder, Type type, Value* value) {
  const int spare = held_as(type).bits - type.bits;
  Value* top = builder.CreateShl(value, spare);
  return is_signed(type) ? builder.CreateAShr(top, spare) : builder.CreateLShr(top, spare);
}

/// Floats as integers that an i32 holds. LLVM's saturating conversion would take the lanes one by one.
Value* cut_to_integers(Builder& builder, Type to, Value* value) {
  const ValueRange range = ValueRange::of(to);
  const auto number = [&](auto whole) { return llvm::ConstantFP::get(value->getType(), static_cast<double>(whole)); };
  Value* is_too_large = builder.CreateFCmpOGE(value, number(range.greatest + 1));
  Value* inside = builder.CreateSelect(builder.CreateFCmpOLT(value, number(range.least)), number(range.least), value);
  inside = builder.CreateSelect(builder.CreateFCmpOLT(value, number(range.greatest + 1)), inside, number(0));
  Value* whole = builder.CreateFPToSI(inside, value->getType()->getWithNewType(builder.getInt32Ty()));
  Value* greatest = llvm::ConstantInt::get(whole->getType(), static_cast<uint64_t>(range.greatest));
  return builder.CreateTrunc(builder.CreateSelect(is_too_large, greatest, whole),
                             whole->getType()->getWithNewBitWidth(to.bits));
}

Value* convert(Builder& builder, Type from, Type to, Value* value) {
  if (is_half(to)) return nearest_half(builder, from, to, value);
  if (has_spare_bits(to)) {
    value = convert(builder, from, held_as(to), value);
    if (is_float(from)) return saturate(builder, held_as(to), to, value);
    return ValueRange::of(from).fits(to) ? value : wrapped(builder, to, value);
  }
  if (is_complex(to)) {
    const Type part = part_of(to);
    if (!is_complex(from)) {
      Value* real = convert(builder, from, part, value);
      return make_complex(builder, real, llvm::Constant::getNullValue(real->getType()));
    }
    Value* real = convert(builder, part_of(from), part, real_part(builder, value));
    return make_complex(builder, real, convert(builder, part_of(from), part, imaginary_part(builder, value)));
  }
  llvm::Type* result = register_type(builder.getContext(), to, lanes_of(value));
  if (is_exact(from) && is_exact(to)) return builder.CreateIntCast(value, result, is_signed(from));
  if (is_exact(from))
    return is_signed(from) ? builder.CreateSIToFP(value, result) : builder.CreateUIToFP(value, result);
  if (is_float(to)) return builder.CreateFPCast(value, result);
  if (lanes_of(value) > 1 && ValueRange::of(to).fits(Type::I32)) return cut_to_integers(builder, to, value);
  return builder.CreateIntrinsic(is_signed(to) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat,
                                 {result, value->getType()}, {value});
}

/// A power by repeated squaring, as a loop over the bits of the exponent's magnitude.
class Power {
 public:
  Power(const Arithmetic& arithmetic, Type type, Value* base, Value* exponent)
      : arithmetic_(arithmetic), builder_(arithmetic.builder), type_(type), exponent_(exponent) {
    const int lanes = std::max(lanes_of(base), lanes_of(exponent));
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(exponent);
    state_ = {one(lanes), broadcast(builder_, base, lanes), nullptr, broadcast(builder_, builder_.getFalse(), lanes)};
    if (known) {
      state_[BitsLeft] = builder_.getInt(known->getValue().abs());
      while (!llvm::cast<llvm::Constant>(state_[BitsLeft])->isNullValue()) step();
    } else {
      state_[BitsLeft] = apply(arithmetic, Op::Abs, Type::I64, {builder_.CreateFreeze(exponent)});
      loop();
    }
  }

  Value* value() {
    Value* inverse = apply(arithmetic_, Op::Div, type_, {one(1), state_[Result]});
    return select(builder_, builder_.CreateIsNeg(exponent_), inverse, state_[Result]);
  }

  Value* wrapped() const { return state_[Wrapped]; }

 private:
  enum Slot { Result, Square, BitsLeft, Wrapped, SlotCount };

  Value* one(int lanes) const {
    const Scalar value = is_exact(type_) ? Scalar::wrapped(type_, 1) : Scalar::rounded(type_, 1);
    return constant(builder_.getContext(), value, lanes);
  }

  Value* product(Value* a, Value* b, Value* is_used) {
    if (Value* mask = wraps(arithmetic_, Op::Mul, type_, type_, {a, b})) {
      state_[Wrapped] = builder_.CreateOr(state_[Wrapped], both(builder_, is_used, mask));
    }
    return apply(arithmetic_, Op::Mul, type_, {a, b});
  }

  void step() {
    Value* is_set = builder_.CreateIsNotNull(builder_.CreateAnd(state_[BitsLeft], 1));
    state_[Result] = select(builder_, is_set, product(state_[Result], state_[Square], is_set), state_[Result]);
    state_[BitsLeft] = builder_.CreateLShr(state_[BitsLeft], 1);
    state_[Square] = product(state_[Square], state_[Square], builder_.CreateIsNotNull(state_[BitsLeft]));
  }

  void loop() {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    auto* body = llvm::BasicBlock::Create(builder_.getContext(), "power", before->getParent());
    auto* after = llvm::BasicBlock::Create(builder_.getContext(), "power.done", before->getParent());
    builder_.CreateBr(body);
    builder_.SetInsertPoint(body);
    std::array<llvm::PHINode*, SlotCount> carried{};
    for (int slot = 0; slot < SlotCount; ++slot) {
      carried[slot] = builder_.CreatePHI(state_[slot]->getType(), 2);
      carried[slot]->addIncoming(state_[slot], before);
      state_[slot] = carried[slot];
    }
    step();
    for (int slot = 0; slot < SlotCount; ++slot) carried[slot]->addIncoming(state_[slot], body);
    builder_.CreateCondBr(any_lane(builder_, builder_.CreateIsNotNull(state_[BitsLeft])), body, after);
    builder_.SetInsertPoint(after);
  }

  const Arithmetic& arithmetic_;
  Builder& builder_;
  Type type_;
  Value* exponent_;
  std::array<Value*, SlotCount> state_{};
};

Value* apply_galois(const Arithmetic& arithmetic, Op op, llvm::ArrayRef<Value*> operands) {
  if (op == Op::Mul) return galois_product(arithmetic, operands[0], operands[1]);
  if (op == Op::Div) return galois_quotient(arithmetic, operands[0], operands[1]);
  if (op == Op::Neg) return operands[0];
  return apply(arithmetic, op == Op::Add || op == Op::Sub ? Op::BitXor : op, Type::U8, operands);
}

Value* apply_with_spare_bits(Builder& builder, Op op, Type type, std::vector<Value*> operands) {
  if (op == Op::Popcount) operands[0] = wrapped(builder, {Type::Kind::Unsigned, type.bits}, operands[0]);
  Value* result = apply_exact(builder, op, held_as(type), operands);
  return operation(op).is(Operation::Grows) ? wrapped(builder, type, result) : result;
}

Value* apply_half(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  Value* result = apply_float(arithmetic, op, Type::F32, operands);
  constexpr std::array exact{Op::Neg, Op::Abs, Op::Min, Op::Max, Op::Floor, Op::Round, Op::Conj};
  if (is_comparison(op) || std::ranges::count(exact, op) > 0) return result;
  return nearest_half(arithmetic.builder, Type::F32, type, result);
}

}  // namespace

Value* apply(const Arithmetic& arithmetic, Op op, Type from, Type to, llvm::ArrayRef<Value*> operands) {
  Builder& builder = arithmetic.builder;
  if (op == Op::Select) return select(builder, operands[0], operands[1], operands[2]);
  if (op == Op::Convert) return convert(builder, from, to, operands[0]);
  if (op == Op::Saturate) return saturate(builder, held_as(from), to, operands[0]);
  if (op == Op::PowWhole) return Power(arithmetic, from, operands[0], operands[1]).value();
  if (from == Type::Gf256) return apply_galois(arithmetic, op, operands);

  const std::vector<Value*> values = with_same_lanes(builder, operands);
  if (is_complex(from)) return apply_complex(arithmetic, op, from, values);
  if (is_half(from)) return apply_half(arithmetic, op, from, values);
  if (has_spare_bits(from)) return apply_with_spare_bits(builder, op, from, values);
  return is_float(from) ? apply_float(arithmetic, op, from, values) : apply_exact(builder, op, from, values);
}

Value* wraps(const Arithmetic& arithmetic, Op op, Type from, Type to, llvm::ArrayRef<Value*> operands) {
  if (!is_integer(to)) return nullptr;
  if (op == Op::Convert) return is_outside(arithmetic.builder, held_as(from), to, operands[0]);
  if (op == Op::PowWhole) return Power(arithmetic, to, operands[0], operands[1]).wrapped();
  Builder& builder = arithmetic.builder;
  const Type held = held_as(to);
  const std::vector<Value*> values = with_same_lanes(builder, operands);
  Value* mask = exact_wraps(builder, op, held, values);
  if (!mask || held == to) return mask;
  return builder.CreateOr(mask, is_outside(builder, held, to, apply_exact(builder, op, held, values)));
}

}  // namespace systole::lowering
