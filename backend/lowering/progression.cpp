#include "backend/lowering/progression.h"

#include <llvm/Analysis/VectorUtils.h>

namespace systole::lowering {
namespace {

constexpr int64_t longest_step = 64;

std::optional<Progression> of_constant(llvm::Constant& lanes) {
  std::vector<int64_t> numbers;
  for (int lane = 0; lane < lanes_of(&lanes); ++lane) {
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(lanes.getAggregateElement(lane));
    if (!number || !number->getValue().isSignedIntN(32)) return std::nullopt;
    numbers.push_back(number->getSExtValue());
    if (lane > 1 && numbers[lane] - numbers[lane - 1] != numbers[1] - numbers[0]) return std::nullopt;
  }
  return Progression{lanes.getAggregateElement(0U), numbers[1] - numbers[0]};
}

std::optional<Progression> of_operation(Builder& builder, llvm::BinaryOperator& operation) {
  const auto op = operation.getOpcode();
  if (op != llvm::Instruction::Add && op != llvm::Instruction::Sub && op != llvm::Instruction::Mul) return std::nullopt;
  const std::optional<Progression> a = progression_of(builder, operation.getOperand(0));
  const std::optional<Progression> b = a ? progression_of(builder, operation.getOperand(1)) : std::nullopt;
  if (!b) return std::nullopt;
  int64_t step = op == llvm::Instruction::Add ? a->step + b->step : a->step - b->step;
  if (op == llvm::Instruction::Mul) {
    const auto* factor = llvm::dyn_cast<llvm::ConstantInt>(b->first);
    if (!factor || b->step != 0 || !factor->getValue().isSignedIntN(32)) return std::nullopt;
    step = a->step * factor->getSExtValue();
  }
  return Progression{builder.CreateBinOp(op, a->first, b->first), step};
}

}  // namespace

std::optional<Progression> progression_of(Builder& builder, Value* value) {
  if (lanes_of(value) == 1 || !value->getType()->isIntOrIntVectorTy(64)) return std::nullopt;
  if (Value* each = llvm::getSplatValue(value)) return Progression{each, 0};
  std::optional<Progression> found;
  if (auto* lanes = llvm::dyn_cast<llvm::Constant>(value)) found = of_constant(*lanes);
  if (auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value)) found = of_operation(builder, *operation);
  return found && std::abs(found->step) <= longest_step ? found : std::nullopt;
}

}  // namespace systole::lowering
