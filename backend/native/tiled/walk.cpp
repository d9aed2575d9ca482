#include "backend/native/tiled/walk.h"

#include <algorithm>

#include "backend/native/stationary/blocks.h"
#include "ir/analysis/index_space.h"

namespace systole::native::tiled {
namespace {

/// A box this thin along the coordinates that matter is also cut to `cached_extent` along the others, so that the many
/// small boxes in it find their data in the nearest cache.
constexpr int thin_extent = 32;
constexpr int cached_extent = 128;
/// Threads get whole multiples of this many values of a coordinate.
constexpr int share_unit = 32;

/// The longest of some coordinates of a box.
struct LongestExtent {
  Number position;  ///< In Placement::coordinates.
  Number extent;    ///< 0 if there are none.
};

/// A box that is long along i meets both `j < i` and `i - w <= k`, however far j is from k. This adds `j - w < k`.
Guard with_implied_bands(const Guard& domain) {
  const std::vector<Guard> bounds = conjuncts_of(domain);
  Guard all = domain;
  for (auto one = bounds.begin(); one != bounds.end(); ++one) {
    for (auto other = bounds.begin(); other != one; ++other) {
      const Affine implied = one->value + other->value;
      const auto is_opposite = [&](const Guard& bound) { return (-bound.value).indices == implied.indices; };
      if (one->value.indices.size() == 2 && other->value.indices.size() == 2 && implied.indices.size() == 2 &&
          std::ranges::any_of(bounds, is_opposite))
        all = all && Guard::at_most({}, implied);
    }
  }
  return all;
}

class Walk {
 public:
  Walk(const Context& context, const Schedule& schedule)
      : context_(context),
        emitter_(context.emitter),
        builder_(emitter_.builder()),
        schedule_(schedule),
        placement_(schedule.placement),
        coordinates_(placement_.coordinates) {}

  void emit() {
    Box space(emitter_);
    for (const IndexId coordinate : coordinates_)
      space = space.with(coordinate, space.bounds(schedule_.box, coordinate));
    find_origins();
    descend(space, [&](const Box& box, const Halve& halve) { share(box, halve); });
  }

 private:
  /// Puts the two halves of the current box, cut across the coordinate at that position, among those to visit.
  using Halve = std::function<void(Number position)>;

  Number number(int64_t value) const { return {emitter_, value}; }

  /// Coordinates that run the same way are cut at the same values, so that a diagonal crosses few boxes.
  void find_origins() {
    for (const IndexId coordinate : coordinates_) {
      Number origin = Box(emitter_).bounds(schedule_.main_box, coordinate).first;
      for (const IndexId other : coordinates_) {
        if (other == coordinate || placement_.reversed.contains(other) != placement_.reversed.contains(coordinate))
          continue;
        origin = origin.at_most(Box(emitter_).bounds(schedule_.main_box, other).first);
      }
      origins_.emplace(coordinate, origin);
    }
  }

  /// The start of the upper half: the value whose distance from the origin is divisible by the highest power of two.
  Number middle_of(const RunTimeInterval& interval, Number origin) const {
    Value* last = interval.last.minus(origin);
    Value* differing = builder_.CreateOr(builder_.CreateXor(interval.first.minus(origin), last), 1);
    Value* leading = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, differing, builder_.getTrue());
    return origin.plus(builder_.CreateAnd(last, builder_.CreateAShr(number(INT64_MIN), leading)));
  }

