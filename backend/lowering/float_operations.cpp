#include "backend/lowering/float_operations.h"

#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include <array>
#include <cmath>
#include <map>

#include "backend/lowering/elementary.h"

namespace systole::lowering {
namespace {

std::string library_name(Op op, Type type) {
  static const std::map<Op, std::string> names = {{Op::Exp, "exp"},   {Op::Log, "log"}, {Op::Sin, "sin"},
                                                  {Op::Cos, "cos"},   {Op::Pow, "pow"}, {Op::Tanh, "tanh"},
                                                  {Op::Sqrt, "sqrt"}, {Op::Abs, "abs"}};
  ensure(names.contains(op), "the operation is defined on floats");
  return (is_complex(type) ? "c" : "") + names.at(op) + (type == Type::F32 || type == Type::C64 ? "f" : "");
}

/// The C library's function, on scalars. LLVM isn't told which it is, so it can't swap in results of its own.
Value* call_library(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  Builder& builder = arithmetic.builder;
  // x86-64 passes the two floats of a complex number in one register.
  const bool packs = type == Type::C64 && llvm::Triple(arithmetic.target.triple).isX86();
  std::vector<Value*> arguments;
  for (Value* operand : operands) {
    if (!is_complex(type)) {
      arguments.push_back(operand);
      continue;
    }
    const std::array parts = {real_part(builder, operand), imaginary_part(builder, operand)};
    if (packs) {
      arguments.push_back(shuffle(builder, parts[0], parts[1], {0, 1}));
    } else {
      arguments.insert(arguments.end(), parts.begin(), parts.end());
    }
  }

  llvm::Type* result = packs ? arguments.front()->getType() : operands.front()->getType();
  if (op == Op::Abs) result = register_type(builder.getContext(), part_of(type));
  const std::vector<llvm::Type*> parameters(arguments.size(), arguments.front()->getType());
  const llvm::FunctionCallee function = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      library_name(op, type), llvm::FunctionType::get(result, parameters, false));
  llvm::CallInst* call = builder.CreateCall(function, arguments);
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  call->addFnAttr(llvm::Attribute::WillReturn);
  call->setDoesNotThrow();
  call->setDoesNotAccessMemory();
  if (!result->isVectorTy()) return call;
  Value* real = builder.CreateExtractElement(call, uint64_t{0});
  return make_complex(builder, real, builder.CreateExtractElement(call, 1));
}

Value* call_library_in_each_lane(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  Builder& builder = arithmetic.builder;
  const int lanes = lanes_of(operands.front());
  const Type result_type = op == Op::Abs ? part_of(type) : type;
  Value* result = llvm::PoisonValue::get(register_type(builder.getContext(), result_type, lanes));
  for (int lane = 0; lane < lanes; ++lane) {
    std::vector<Value*> scalars;
    for (Value* operand : operands) scalars.push_back(extract_lane(builder, operand, builder.getInt64(lane)));
    result = insert_lane(builder, result, call_library(arithmetic, op, type, scalars), builder.getInt64(lane));
  }
  return result;
}

/// A sum, difference or product, which may be fused with its neighbour unless floats are strict.
Value* fusable(const Arithmetic& arithmetic, llvm::Instruction::BinaryOps op, Value* a, Value* b) {
  Value* result = arithmetic.builder.CreateBinOp(op, a, b);
  if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(result)) {
    instruction->setHasAllowContract(!arithmetic.strict_fp);
  }
  return result;
}

Value* sum_on_multiplier(Builder& builder, Value* a, Value* b) {
  // The fence keeps LLVM from turning it back into a plain sum.
  Value* one = builder.CreateArithmeticFence(llvm::ConstantFP::get(a->getType(), 1), a->getType());
  return builder.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, one, b});
}

/// a·b + c·d, or a·b - c·d.
Value* two_products(const Arithmetic& arithmetic, Value* a, Value* b, llvm::Instruction::BinaryOps op, Value* c,
                    Value* d) {
  Value* first = fusable(arithmetic, llvm::Instruction::FMul, a, b);
  return fusable(arithmetic, op, first, fusable(arithmetic, llvm::Instruction::FMul, c, d));
}

/// Scales the parts of a very large or very small complex number by a power of two, so that products of two such parts
/// neither overflow nor underflow. Returns the square root of the factor: a quotient of two factors may be out of
/// range.
Value* bring_into_range(Builder& builder, Type type, Value*& real, Value*& imaginary) {
  const auto power_of_two = [&](int exponent) {
    return llvm::ConstantFP::get(real->getType(), std::ldexp(1.0, exponent));
  };
  const auto magnitude = [&](Value* part) { return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, part); };
  const int large = type == Type::C64 ? 60 : 500;
  const int step = type == Type::C64 ? 45 : 300;
  Value* size = magnitude(real);
  size = builder.CreateFAdd(size, magnitude(imaginary));
  Value* root =
      builder.CreateSelect(builder.CreateFCmpOLT(size, power_of_two(-large)), power_of_two(step), power_of_two(0));
  root = builder.CreateSelect(builder.CreateFCmpOGT(size, power_of_two(large)), power_of_two(-step), root);
  for (Value** part : {&real, &imaginary}) *part = builder.CreateFMul(*part, builder.CreateFMul(root, root));
  return root;
}

}  // namespace

