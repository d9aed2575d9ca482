#include "backend/native/sweep/strips.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "backend/native/stationary/tiling.h"
#include "ir/analysis/index_space.h"
#include "ir/transform/reductions.h"

namespace systole::native::sweep {
namespace {

using Kind = Member::Kind;

constexpr int strip_rows = 4;
/// The most operations in the unrolled step of a pass.
constexpr int64_t most_step_operations = 160;
/// A lane takes this many terms before it is folded into the result, so that a long sum doesn't lose its small ones.
constexpr int64_t block_vectors = 8192;
/// Partial results depend on the sizes alone, and not on the threads. There are at most this many of each.
constexpr int64_t most_partials = 32;
/// So that they take little time and memory beside the matrix.
constexpr int64_t rows_a_partial = 128;
constexpr int64_t strips_between_polls = 64;

bool has_partials(const Member& member) { return member.kind == Kind::AlongColumn || member.kind == Kind::Total; }
bool folds_lanes(const Member& member) { return member.kind == Kind::AlongRow || member.kind == Kind::Total; }

class StripEmitter {
 public:
  StripEmitter(const Context& context, const Strips& strips)
      : context_(context),
        emitter_(context.emitter),
        builder_(emitter_.builder()),
        strips_(strips),
        sweep_(strips.sweep),
        column_(sweep_.column),
        lanes_(strips.lanes),
        whole_(emitter_) {}

  void emit() {
    Values work{emitter_.number(strips_.step_cycles)};
    for (const auto& [index, axis] : strips_.axes) {
      const Number first(emitter_, emitter_.size(axis.first));
      whole_ = whole_.with(index, RunTimeInterval{first, first.plus(emitter_.size(axis.extent)).minus(1)});
      work.push_back(whole_[index].size().ceil_over(index == column_ ? lanes_ : 1));
    }
    const Number count = count_strips();
    const Number threads(emitter_, emitter_.threads_for(work));
    const Number wanted = std::ranges::any_of(sweep_.members, has_partials)
                              ? Number(emitter_, emitter_.size(strips_.most_chunks))
                              : threads.times(8).if_else(threads.is_above(1), 1);
    const Number chunks = strips_.is_small ? number(1) : wanted.at_most(count).at_least(1);
    const auto run_chunk = [&](Value* task, Value*) {
      const Number chunk(emitter_, task);
      start_partials(chunk);
      const auto start = [&](Number at) { return count.times(at).over(chunks); };
      emitter_.loop(start(chunk), start(chunk.plus(1)), [&](Value* strip) {
        emitter_.rarely(Number(emitter_, strip).plus(1).modulo(strips_between_polls).equals(0),
                        [&] { emitter_.poll(); });
        for (int pass = 0; pass < sweep_.passes(); ++pass) run_pass(box_of({emitter_, strip}), pass, chunk);
      });
    };
    strips_.is_small ? run_chunk(number(0), nullptr)
                     : emitter_.parallel_for(chunks, threads.at_most(chunks), run_chunk);
    for (const Member& member : sweep_.members)
      if (has_partials(member)) combine_partials(member, chunks);
  }

 private:
  Number number(int64_t value) const { return {emitter_, value}; }
  static Type type_of(const Member& member) { return member.equation.value->type; }

  /// The index that is cut into strips: a vector's is that of its columns.
  IndexId cut() const { return sweep_.rows.empty() ? column_ : sweep_.rows.back(); }
  int64_t cut_length() const { return sweep_.rows.empty() ? block_vectors * lanes_ : strips_.rows; }

  Number count_strips() const {
    Number count = whole_[cut()].size().ceil_over(cut_length());
    for (const IndexId row : sweep_.rows)
      if (row != cut()) count = count.times(whole_[row].size());
    return count;
  }

  /// Strips that read the same rows follow each other.
  Box box_of(Number strip) const {
    std::vector<IndexId> fastest_first(sweep_.rows.rbegin(), sweep_.rows.rend());
    if (fastest_first.empty()) fastest_first = {column_};
    if (sweep_.shares_rows) std::ranges::reverse(fastest_first);
    Box box = whole_;
    for (const IndexId index : fastest_first) {
      const RunTimeInterval& all = whole_[index];
      const Number base = all.size().ceil_over(index == cut() ? cut_length() : 1);
      const Number digit = index == fastest_first.back() ? strip : std::exchange(strip, strip.over(base)).modulo(base);
      box = index == cut() ? box.with(index, all.part_from(all.first.plus(digit.times(cut_length())), cut_length()))
                           : box.with(index, all.first.plus(digit));
    }
    return box;
  }

