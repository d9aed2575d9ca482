#include "backend/native/wavefront/steps.h"

#include <algorithm>
#include <numeric>

#include "ir/traverse.h"

namespace systole::native::wavefront {
namespace {

/// Lanes of that many bits hold any number up to this one, and one more.
int64_t room_in(int bits) { return bits >= 64 ? INT64_MAX / 2 : (int64_t{1} << (bits - 1)) - 2; }

/// The cells that one register is at in one step.
class Cells : public Point {
 public:
  Cells(const Strip& strip, int in_register, Value* step)
      : Point(strip.point(strip.first_row, step)), strip_(strip), top_(*this), in_register_(in_register) {
    lowering::Builder& builder = strip.emitter.builder();
    const int lanes = strip.array.lanes;
    indices[row] = builder.CreateAdd(lowering::broadcast(builder, strip.first_row, lanes), rows_times(1, 64));
    indices[column] =
        builder.CreateSub(lowering::broadcast(builder, step, lanes), rows_times(strip.array.table.skew, 64));
  }

  /// A linear guard takes one comparison of narrow lanes for each bound.
  Value* holds(const Guard& guard) {
    lowering::Builder& builder = emitter().builder();
    const int lanes = strip_.array.lanes;
    if (guard.kind == Guard::Kind::All || guard.kind == Guard::Kind::Any) {
      const bool all = guard.kind == Guard::Kind::All;
      Value* result = lowering::broadcast(builder, builder.getInt1(all), lanes);
      for (const Guard& operand : guard.operands) {
        result = all ? builder.CreateAnd(result, holds(operand)) : builder.CreateOr(result, holds(operand));
      }
      return result;
    }
    if (!guard.value.is_linear()) return lowering::broadcast(builder, lower(guard), lanes);
    const int64_t slope = guard.value.coefficient(row) - strip_.array.table.skew * guard.value.coefficient(column);
    return compare(guard.kind == Guard::Kind::Zero, top_.lower(guard.value), slope);
  }

  /// The lanes whose rows the table has.
  Value* live() { return compare(false, emitter().builder().CreateSub(strip_.live_rows, emitter().number(1)), -1); }

  Value* live_where(const Guard& guard) { return emitter().builder().CreateAnd(holds(guard), live()); }

  Value* test(const Expr& test) override { return holds(test.guard); }

 private:
  llvm::Constant* rows_times(int64_t factor, int bits) const {
    std::vector<llvm::Constant*> values(strip_.array.lanes);
    for (size_t lane = 0; lane < values.size(); ++lane) {
      values[lane] = llvm::ConstantInt::getSigned(emitter().builder().getIntNTy(bits),
                                                  factor * strip_.array.row_at(lane, in_register_));
    }
    return llvm::ConstantVector::get(values);
  }

  /// Whether top + slope·r is zero, or not negative, in each lane's row r.
  Value* compare(bool zero, Value* top, int64_t slope) {
    Emitter& out = emitter();
    lowering::Builder& builder = out.builder();
    const int64_t span = std::abs(slope) * strip_.array.rows();
    int bits = std::min(8 * bytes_of(strip_.array.lane_type), 64);
    while (span > room_in(bits)) bits *= 2;
    Value* clamped = out.max(out.min(top, out.number(span + 1)), out.number(-span - 1));
    Value* lanes =
        lowering::broadcast(builder, builder.CreateTrunc(clamped, builder.getIntNTy(bits)), strip_.array.lanes);
    return builder.CreateICmp(zero ? llvm::CmpInst::ICMP_EQ : llvm::CmpInst::ICMP_SGE, lanes, rows_times(-slope, bits));
  }

  const Strip& strip_;
  Point top_;  ///< The cell of the strip's first row.
  int in_register_;
};

}  // namespace

/// Writes one step: from the carried values before it to those after. They are the slots, and then the places in the
/// column feeds of one period of columns, going back from that of lane 0 of register 0. Carrying those saves a
/// division.
class Registers::Step {
 public:
  Step(const Registers& registers, const Phase& phase, Value* step, const Values& before)
      : registers_(registers),
        strip_(registers.strip_),
        array_(strip_.array),
        builder_(strip_.emitter.builder()),
        phase_(phase),
        step_(step),
        before_(before),
        after_(before) {}