Value* apply_float(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  Builder& builder = arithmetic.builder;
  Value* a = operands.front();
  Value* b = operands.back();
  switch (op) {
    case Op::Add:
      if (arithmetic.adds_on_multipliers) return sum_on_multiplier(builder, a, b);
      return fusable(arithmetic, llvm::Instruction::FAdd, a, b);
    case Op::Sub:
      if (arithmetic.adds_on_multipliers) return sum_on_multiplier(builder, a, builder.CreateFNeg(b));
      return fusable(arithmetic, llvm::Instruction::FSub, a, b);
    case Op::Mul:
      return fusable(arithmetic, llvm::Instruction::FMul, a, b);
    case Op::Div:
      return builder.CreateFDiv(a, b);
    case Op::Mod: {
      Value* zero = llvm::Constant::getNullValue(a->getType());
      Value* rest = builder.CreateFRem(a, b);
      Value* signs_differ = builder.CreateXor(builder.CreateFCmpOLT(rest, zero), builder.CreateFCmpOLT(b, zero));
      return builder.CreateSelect(builder.CreateFCmpOEQ(rest, zero), builder.CreateCopySign(zero, b),
                                  builder.CreateSelect(signs_differ, builder.CreateFAdd(rest, b), rest));
    }
    case Op::Neg:
      return builder.CreateFNeg(a);
    case Op::Min:
    case Op::Max: {
      // The inner choice is one instruction, which gives `a` if either is NaN.
      Value* is_beyond = op == Op::Min ? builder.CreateFCmpOLT(b, a) : builder.CreateFCmpOGT(b, a);
      Value* extreme = builder.CreateSelect(is_beyond, b, a);
      // The fence keeps LLVM from merging the two choices, which would lose that instruction.
      if (lanes_of(a) > 1) extreme = builder.CreateArithmeticFence(extreme, extreme->getType());
      return builder.CreateSelect(builder.CreateFCmpUNO(a, a), b, extreme);
    }
    case Op::Abs:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
    case Op::Sqrt:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
    case Op::Floor:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
    case Op::Round:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::round, a);
    case Op::Conj:
      return a;
    case Op::Equal:
      return builder.CreateFCmpOEQ(a, b);
    case Op::NotEqual:
      return builder.CreateFCmpUNE(a, b);
    case Op::Less:
      return builder.CreateFCmpOLT(a, b);
    case Op::LessEqual:
      return builder.CreateFCmpOLE(a, b);
    case Op::Greater:
      return builder.CreateFCmpOGT(a, b);
    case Op::GreaterEqual:
      return builder.CreateFCmpOGE(a, b);
    default:
      if (!is_elementary(op, type)) return call_library_in_each_lane(arithmetic, op, type, operands);
      return apply_elementary(arithmetic, op, a, [&](Value* angle) {
        return call_library_in_each_lane(arithmetic, op, Type::F64, {angle});
      });
  }
}

Value* apply_complex(const Arithmetic& arithmetic, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  constexpr auto plus = llvm::Instruction::FAdd;
  constexpr auto minus = llvm::Instruction::FSub;
  Builder& builder = arithmetic.builder;
  // The operands are a + bi and c + di.
  Value* a = real_part(builder, operands.front());
  Value* b = imaginary_part(builder, operands.front());
  Value* c = real_part(builder, operands.back());
  Value* d = imaginary_part(builder, operands.back());
  const auto on_parts = [&] {
    Value* real = apply_float(arithmetic, op, part_of(type), {a, c});
    return std::pair(real, apply_float(arithmetic, op, part_of(type), {b, d}));
  };
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Neg: {
      const auto [real, imaginary] = on_parts();
      return make_complex(builder, real, imaginary);
    }
    case Op::Equal:
    case Op::NotEqual: {
      const auto [real, imaginary] = on_parts();
      return op == Op::Equal ? builder.CreateAnd(real, imaginary) : builder.CreateOr(real, imaginary);
    }
    case Op::Mul: {
      Value* real = two_products(arithmetic, a, c, minus, b, d);
      return make_complex(builder, real, two_products(arithmetic, a, d, plus, b, c));
    }
    case Op::Div: {
      Value* above = bring_into_range(builder, type, a, b);
      Value* back = builder.CreateFDiv(bring_into_range(builder, type, c, d), above);
      Value* norm = two_products(arithmetic, c, c, plus, d, d);
      const auto part = [&](Value* top) {
        return builder.CreateFMul(builder.CreateFMul(builder.CreateFDiv(top, norm), back), back);
      };
      Value* real = part(two_products(arithmetic, a, c, plus, b, d));
      return make_complex(builder, real, part(two_products(arithmetic, b, c, minus, a, d)));
    }
    case Op::Conj:
      return make_complex(builder, a, builder.CreateFNeg(b));
    case Op::Re:
      return a;
    case Op::Im:
      return b;
    default:
      return call_library_in_each_lane(arithmetic, op, type, operands);
  }
}

}  // namespace systole::lowering
