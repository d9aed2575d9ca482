#include "backend/native/lanes/boxes.h"

#include "ir/analysis/index_space.h"

namespace systole::native {

Box Box::with(IndexId index, const RunTimeInterval& interval) const {
  Box box = *this;
  box.intervals_.insert_or_assign(index, interval);
  return box;
}

std::map<IndexId, Value*> Box::corner() const {
  std::map<IndexId, Value*> values;
  for (const auto& [index, interval] : intervals_) values[index] = interval.first;
  return values;
}

Value* Box::extreme(const Affine& value, bool greatest) const {
  Point point(*emitter_);
  for (const auto& [index, interval] : intervals_) {
    const int64_t coefficient = value.coefficient(index);
    if (!interval.is_one_value() && (value - coefficient * Affine::index(index)).uses(index)) return nullptr;
    point.indices[index] = (coefficient > 0) == greatest ? interval.last : interval.first;
  }
  return point.lower(value);
}

Value* Box::holds(const Guard& guard, At at) const {
  lowering::Builder& builder = emitter_->builder();
  if (guard.kind == Guard::Kind::NonNegative) {
    Value* value = extreme(guard.value, at == At::Some);
    return value ? builder.CreateIsNotNeg(value) : builder.getInt1(at == At::Some);
  }
  const bool any = guard.kind == Guard::Kind::Any;
  Value* result = builder.getInt1(!any);
  for (const Guard& operand : any ? guard.operands : conjuncts_of(guard)) {
    result = any ? builder.CreateOr(holds(operand, at), result) : builder.CreateAnd(holds(operand, at), result);
  }
  return result;
}

Value* Box::bound(const Guard& conjunct, IndexId index, At at) const {
  if (!is_bound_on(conjunct, index)) return nullptr;
  // c·x + rest >= 0 is x >= -⌊rest / c⌋ for a positive c, and x <= ⌊rest / -c⌋ for a negative one.
  const int64_t coefficient = conjunct.value.coefficient(index);
  Value* rest = extreme(conjunct.value - coefficient * Affine::index(index), at == At::Some);
  if (!rest) return nullptr;
  const Affine quotient = floor_div(Affine::index(index), std::abs(coefficient));
  return Point(*emitter_, {{index, rest}}).lower(coefficient > 0 ? -quotient : quotient);
}

RunTimeInterval Box::bounds(const Guard& guard, IndexId index) const {
  Value* first = nullptr;
  Value* last = nullptr;
  for (const Guard& conjunct : conjuncts_of(guard)) {
    Value* limit = bound(conjunct, index, At::Some);
    if (!limit) continue;
    if (conjunct.value.coefficient(index) > 0) {
      first = first ? emitter_->max(first, limit) : limit;
    } else {
      last = last ? emitter_->min(last, limit) : limit;
    }
  }
  ensure(first && last, "an index is bounded on both sides");
  return {{*emitter_, first}, {*emitter_, last}};
}

RunTimeInterval Box::where(const Guard& guard, IndexId index, At at) const {
  RunTimeInterval part = (*this)[index];
  Guard others;
  for (const Guard& conjunct : conjuncts_of(guard)) {
    Value* limit = bound(conjunct, index, at);
    if (!limit) {
      others = others && conjunct;
    } else if (conjunct.value.coefficient(index) > 0) {
      part.first = part.first.at_least(limit);
    } else {
      part.last = part.last.at_most(limit);
    }
  }
  if (!others.is_always()) part.last = part.last.if_else(holds(others, at), part.first.minus(1));
  return part;
}

void for_each(Emitter& emitter, const RunTimeInterval& interval, int64_t step,
              const std::function<void(Number)>& body) {
  if (interval.is_one_value()) {
    body(interval.first);
    return;
  }
  emitter.loop(interval.first, interval.end(), emitter.number(step), [&](Value* value) { body({emitter, value}); });
}

void branch(Emitter& emitter, Value* condition, const std::function<void()>& then,
            const std::function<void()>& otherwise) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition);
  if (!known) {
    emitter.when(condition, then, otherwise);
  } else if (known->isOne()) {
    then();
  } else if (otherwise) {
    otherwise();
  }
}

}  // namespace systole::native