  /// Visits the box, and then any halves that a visit asks for, unless they have no points. It keeps its own stack.
  void descend(const Box& start, const std::function<void(const Box&, const Halve&)>& visit) {
    llvm::Type* word = builder_.getInt64Ty();
    const int64_t words = 2 * std::ssize(coordinates_);
    // Each cut settles a bit of a coordinate, and leaves one more box waiting.
    Value* stack = emitter_.local(llvm::ArrayType::get(word, (64 * coordinates_.size() + 1) * words));
    Value* height = emitter_.local(word, number(0));
    const auto top = [&] { return Number(emitter_, builder_.CreateLoad(word, height)); };
    const auto slot = [&](Number base, size_t at) { return builder_.CreateGEP(word, stack, {base.plus(at)}); };
    const auto push = [&](const Box& box) {
      const Number base = top();
      for (const auto& [at, coordinate] : llvm::enumerate(coordinates_)) {
        builder_.CreateStore(box[coordinate].first, slot(base, 2 * at));
        builder_.CreateStore(box[coordinate].last, slot(base, 2 * at + 1));
      }
      builder_.CreateStore(base.plus(words), height);
    };
    const auto pop = [&] {
      const Number base = top().minus(words);
      const auto load = [&](size_t at) { return Number(emitter_, builder_.CreateLoad(word, slot(base, at))); };
      Box box(emitter_);
      for (const auto& [at, coordinate] : llvm::enumerate(coordinates_)) {
        box = box.with(coordinate, RunTimeInterval{load(2 * at), load(2 * at + 1)});
      }
      builder_.CreateStore(base, height);
      return box;
    };

    push(start);
    llvm::Function* function = &emitter_.function();
    auto* next = llvm::BasicBlock::Create(emitter_.context(), "box", function);
    builder_.CreateBr(next);
    builder_.SetInsertPoint(next);
    const Box box = pop();
    emitter_.when(has_points(box), [&] {
      visit(box, [&](Number position) {
        const auto [lower, upper] = halves(box, position);
        push(upper);
        push(lower);
      });
    });
    auto* done = llvm::BasicBlock::Create(emitter_.context(), "walked", function);
    builder_.CreateCondBr(top().is_above(0), next, done);
    builder_.SetInsertPoint(done);
  }

  std::pair<Box, Box> halves(const Box& box, Number position) const {
    std::pair parts(box, box);
    for (const auto& [at, coordinate] : llvm::enumerate(coordinates_)) {
      const RunTimeInterval& whole = box[coordinate];
      const Number middle = middle_of(whole, origins_.at(coordinate));
      Value* is_cut = position.equals(at);
      parts.first =
          parts.first.with(coordinate, RunTimeInterval{whole.first, middle.minus(1).if_else(is_cut, whole.last)});
      parts.second = parts.second.with(coordinate, RunTimeInterval{middle.if_else(is_cut, whole.first), whole.last});
    }
    return parts;
  }

  Value* has_points(const Box& box) const {
    Guard any = Guard::never();
    for (const Statement& statement : placement_.statements) any = any || with_implied_bands(statement.equation.domain);
    Value* result = box.holds(any, Box::At::Some);
    for (const IndexId coordinate : coordinates_) result = builder_.CreateAnd(result, box[coordinate].has_values());
    return result;
  }

  /// Whether a dependence may join two points of the box that differ along the coordinate.
  Value* carries(const Box& box, IndexId coordinate) const { return has_pair(box, schedule_.carried.at(coordinate)); }

  Value* has_pair(const Box& box, const Guard& guard) const {
    Box pairs = box;
    for (const IndexId each : coordinates_) pairs = pairs.with(as_source(each), box[each]);
    return pairs.holds(guard, Box::At::Some);
  }

  /// Whether the edge of some statement's domain may cross the box at an angle to the coordinate.
  Value* has_edge_across(const Box& box, IndexId coordinate) const {
    Value* result = builder_.getFalse();
    for (const Statement& statement : placement_.statements) {
      Guard edges;
      for (const Guard& conjunct : conjuncts_of(statement.equation.domain)) {
        if (conjunct.uses(coordinate)) edges = edges && conjunct;
      }
      Value* is_crossed = builder_.CreateNot(box.holds(edges, Box::At::Every));
      result = builder_.CreateOr(builder_.CreateAnd(box.holds(statement.equation.domain, Box::At::Some), is_crossed),
                                 result);
    }
    return result;
  }

