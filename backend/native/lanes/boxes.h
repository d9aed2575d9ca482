// Boxes of index values that are known only at run time, and what can be told about a guard over one.
#pragma once

#include "backend/native/emitter.h"

namespace systole::native {

/// An i64 of the generated code, so that sums of sizes read as sums. Quotients are of numbers that aren't negative.
class Number {
 public:
  Number(Emitter& emitter, Value* value) : emitter_(&emitter), value_(value) {}
  Number(Emitter& emitter, int64_t value) : Number(emitter, emitter.number(value)) {}
  operator Value*() const { return value_; }

  /// Either another number or a constant.
  struct Operand {
    Operand(Number number) : value(number) {}
    Operand(Value* value) : value(value) {}
    Operand(std::integral auto constant) : constant(static_cast<int64_t>(constant)) {}

    Value* value = nullptr;
    int64_t constant = 0;
  };

  Number plus(Operand b) const { return with(builder().CreateNSWAdd(value_, of(b))); }
  Number minus(Operand b) const { return with(builder().CreateNSWSub(value_, of(b))); }
  Number times(Operand b) const { return with(builder().CreateNSWMul(value_, of(b))); }
  Number over(Operand b) const { return with(builder().CreateUDiv(value_, of(b))); }
  Number ceil_over(Operand b) const { return with(emitter_->ceil_div(value_, of(b))); }
  Number modulo(Operand b) const { return with(builder().CreateURem(value_, of(b))); }
  Number at_most(Operand b) const { return with(emitter_->min(value_, of(b))); }
  Number at_least(Operand b) const { return with(emitter_->max(value_, of(b))); }
  /// This number where the condition holds, and the other elsewhere.
  Number if_else(Value* condition, Operand b) const { return with(builder().CreateSelect(condition, value_, of(b))); }

  Value* is_below(Operand b) const { return builder().CreateICmpSLT(value_, of(b)); }
  Value* is_above(Operand b) const { return builder().CreateICmpSGT(value_, of(b)); }
  Value* equals(Operand b) const { return builder().CreateICmpEQ(value_, of(b)); }

 private:
  lowering::Builder& builder() const { return emitter_->builder(); }
  Value* of(Operand operand) const { return operand.value ? operand.value : emitter_->number(operand.constant); }
  Number with(Value* value) const { return {*emitter_, value}; }

  Emitter* emitter_;
  Value* value_;
};

/// first..last, ends included. It is empty if last < first.
struct RunTimeInterval {
  Number first;
  Number last;

  static RunTimeInterval of(Number value) { return {value, value}; }
  bool is_one_value() const { return static_cast<Value*>(first) == static_cast<Value*>(last); }
  Number end() const { return last.plus(1); }
  Number size() const { return end().minus(first).at_least(0); }
  Value* has_values() const { return first.is_below(end()); }
  RunTimeInterval within(const RunTimeInterval& other) const {
    return {first.at_least(other.first), last.at_most(other.last)};
  }
  /// At most `count` values from `start`.
  RunTimeInterval part_from(Number start, Number::Operand count) const {
    return {start, start.plus(count).minus(1).at_most(last)};
  }
};

inline RunTimeInterval interval_of(Emitter& emitter, const Axis& axis) {
  const Number first(emitter, emitter.size(axis.first));
  return {first, first.plus(emitter.size(axis.extent)).minus(1)};
}

class Box {
 public:
  /// How many of a box's points a guard is asked to hold at. The answer for Some may wrongly be yes, and that for Every
  /// wrongly no, except that it is exact for a box of one point.
  enum class At { Some, Every };

  explicit Box(Emitter& emitter) : emitter_(&emitter) {}

  const RunTimeInterval& operator[](IndexId index) const { return intervals_.at(index); }
  Box with(IndexId index, const RunTimeInterval& interval) const;
  Box with(IndexId index, Number value) const { return with(index, RunTimeInterval::of(value)); }
  /// The box's lowest corner.
  std::map<IndexId, Value*> corner() const;

  Value* holds(const Guard& guard, At at) const;
  /// The values of a new index that the guard's bounds on it allow.
  RunTimeInterval bounds(const Guard& guard, IndexId index) const;
  /// The part of the index's interval where the guard holds at some or every value of the other indices.
  RunTimeInterval where(const Guard& guard, IndexId index, At at) const;

 private:
  /// The greatest or least value over the box, or null if it needn't lie at a corner.
  Value* extreme(const Affine& value, bool greatest) const;
  /// The bound that a conjunct puts on the index, or null.
  Value* bound(const Guard& conjunct, IndexId index, At at) const;

  Emitter* emitter_;
  std::map<IndexId, RunTimeInterval> intervals_;
};

/// for (i = first; i <= last; i += step)
void for_each(Emitter& emitter, const RunTimeInterval& interval, int64_t step, const std::function<void(Number)>& body);

/// Like Emitter::when, but it writes only the branch that a constant condition takes.
void branch(Emitter& emitter, Value* condition, const std::function<void()>& then,
            const std::function<void()>& otherwise = {});

}  // namespace systole::native
