#include "backend/native/stationary/dot_product.h"

#include <llvm/IR/IntrinsicsX86.h>

#include <algorithm>

namespace systole::native::stationary {
namespace {

namespace intrinsic = llvm::Intrinsic;

bool is_apply(const Expr& expr, Op op) {
  return expr.kind == Expr::Kind::Apply && expr.op == op && expr.overflow == Overflow::Wraps;
}

bool has_vnni(const Target& target) {
  return target.vector_bytes == 64 ? target.has("avx512vnni") : target.has("avxvnni");
}

ExprPtr converted(const ExprPtr& value, Type type) {
  return value->type == type ? value : make_apply(Op::Convert, type, {value});
}

}  // namespace

std::optional<DotProduct> DotProduct::choose(const Target& target, Type row_factor, Type column_factor,
                                             bool packs_columns) {
  const auto is_byte = [](Type type) { return type == Type::I8 || type == Type::U8; };
  if (packs_columns && is_byte(row_factor) && is_byte(column_factor) && has_vnni(target)) {
    return DotProduct{4, column_factor == Type::I8 ? Type::U8 : Type::I8, column_factor, row_factor == column_factor};
  }
  const auto fits_word = [&](Type type) { return is_byte(type) || type == Type::I16; };
  const bool has_instruction = target.has(target.vector_bytes == 16 ? "sse2" : "avx2");
  if (has_instruction && fits_word(row_factor) && fits_word(column_factor)) return DotProduct{};
  return std::nullopt;
}

ExprPtr DotProduct::row_factor(const ExprPtr& factor) const {
  ExprPtr packed = converted(factor, row_type);
  if (!flips_rows) return packed;
  return make_apply(Op::BitXor, row_type, {packed, make_constant(Scalar::wrapped(row_type, 0x80))});
}

ExprPtr DotProduct::column_factor(const ExprPtr& factor) const { return converted(factor, column_type); }

Value* DotProduct::add(Emitter& emitter, Value* sums, Value* row_word, Value* column_words) const {
  lowering::Builder& builder = emitter.builder();
  const int lanes = lowering::lanes_of(sums);
  Value* a = lowering::broadcast(builder, row_word, lanes);
  Value* b = column_words;
  if (steps == 4) {
    if (column_type == Type::U8) std::swap(a, b);
    const auto id = lanes == 16 ? intrinsic::x86_avx512_vpdpbusd_512 : intrinsic::x86_avx512_vpdpbusd_256;
    return builder.CreateIntrinsic(id, {}, {sums, a, b});
  }
  if (has_vnni(emitter.arithmetic().target)) {
    const auto id = lanes == 16 ? intrinsic::x86_avx512_vpdpwssd_512 : intrinsic::x86_avx512_vpdpwssd_256;
    return builder.CreateIntrinsic(id, {}, {sums, a, b});
  }
  const auto id = lanes == 16  ? intrinsic::x86_avx512_pmaddw_d_512
                  : lanes == 8 ? intrinsic::x86_avx2_pmadd_wd
                               : intrinsic::x86_sse2_pmadd_wd;
  llvm::Type* halves = lowering::register_type(emitter.context(), Type::I16, 2 * lanes);
  a = builder.CreateBitCast(a, halves);
  return builder.CreateAdd(sums, builder.CreateIntrinsic(id, {}, {a, builder.CreateBitCast(b, halves)}));
}

std::optional<std::pair<ExprPtr, ExprPtr>> factors_of_sum(const Nest& nest) {
  const bool is_box = nest.points.is_always() && nest.steps.is_always();
  if (nest.accumulators.size() != 1 || !is_box || nest.stores_each_step()) {
    return std::nullopt;
  }
  const Expr& sum = *nest.accumulators[0].next;
  if (!is_integer(sum.type) || sum.type.bits != 32 || !is_apply(sum, Op::Add)) return std::nullopt;
  const size_t held = Placeholder::of(*sum.operands[0]) ? 0 : 1;
  const Expr& product = *sum.operands[1 - held];
  if (Placeholder::of(*sum.operands[held]) != Placeholder{} || !is_apply(product, Op::Mul)) return std::nullopt;
  if (!is_apply(*product.operands[0], Op::Convert) || !is_apply(*product.operands[1], Op::Convert)) return std::nullopt;
  return std::pair(product.operands[0]->operands[0], product.operands[1]->operands[0]);
}

}  // namespace systole::native::stationary