  Box row_of(const Box& strip, Number row) const {
    return sweep_.rows.empty() ? strip : strip.with(cut(), strip[cut()].first.plus(row));
  }

  void for_each_row(const Box& strip, const std::function<void(const Box& line, Number row)>& body) {
    const Number last = sweep_.rows.empty() ? number(0) : strip[cut()].size().minus(1);
    for_each(emitter_, {number(0), last}, 1, [&](Number row) { body(row_of(strip, row), row); });
  }

  Value* identity(const Member& member, int lanes) const {
    return lowering::constant(emitter_.context(), identity_of(member.reduction->op, type_of(member)), lanes);
  }

  Value* combined(const Member& member, Value* so_far, Value* more) const {
    const ExprPtr any = Placeholder{}.as_expr(type_of(member));
    Point leaves(emitter_);
    return lowering::operate(emitter_.arithmetic(), *reduction_step(*member.reduction, any, any), {so_far, more},
                             leaves);
  }

  Value* folded(const Member& member, Value* vector) const {
    for (int half = lanes_ / 2; half > 0; half /= 2) {
      const auto part = [&](int from) {
        return lowering::shuffle(builder_, vector, vector, llvm::createSequentialMask(from, half, 0));
      };
      Value* lower = part(0);
      vector = combined(member, lower, part(half));
    }
    return vector;
  }

  Value* address_in(const Member& member, Value* array, Number element) const {
    return lowering::element_address(builder_, type_of(member), array, element);
  }

  /// A column's partial results have a vector to spare, so that they need no masks.
  Value* partial_address(const Member& member, Number chunk, Number column) const {
    const auto earlier = std::count_if(sweep_.members.data(), &member, has_partials);
    const RunTimeInterval& all = whole_[column_];
    return address_in(
        member, emitter_.scratch(earlier),
        member.kind == Kind::Total ? chunk : chunk.times(all.size().plus(lanes_)).plus(column.minus(all.first)));
  }

  /// Takes a value into the one at the address.
  void accumulate(const Member& member, Value* address, Value* value) {
    Value* so_far = lowering::load(builder_, type_of(member), address, lowering::lanes_of(value));
    lowering::store(builder_, type_of(member), combined(member, so_far, value), address);
  }

  void start_partials(Number chunk) {
    for (const Member& member : sweep_.members) {
      const auto start = [&](Number column, int lanes) {
        lowering::store(builder_, type_of(member), identity(member, lanes), partial_address(member, chunk, column));
      };
      if (member.kind == Kind::Total) start(number(0), 1);
      if (member.kind == Kind::AlongColumn)
        for_each(emitter_, whole_[column_], lanes_, [&](Number column) { start(column, lanes_); });
    }
  }

  void combine_partials(const Member& member, Number chunks) {
    const auto combine = [&](Number column, int lanes, Value* mask) {
      const Values result = emitter_.loop(
          number(0), chunks, number(1), {identity(member, lanes)}, [&](Value* chunk, const Values& so_far) {
            Value* address = partial_address(member, {emitter_, chunk}, column);
            return Values{combined(member, so_far[0], lowering::load(builder_, type_of(member), address, lanes))};
          });
      store(member,
            VectorPoint(context_, whole_.with(column_, column), column_, lanes, mask).where(member.equation.domain),
            result[0]);
    };
    if (member.kind == Kind::Total) return combine(number(0), 1, nullptr);
    for_each_vector(emitter_, whole_[column_], lanes_,
                    [&](Number column, Value* mask) { combine(column, lanes_, mask); });
  }

  static void store(const Member& member, const VectorPoint& point, Value* value) {
    point.where(member.kept).store(member.equation.variable, type_of(member), member.equation.subscripts, value);
  }

  /// If the member has an element for the row, stores it.
  void store_of_row(const Member& member, const Box& line, const std::function<Value*(VectorPoint&)>& value) {
    VectorPoint point(context_, line, column_, 1);
    emitter_.when(point.lower(member.equation.domain), [&] { store(member, point, value(point)); });
  }

