#include "backend/lowering/affine.h"

#include <algorithm>

#include "backend/lowering/progression.h"

namespace systole::lowering {
namespace {

Value* times(Builder& builder, int64_t factor, Value* value) {
  if (factor == 1) return value;
  return builder.CreateMul(value, llvm::ConstantInt::getSigned(value->getType(), factor));
}

Value* divided_down(Builder& builder, Value* value, int64_t divisor) {
  if (llvm::isPowerOf2_64(divisor)) return builder.CreateAShr(value, llvm::Log2_64(divisor));
  // For negative x, ⌊x / d⌋ = ~(~x / d).
  Value* sign = builder.CreateAShr(value, value->getType()->getScalarSizeInBits() - 1);
  Value* magnitude = builder.CreateXor(value, sign);
  return builder.CreateXor(builder.CreateUDiv(magnitude, llvm::ConstantInt::get(value->getType(), divisor)), sign);
}

Value* joined(Builder& builder, llvm::Instruction::BinaryOps op, Value* so_far, Value* next) {
  if (!so_far) return next;
  const int lanes = std::max(lanes_of(so_far), lanes_of(next));
  so_far = broadcast(builder, so_far, lanes);
  return builder.CreateBinOp(op, so_far, broadcast(builder, next, lanes));
}

/// Lanes with the same signs. Many evenly spaced ones fit one register once the first is brought near zero.
Value* with_same_signs(Builder& builder, Value* value) {
  const int lanes = lanes_of(value);
  const std::optional<Progression> numbers = lanes >= 8 && lanes <= 128 ? progression_of(builder, value) : std::nullopt;
  if (!numbers) return value;
  const int64_t reach = std::abs(numbers->step) * lanes + 1;
  Value* first = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, numbers->first, builder.getInt64(-reach));
  first = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, first, builder.getInt64(reach));
  const int bits = lanes <= 16 ? 32 : 16;
  return joined(builder, llvm::Instruction::Add, builder.CreateTrunc(first, builder.getIntNTy(bits)),
                times(builder, numbers->step, lane_numbers(builder.getContext(), lanes, bits)));
}

}  // namespace

Value* lower(Builder& builder, const Affine& value, Coordinates& coordinates) {
  std::vector<Value*> terms;
  for (const auto& [id, factor] : value.params) terms.push_back(times(builder, factor, coordinates.param(id)));
  for (const auto& [id, factor] : value.indices) terms.push_back(times(builder, factor, coordinates.index(id)));
  for (const Affine::Quotient& quotient : value.quotients) {
    Value* numerator = lower(builder, quotient.numerator, coordinates);
    terms.push_back(times(builder, quotient.coefficient, divided_down(builder, numerator, quotient.divisor)));
  }
  if (value.constant != 0 || terms.empty()) terms.push_back(builder.getIntN(coordinates.bits(), value.constant));

  // The scalars are summed before any is broadcast.
  llvm::sort(terms, [](const Value* a, const Value* b) { return lanes_of(a) < lanes_of(b); });
  Value* sum = nullptr;
  for (Value* term : terms) sum = joined(builder, llvm::Instruction::Add, sum, term);
  return sum;
}

Value* lower(Builder& builder, const Guard& guard, Coordinates& coordinates) {
  if (guard.kind == Guard::Kind::Zero || guard.kind == Guard::Kind::NonNegative) {
    Value* value = with_same_signs(builder, lower(builder, guard.value, coordinates));
    return guard.kind == Guard::Kind::Zero ? builder.CreateIsNull(value) : builder.CreateIsNotNeg(value);
  }

  const bool all = guard.kind == Guard::Kind::All;
  Value* result = nullptr;
  for (const Guard& operand : guard.operands) {
    Value* holds = lower(builder, operand, coordinates);
    result = joined(builder, all ? llvm::Instruction::And : llvm::Instruction::Or, result, holds);
  }
  return result ? result : builder.getInt1(all);
}

}  // namespace systole::lowering