  /// Whether the slant of some update may cross the box at an angle to the coordinate.
  Value* has_slant_across(const Box& box, IndexId coordinate) const {
    Value* result = builder_.getFalse();
    for (const Update& update : schedule_.updates)
      if (update.slant.uses(coordinate))
        result = builder_.CreateOr(builder_.CreateNot(box.holds(update.slant, Box::At::Every)), result);
    return result;
  }

  LongestExtent longest(const Box& box, const std::function<Value*(IndexId)>& counts) const {
    LongestExtent best{number(0), number(0)};
    for (const auto& [at, coordinate] : llvm::enumerate(coordinates_)) {
      const Number extent = box[coordinate].size().if_else(counts(coordinate), 0);
      Value* is_shorter = extent.is_below(best.extent);
      best = {best.position.if_else(is_shorter, at), best.extent.if_else(is_shorter, extent)};
    }
    return best;
  }

  LongestExtent longest(const Box& box) const {
    return longest(box, [&](IndexId) { return builder_.getTrue(); });
  }

  /// On the calling thread: hands the box to as many threads as it pays for, once it can be shared among them.
  void share(const Box& box, const Halve& halve) {
    Values work;
    for (const IndexId coordinate : coordinates_) {
      work.push_back(
          box[coordinate].size().ceil_over(coordinate == placement_.lane_coordinate ? schedule_.lanes[0] : 1));
    }
    const Number threads(emitter_, emitter_.threads_for(work));
    const LongestExtent free =
        longest(box, [&](IndexId coordinate) { return builder_.CreateNot(carries(box, coordinate)); });
    const Number units = free.extent.ceil_over(share_unit).at_least(1);
    const auto run_shares = [&] {
      const Number shares = threads.at_most(units);
      emitter_.parallel_for(shares, shares, [&](Value* task, Value* worker) {
        const auto start = [&](Number at) { return units.times(at).over(shares).times(share_unit); };
        Box part = box;
        for (const auto& [at, coordinate] : llvm::enumerate(coordinates_)) {
          const RunTimeInterval& whole = box[coordinate];
          Value* is_cut = builder_.CreateAnd(free.position.equals(at), shares.is_above(1));
          const Number first = whole.first.plus(start({emitter_, task}));
          const Number last = whole.first.plus(start(Number(emitter_, task).plus(1))).minus(1).at_most(whole.last);
          part = part.with(coordinate,
                           RunTimeInterval{first.if_else(is_cut, whole.first), last.if_else(is_cut, whole.last)});
        }
        descend(part, [&](const Box& inner, const Halve& halve_inner) { run(inner, halve_inner, worker); });
      });
    };
    const LongestExtent any = longest(box);
    Value* must_wait = builder_.CreateAnd({threads.is_above(1), units.equals(1), any.extent.is_above(share_unit)});
    // Equal shares of a triangle aren't equal work. Halving leaves most of it in rectangles.
    const LongestExtent slanted = longest(box, [&](IndexId coordinate) { return has_slant_across(box, coordinate); });
    Value* is_uneven = builder_.CreateAnd(
        {threads.is_above(1), slanted.extent.is_above(cached_extent), slanted.extent.times(2).is_above(free.extent)});
    emitter_.when(
        builder_.CreateOr(must_wait, is_uneven), [&] { halve(any.position.if_else(must_wait, slanted.position)); },
        run_shares);
  }

  /// Whether register tiles can run the update's points in the box.
  Value* suits(const Box& box, const Update& update) const {
    Values conditions{box.holds(update.bounds, Box::At::Every), box.holds(update.slant, Box::At::Some)};
    for (const size_t number : llvm::drop_begin(update.statements))
      conditions.push_back(box.holds(placement_.statements[number].equation.domain, Box::At::Every));
    for (const IndexId coordinate : coordinates_) {
      if (coordinate == update.tiling.nest.flow) {
        conditions.push_back(box[coordinate].size().modulo(update.tiling.rows).equals(0));
      } else if (coordinate != update.tiling.step_index()) {
        conditions.push_back(builder_.CreateNot(carries(box, coordinate)));
      }
    }
    return builder_.CreateAnd(conditions);
  }