  void run_pass(const Box& strip, int pass, Number chunk) {
    std::vector<const Member*> members;
    for (const Member& member : sweep_.members) {
      if (member.pass == pass && member.kind != Kind::Row) members.push_back(&member);
      if (member.pass != pass || member.kind != Kind::Row) continue;
      for_each_row(strip, [&](const Box& line, Number) {
        store_of_row(member, line, [&](VectorPoint& point) { return point.evaluate(*member.equation.value); });
      });
    }
    if (members.empty()) return;
    for (const Member* member : members) {
      if (!folds_lanes(*member)) continue;
      llvm::Type* element = lowering::memory_type(emitter_.context(), type_of(*member));
      running_[member] = emitter_.local(llvm::ArrayType::get(element, int64_t{strips_.rows} * lanes_));
      for (int row = 0; row < strips_.rows; ++row)
        lowering::store(builder_, type_of(*member), identity(*member, lanes_), running(*member, number(row)));
    }
    run_lines(strip, sweep_.inner, members, chunk);
    for (const Member* member : members) {
      if (!folds_lanes(*member)) continue;
      for_each_row(strip, [&](const Box& line, Number row) {
        Value* result = folded(*member, lowering::load(builder_, type_of(*member), running(*member, row), lanes_));
        if (member->kind == Kind::Total) return accumulate(*member, partial_address(*member, chunk, number(0)), result);
        store_of_row(*member, line, [&](VectorPoint&) { return result; });
      });
    }
  }

  Value* running(const Member& member, Number row) const {
    return address_in(member, running_.at(&member), row.times(lanes_));
  }

  void run_lines(const Box& strip, std::span<const IndexId> inner, const std::vector<const Member*>& members,
                 Number chunk) {
    if (!inner.empty()) {
      for_each(emitter_, strip[inner.front()], 1, [&](Number value) {
        if (inner.size() > 1) emitter_.poll();
        run_lines(strip.with(inner.front(), value), inner.subspan(1), members, chunk);
      });
      return;
    }
    for_each(emitter_, strip[column_], block_vectors * lanes_, [&](Number first) {
      const Box block = strip.with(column_, strip[column_].part_from(first, block_vectors * lanes_));
      const RunTimeInterval done = run_shared_columns(block, members, chunk);
      emitter_.when(done.size().is_below(block[column_].size()), [&] {
        for_each_row(block, [&](const Box& line, Number row) {
          for (const Member* member : members) run_other_columns(line, row, *member, done, chunk);
        });
      });
    });
  }

  /// Returns the columns that it ran, which may be none.
  RunTimeInterval run_shared_columns(const Box& block, const std::vector<const Member*>& members, Number chunk) {
    const int pass = members.front()->pass;
    const int vectors = strips_.vectors[pass];
    Guard all;
    Values initial;
    for (const Member* member : members) {
      all = all && member->terms;
      if (folds_lanes(*member))
        initial.resize(initial.size() + size_t{1} * strips_.rows * vectors, identity(*member, lanes_));
    }
    RunTimeInterval shared = block.where(all, column_, Box::At::Every);
    Number length = shared.size().if_else(shared.size().is_above(lanes_ - 1), 0);
    if (!sweep_.rows.empty()) length = length.if_else(block[cut()].size().equals(strips_.rows), 0);
    shared.last = shared.first.plus(length).minus(1);

    const auto run_vector = [&](Number column, int vector, Value* is_new, Values& carried) {
      auto held = carried.begin();
      for (const Member* member : members) {
        Value** own = folds_lanes(*member) ? &held[std::ptrdiff_t{vector} * strips_.rows] : nullptr;
        run_rows(block.with(column_, column), *member, chunk, own, is_new);
        if (own) held += std::ptrdiff_t{vectors} * strips_.rows;
      }
    };
    const auto step = [&](Value* first, Values carried) {
      for (int vector = 0; vector < vectors; ++vector)
        run_vector(Number(emitter_, first).plus(vector * lanes_), vector, nullptr, carried);
      return carried;
    };
    // The last vector moves back to end with the columns, and its lanes that are done count for nothing.
    const auto last_step = [&](Value* first, Values carried) {
      const Number column = Number(emitter_, first).at_most(shared.end().minus(lanes_));
      Value* is_done = lowering::first_lanes(builder_, Number(emitter_, first).minus(column), lanes_);
      run_vector(column, 0, builder_.CreateNot(is_done), carried);
      return carried;
    };
    const Number rest = shared.end().minus(length.modulo(vectors * lanes_));
    Values last = emitter_.loop(shared.first, rest, number(int64_t{vectors} * lanes_), initial, step);
    last = emitter_.loop(rest, shared.end(), number(lanes_), last, last_step);
    auto held = last.begin();
    for (const Member* member : members) {
      if (!folds_lanes(*member)) continue;
      for (int row = 0; row < strips_.rows; ++row) {
        Value* sum = held[row];
        for (int vector = 1; vector < vectors; ++vector)
          sum = combined(*member, sum, held[vector * strips_.rows + row]);
        accumulate(*member, running(*member, number(row)), sum);
      }
      held += std::ptrdiff_t{vectors} * strips_.rows;
    }
    return shared;
  }