  Values write() {
    for (int in_register = array_.registers - 1; in_register >= 0; --in_register) {
      for (size_t signal = 0; signal < array_.table.signals.size(); ++signal) compute(signal, in_register);
    }
    for (const auto& [boundary, _] : array_.boundary_buffers) pass_down(boundary.first, boundary.second);
    for (const auto& [slot, position] : registers_.positions_) {
      if (slot.age > 0) after_[position] = value(slot.signal, slot.in_register, slot.age - 1);
    }
    const auto places = after_.end() - array_.period();
    std::rotate(places, after_.end() - 1, after_.end());
    *places = builder_.CreateAdd(*places, strip_.emitter.number(1));
    return after_;
  }

 private:
  class Operands final : public Cells {
   public:
    Operands(Step& step, int in_register)
        : Cells(step.strip_, in_register, step.step_), step_(step), in_register_(in_register) {}

    Value* read(const Expr& read, Value*) override {
      if (read.supplied.list == Feeds) {
        Value* address = step_.feed_address(read.supplied.position, in_register_);
        return lowering::load(step_.builder_, read.type, address, step_.array_.lanes);
      }
      const Link& link = step_.array_.program.links[read.supplied.position];
      return step_.value(link.signal, in_register_ - link.rows, link.delay);
    }

   private:
    Step& step_;
    int in_register_;
  };

  Value* row_in_lane_0(int in_register) const { return strip_.emitter.number(array_.row_at(0, in_register)); }

  Value* feed_address(size_t feed, int in_register) const {
    if (array_.program.feeds[feed].kind != Feed::Kind::Column) {
      return strip_.feed_address(feed, row_in_lane_0(in_register), step_);
    }
    return strip_.column_feed_address(feed, before_[registers_.stack_.size() + array_.table.skew * in_register]);
  }

  Value* value(size_t signal, int in_register, int age) const {
    return age == 0 ? now_.at({signal, in_register}) : before_[registers_.positions_.at({signal, in_register, age})];
  }

  void compute(size_t at, int in_register) {
    const Signal& signal = array_.table.signals[at];
    const Phase::Work& work = phase_.signals[at];
    Operands cells(*this, in_register);

    Value* result = nullptr;
    for (const Choice& choice : llvm::reverse(work.choices)) {
      Value* chosen = cells.lower(*choice.value, {.lanes = array_.lanes, .reads_are_safe = true},
                                  can_fail(*choice.value) ? cells.live_where(choice.exists) : nullptr);
      result = result == nullptr ? chosen : lowering::select(builder_, cells.holds(choice.chosen), chosen, result);
    }
    if (result == nullptr) result = lowering::constant(builder_.getContext(), Scalar::zero(signal.type), array_.lanes);
    now_[{at, in_register}] = result;

    if (work.is_drained) {
      lowering::store(builder_, signal.type, result, strip_.drain_address(at, row_in_lane_0(in_register), step_));
    }
    if (signal.is_total() && !work.choices.empty()) {
      Value*& total = after_[registers_.positions_.at({at, in_register, 0})];
      Value* with_term = lowering::operate(strip_.emitter.arithmetic(), *signal.reduction, {total, result}, cells,
                                           cells.live_where(work.choices.front().exists));
      total = lowering::select(builder_, cells.holds(work.choices.front().exists), with_term, total);
    }
  }

  /// Shifts a register up by a lane to give the row `up` above register 0. Its last lane comes from the strip above,
  /// and what drops out of lane 0 goes to the strip below.
  void pass_down(size_t signal, int up) {
    const Type type = array_.table.signals[signal].type;
    const auto address = [&](int r) {
      return strip_.boundary_address(signal, up,
                                     builder_.CreateSub(step_, strip_.emitter.number(array_.table.skew * r)));
    };
    Value* source = now_.at({signal, array_.registers - up});
    Value* entering = lowering::broadcast(builder_, lowering::load(builder_, type, address(-up)), array_.lanes);
    std::vector<int> picks(array_.lanes);
    std::iota(picks.begin(), picks.end(), 1);
    now_[{signal, -up}] = lowering::shuffle(builder_, source, entering, picks);
    lowering::store(builder_, type, lowering::extract_lane(builder_, source, builder_.getInt64(0)),
                    address(array_.rows() - up));
  }