  void run_tiles(Box box, const Update& update, Value* worker) {
    for (const IndexId coordinate : coordinates_)
      if (update.slant.uses(coordinate)) box = box.with(coordinate, box.where(update.slant, coordinate, Box::At::Some));
    const auto run_with = [&](const stationary::Tiling& tiling) {
      emitter_.outline("tiles", [&] { stationary::emit_nest_part(context_, tiling, box, worker); });
    };
    if (!update.of_few_rows) return run_with(update.tiling);
    const stationary::Tiling& thin = *update.of_few_rows;
    emitter_.when(
        builder_.CreateOr(box[thin.row_index].size().is_above(cached_extent / 2),
                          box[thin.lane_index].size().is_above(cached_extent)),
        [&] { run_with(update.tiling); }, [&] { run_with(*update.of_few_rows); });
  }

  /// On one thread. If no statement of the box needs another, and those that don't lie on a face suit register tiles,
  /// each runs apart. Otherwise the box is halved, or if it is small runs as it is.
  void run(const Box& box, const Halve& halve, Value* worker) {
    Values left;  // By statement, whether it has points in the box that no tiles take.
    for (const Statement& statement : placement_.statements)
      left.push_back(box.holds(statement.equation.domain, Box::At::Some));
    Values obstacles;
    for (const Ordering& crossing : schedule_.crossings)
      obstacles.push_back(
          builder_.CreateAnd({left[crossing.source], left[crossing.sink], has_pair(box, crossing.pairs)}));
    const Values present = left;
    Values is_tiled;
    for (const Update& update : schedule_.updates) {
      is_tiled.push_back(suits(box, update));
      for (const size_t number : update.statements) is_tiled.back() = builder_.CreateAnd(is_tiled.back(), left[number]);
      for (const size_t number : update.statements)
        left[number] = builder_.CreateAnd(left[number], builder_.CreateNot(is_tiled.back()));
    }
    for (size_t number = 0; number < left.size(); ++number)
      if (!schedule_.is_flat[number]) obstacles.push_back(left[number]);
    obstacles.push_back(builder_.getFalse());
    Value* is_tangled = builder_.CreateOr(obstacles);

    Value* has_lines = emitter_.local(builder_.getInt1Ty(), builder_.CreateOr(builder_.CreateOr(left), is_tangled));
    emitter_.when(
        is_tangled, [&] { halve_if_large(box, halve, [&] { builder_.CreateStore(builder_.getFalse(), has_lines); }); },
        [&] {
          for (size_t at = 0; at < is_tiled.size(); ++at)
            emitter_.when(is_tiled[at], [&] { run_tiles(box, schedule_.updates[at], worker); });
        });
    emitter_.when(builder_.CreateLoad(builder_.getInt1Ty(), has_lines), [&] {
      for (size_t number = 0; number < left.size(); ++number)
        left[number] = builder_.CreateSelect(is_tangled, present[number], left[number]);
      emitter_.poll();
      emitter_.outline("points", [&] { run_points(box, left); });
    });
  }

  /// Whether values pass across the rows of what would be a register tile. No cut along the lanes changes that, so the
  /// box's lines are better left long.
  Value* is_panel(const Box& box) const {
    if (schedule_.updates.empty() || schedule_.updates.front().tiling.nest.flow) return builder_.getFalse();
    const stationary::Tiling& tiling = schedule_.updates.front().tiling;
    const bool has_rows =
        tiling.lane_index == placement_.lane_coordinate && schedule_.carried.contains(tiling.row_index);
    return has_rows ? carries(box, tiling.row_index) : builder_.getFalse();
  }