  /// One vector of every row. A member that folds lanes has a running vector for each in `held`. Unless `is_new`
  /// is null, reductions take only those lanes.
  void run_rows(const Box& box, const Member& member, Number chunk, Value** held, Value* is_new) {
    Value* of_column = nullptr;
    for (int row = 0; row < strips_.rows; ++row) {
      VectorPoint point(context_, row_of(box, number(row)), column_, lanes_);
      Value* value = point.evaluate(*member.equation.value);
      if (is_new && member.reduction) value = lowering::select(builder_, is_new, value, identity(member, lanes_));
      if (held) {
        held[row] = combined(member, held[row], value);
      } else if (member.kind == Kind::Element) {
        store(member, point, value);
      } else {
        // A running minimum is never NaN, though a term may be.
        if (row == 0 && !depends_on_order(*member.reduction)) of_column = identity(member, lanes_);
        of_column = of_column ? combined(member, of_column, value) : value;
      }
    }
    if (of_column) accumulate(member, partial_address(member, chunk, box[column_].first), of_column);
  }

  /// The member's columns in one row that lie before and after those that are done.
  void run_other_columns(const Box& line, Number row, const Member& member, const RunTimeInterval& done, Number chunk) {
    Guard scattered;
    for (const Guard& conjunct : conjuncts_of(member.terms))
      if (conjunct.uses(column_) && !is_bound_on(conjunct, column_)) scattered = scattered && conjunct;
    llvm::AllocaInst* held = nullptr;
    if (folds_lanes(member)) held = emitter_.local(identity(member, lanes_)->getType(), identity(member, lanes_));
    const auto get = [&] { return builder_.CreateLoad(held->getAllocatedType(), held); };
    const auto step = [&](Number column, Value* mask) {
      VectorPoint point = VectorPoint(context_, line.with(column_, column), column_, lanes_, mask).where(scattered);
      Value* value = point.evaluate(*member.equation.value);
      if (member.kind == Kind::Element) return store(member, point, value);
      if (point.mask()) value = lowering::select(builder_, point.mask(), value, identity(member, lanes_));
      if (!held) return accumulate(member, partial_address(member, chunk, column), value);
      builder_.CreateStore(combined(member, get(), value), held);
    };
    const RunTimeInterval own = line.where(member.terms, column_, Box::At::Some);
    const Number first_side = number(0).if_else(own.first.is_below(done.first), 1);
    for_each(emitter_, {first_side, number(1)}, 1, [&](Number side) {
      Value* is_before = side.equals(0);
      RunTimeInterval part{own.first.if_else(is_before, own.first.at_least(done.end())),
                           own.last.at_most(done.first.minus(1)).if_else(is_before, own.last)};
      if (held && scattered.is_always() && !sweep_.rows.empty() && strips_.vectors[member.pass] > 1)
        part.first = fold_in_chains(line, member, part, running(member, row));
      for_each_vector(emitter_, part, lanes_, step);
    });
    if (held) accumulate(member, running(member, row), get());
  }

  /// For the rows that fill no strip: takes several vectors at a time into `result`. Returns the first column left.
  Number fold_in_chains(const Box& line, const Member& member, const RunTimeInterval& columns, Value* result) {
    const int64_t width = int64_t{strip_rows} * lanes_;
    const Number rest = columns.first.plus(columns.size().over(width).times(width));
    emitter_.when(rest.is_above(columns.first), [&] {
      const auto step = [&](Value* first, Values sums) {
        for (int chain = 0; chain < strip_rows; ++chain) {
          VectorPoint point(context_, line.with(column_, Number(emitter_, first).plus(chain * lanes_)), column_,
                            lanes_);
          sums[chain] = combined(member, sums[chain], point.evaluate(*member.equation.value));
        }
        return sums;
      };
      for (Value* sum :
           emitter_.loop(columns.first, rest, number(width), Values(strip_rows, identity(member, lanes_)), step))
        accumulate(member, result, sum);
    });
    return rest;
  }