  const Registers& registers_;
  const Strip& strip_;
  const LinearArray& array_;
  lowering::Builder& builder_;
  const Phase& phase_;
  Value* step_;
  const Values& before_;
  Values after_;
  std::map<std::pair<size_t, int>, Value*> now_;  ///< By signal and register.
};

Registers::Registers(const Strip& strip) : strip_(strip) {
  const LinearArray& array = strip.array;
  const auto add = [&](Slot slot, const Scalar& start) {
    Value* lanes = lowering::constant(strip.emitter.context(), start, array.lanes);
    positions_[slot] = stack_.size();
    stack_.push_back(strip.emitter.local(lanes->getType(), lanes));
  };
  for (const auto& [at, signal] : llvm::enumerate(array.table.signals)) {
    for (int in_register = -static_cast<int>(array.table.most_rows); in_register < array.registers; ++in_register) {
      if (signal.is_total() && in_register >= 0)
        add({at, in_register, 0}, identity_of(signal.reduction->op, signal.type));
      for (int age = 1; age <= array.history(at, in_register); ++age) {
        add({at, in_register, age}, Scalar::zero(signal.type));
      }
    }
  }
}

void Registers::run(const Phase& phase, Value* begin, Value* end) {
  Emitter& emitter = strip_.emitter;
  lowering::Builder& builder = emitter.builder();
  const bool is_steady = &phase == &strip_.array.program.steady;
  const auto steps = [&] {
    Values carried;
    for (llvm::AllocaInst* slot : stack_) carried.push_back(builder.CreateLoad(slot->getAllocatedType(), slot));
    const LinearArray& array = strip_.array;
    for (int64_t back = 0; back < array.period(); ++back) {
      Value* behind = emitter.number(array.table.skew * array.row_at(0, 0) + back);
      carried.push_back(strip_.column_place(builder.CreateSub(begin, behind)));
    }
    const auto take_in_turns = [&](int count) {
      const Number rest = Number(emitter, end).minus(Number(emitter, end).minus(begin).modulo(count));
      carried = emitter.loop(begin, rest, emitter.number(count), carried, [&](Value* first, Values values) {
        for (int step = 0; step < count; ++step)
          values = Step(*this, phase, Number(emitter, first).plus(step), values).write();
        return values;
      });
      begin = rest;
    };
    // Over two steps a value's past changes places with it and back, so that neither has to be moved.
    if (is_steady && array.square == 0) take_in_turns(2);
    take_in_turns(1);
    for (const auto& [value, slot] : llvm::zip(carried, stack_)) builder.CreateStore(value, slot);
  };
  emitter.when(builder.CreateICmpSLT(begin, end), [&] { emitter.outline(is_steady ? "steady" : "edge", steps); });
}

Value* Registers::total(size_t signal) {
  const Signal& it = strip_.array.table.signals[signal];
  lowering::Builder& builder = strip_.emitter.builder();
  // Lanes past the table's last row have taken terms too. Dropping them here saves a mask in every step.
  Value* identity =
      lowering::constant(builder.getContext(), identity_of(it.reduction->op, it.type), strip_.array.lanes);
  Value* lanes = identity;
  Point checks(strip_.emitter);
  for (int in_register = 0; in_register < strip_.array.registers; ++in_register) {
    llvm::AllocaInst* slot = stack_[positions_.at({signal, in_register, 0})];
    Value* live = Cells(strip_, in_register, strip_.emitter.number(0)).live();
    Value* part = lowering::select(builder, live, builder.CreateLoad(slot->getAllocatedType(), slot), identity);
    lanes = lowering::operate(strip_.emitter.arithmetic(), *it.reduction, {lanes, part}, checks);
  }
  for (int half = strip_.array.lanes / 2; half > 0; half /= 2) {
    std::vector<int> upper(strip_.array.lanes, strip_.array.lanes);
    std::iota(upper.begin(), upper.begin() + half, half);
    lanes = lowering::operate(strip_.emitter.arithmetic(), *it.reduction,
                              {lanes, lowering::shuffle(builder, lanes, identity, upper)}, checks);
  }
  return lowering::extract_lane(builder, lanes, builder.getInt64(0));
}

}  // namespace systole::native::wavefront