  void halve_if_large(const Box& box, const Halve& halve, const std::function<void()>& if_halved) {
    Value* keeps_lines = is_panel(box);
    const LongestExtent mixed = longest(box, [&](IndexId coordinate) {
      Value* matters = builder_.CreateOr(carries(box, coordinate), has_edge_across(box, coordinate));
      return coordinate == placement_.lane_coordinate ? builder_.CreateAnd(matters, builder_.CreateNot(keeps_lines))
                                                      : matters;
    });
    const LongestExtent any = longest(box);
    Value* cuts_for_cache = builder_.CreateAnd(
        {mixed.extent.is_above(1), mixed.extent.is_below(thin_extent + 1), any.extent.is_above(cached_extent)});
    emitter_.when(builder_.CreateOr(cuts_for_cache, mixed.extent.is_above(small_extent)), [&] {
      halve(any.position.if_else(cuts_for_cache, mixed.position));
      if_halved();
    });
  }

  /// Loops over the coordinates, each only where the guard may hold.
  void loop_over(const Box& box, std::span<const IndexId> loops, const Guard& guard,
                 const std::function<void(const Box&)>& body) {
    if (loops.empty()) {
      body(box);
      return;
    }
    for_each(emitter_, box.where(guard, loops.front(), Box::At::Some), 1,
             [&](Number value) { loop_over(box.with(loops.front(), value), loops.subspan(1), guard, body); });
  }

  /// Of the statements that are wanted.
  void run_points(const Box& box, const Values& wanted) {
    loop_over(box, schedule_.shared_loops, Guard::always(), [&](const Box& step) {
      for (const size_t statement : schedule_.order) {
        if (schedule_.copies.contains(statement)) continue;
        const Equation& equation = placement_.statements[statement].equation;
        emitter_.when(wanted[statement], [&] {
          loop_over(step, schedule_.own_loops, equation.domain, [&](const Box& line) { run_line(line, statement); });
        });
      }
    });
  }

  /// The box has one value of each coordinate but that of the lanes.
  void run_line(const Box& line, size_t statement) {
    const Equation& equation = placement_.statements[statement].equation;
    const IndexId lane = placement_.lane_coordinate;
    Guard scattered;
    for (const Guard& conjunct : conjuncts_of(equation.domain)) {
      if (conjunct.uses(lane) && !is_bound_on(conjunct, lane)) scattered = scattered && conjunct;
    }
    std::vector<const Equation*> stores{&equation};
    for (const auto& [copy, source] : schedule_.copies)
      if (source == statement) stores.push_back(&placement_.statements[copy].equation);
    const Type type = equation.value->type;
    const auto run = [&](Number first, int lanes, Value* mask) {
      VectorPoint point = VectorPoint(context_, line.with(lane, first), lane, lanes, mask).where(scattered);
      Value* value = point.evaluate(*equation.value);
      for (const Equation* store : stores) point.store(store->variable, type, store->subscripts, value);
    };

    const int lanes = schedule_.lanes[statement];
    const RunTimeInterval points = line.where(equation.domain, lane, Box::At::Some);
    if (!schedule_.crosses_rows[statement] && emitter_.arithmetic().target.has_lane_masks)
      return for_each_vector(emitter_, points, lanes, [&](Number first, Value* mask) { run(first, lanes, mask); });
    // Lanes that lie apart are slow to mask, and so is any store without mask registers.
    const Number rest = points.first.plus(points.size().over(lanes).times(lanes));
    for_each(emitter_, {points.first, rest.minus(1)}, lanes, [&](Number first) { run(first, lanes, nullptr); });
    if (lanes > 1) for_each(emitter_, {rest, points.last}, 1, [&](Number first) { run(first, 1, nullptr); });
  }

  const Context& context_;
  Emitter& emitter_;
  lowering::Builder& builder_;
  const Schedule& schedule_;
  const Placement& placement_;
  const std::vector<IndexId>& coordinates_;
  std::map<IndexId, Number> origins_;
};

}  // namespace

void emit_walk(const Context& context, const Schedule& schedule) { Walk(context, schedule).emit(); }

}  // namespace systole::native::tiled