  const Context& context_;
  Emitter& emitter_;
  lowering::Builder& builder_;
  const Strips& strips_;
  const Sweep& sweep_;
  IndexId column_;
  int lanes_;
  Box whole_;
  std::map<const Member*, Value*> running_;  ///< On the stack, a vector for each row of the strip at hand.
};

std::map<IndexId, Axis> axes_of(const System& system, const Sweep& sweep) {
  const std::vector<IndexId> coordinates = sweep.coordinates();
  std::map<IndexId, Axis> axes;
  for (const auto& [position, index] : llvm::enumerate(coordinates)) {
    const bool is_column = index == sweep.column;
    const bool is_row = position < sweep.rows.size();
    Guard used = Guard::never();
    for (const Member& member : sweep.members) {
      if (member.kind != Kind::Row) used = used || member.terms;
      if (is_column ? member.kind == Kind::AlongColumn
                    : is_row && (member.kind == Kind::Row || member.kind == Kind::AlongRow))
        used = used || member.equation.domain;
    }
    const isl::set points = to_set(space_of(system, "", coordinates.size()), coordinates, used && system.allowed);
    axes.emplace(index, Axis::spanning(points.coalesce(), static_cast<int>(position)));
  }
  return axes;
}

Piecewise most_chunks_of(const Sweep& sweep, const std::map<IndexId, Axis>& axes) {
  if (std::ranges::count(sweep.members, Kind::AlongColumn, &Member::kind) == 0) return most_partials;

  Piecewise chunks;
  chunks.pieces.clear();
  for (const auto& [guard, rows] : axes.at(sweep.rows.front()).extent.pieces) {
    chunks.pieces.emplace_back(guard && Guard::at_most(Affine::number(most_partials * rows_a_partial), rows),
                               Affine::number(most_partials));
    chunks.pieces.emplace_back(guard && Guard::at_most({}, rows), floor_div(rows, rows_a_partial) + 1);
  }
  chunks.pieces.emplace_back(Guard::always(), Affine::number(1));
  return chunks;
}

}  // namespace

std::vector<Scratch> Strips::scratch() const {
  Piecewise padded = axes.at(sweep.column).extent;
  for (auto& [_, extent] : padded.pieces) extent = extent + lanes;
  std::vector<Scratch> all;
  for (const Member& member : sweep.members) {
    if (has_partials(member))
      all.push_back({bytes_of(member.equation.value->type), {most_chunks, member.kind == Kind::Total ? 1 : padded}});
  }
  return all;
}

Strips choose_strips(const System& system, const Target& target, Sweep sweep) {
  Strips strips{.axes = axes_of(system, sweep), .lanes = target.vector_bytes};
  std::vector<int64_t> operations(sweep.passes());
  std::vector<int> folds(sweep.passes());
  for (Member& member : sweep.members) {
    if (member.kind == Kind::Row) continue;
    const Expr& value = *(member.equation.value = lowering::narrow_comparisons(member.equation.value));
    strips.lanes =
        std::min({strips.lanes, target.lanes_of(value.type), stationary::lanes_for(target, value, sweep.column)});
    operations[member.pass] += stationary::operations_in(value) + 1;
    folds[member.pass] += folds_lanes(member) ? 1 + int{is_complex(value.type)} : 0;
  }
  const int64_t heaviest = std::ranges::max(operations);
  if (!sweep.rows.empty())
    strips.rows = heaviest * strip_rows <= most_step_operations && std::ranges::max(folds) <= 2 ? strip_rows : 1;
  for (int pass = 0; pass < sweep.passes(); ++pass) {
    const int64_t room =
        std::min<int64_t>(vectors_in_flight / std::max(folds[pass], 1), most_step_operations / (operations[pass] + 1));
    strips.vectors.push_back(static_cast<int>(llvm::bit_floor(std::clamp<uint64_t>(room / strips.rows, 1, 4))));
    strips.step_cycles += operations[pass] / 2;
  }
  strips.most_chunks = most_chunks_of(sweep, strips.axes);
  strips.sweep = std::move(sweep);
  return strips;
}

void emit_strips(const Context& context, const Strips& strips) { StripEmitter(context, strips).emit(); }

}  // namespace systole::native::sweep
