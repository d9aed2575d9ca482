#include "backend/native/skewed/tiles.h"

#include <algorithm>

#include "backend/native/lanes/placeholder.h"
#include "backend/native/lines.h"
#include "backend/native/nested.h"
#include "backend/native/pipeline.h"
#include "ir/analysis/index_space.h"
#include "ir/analysis/sets.h"
#include "runtime/native/cache.h"

namespace systole::native::skewed {
namespace {

/// Between planes, so that the same point of each falls on another set of the cache.
constexpr int64_t spare_lines = 5;
/// The cache lines along a tile's lanes, for the first cache and for the second.
constexpr int64_t near_tile_lines = 24;
constexpr int64_t far_tile_lines = 128;
/// In a block, if a step is one line or more.
constexpr int64_t line_steps = 256;
constexpr int64_t plane_steps = 32;
constexpr int64_t uncut = INT64_MAX / 4;

RunTimeInterval moved(const RunTimeInterval& interval, Number::Operand back) {
  if (interval.is_one_value()) return RunTimeInterval::of(interval.first.minus(back));
  return {interval.first.minus(back), interval.last.minus(back)};
}

/// The conjuncts that use the coordinate; or, for the step, that use no other.
Guard bounds_on(const Guard& domain, IndexId coordinate) {
  Guard bounds;
  for (const Guard& conjunct : conjuncts_of(domain)) {
    const auto& indices = conjunct.value.indices;
    if (coordinate == step ? indices.empty() || indices.rbegin()->first == step : conjunct.uses(coordinate))
      bounds = bounds && conjunct;
  }
  return bounds;
}

/// Writes the steps of one tile. Its box is in positions, which at its first step are the coordinates plus offsets.
class TileWriter {
 public:
  /// `wrap` is the param that holds the number of sheared lines in a plane.
  TileWriter(Emitter& emitter, Layouts homes, const Schedule& schedule, const Geometry& geometry, ParamId wrap)
      : emitter_(emitter),
        schedule_(schedule),
        geometry_(geometry),
        lane_(static_cast<int>(geometry.box.size()) - 1),
        layouts_(std::move(homes)),
        context_(Context::at_homes(emitter, layouts_)) {
    plane_.axes.assign(geometry.box.begin() + 1, geometry.box.end());
    plane_.axes.back().extent = geometry.pitch;
    if (geometry.crossing) plane_.axes[lane_ - 2] = {lane_ - 1, 0, Affine::param(wrap), true};
    context_.bases.resize(Plane{schedule.rings.size()}.as_variable(emitter.system()));
  }

  void write(const Box& tile) {
    Number elements(emitter_, 1);
    for (const Piecewise& extent : plane_.extents()) elements = elements.times(emitter_.size(extent));
    elements = elements.ceil_over(geometry_.line).plus(spare_lines).times(geometry_.line);
    const Number first_lane(emitter_, emitter_.size(geometry_.box[lane_].first));
    Value* alignment =
        emitter_.builder().CreateAnd(first_lane.minus(emitter_.size(geometry_.aligned)), geometry_.line - 1);

    for_each(emitter_, tile[step], 1, [&](Number now) {
      place_planes(now.minus(emitter_.size(geometry_.box[step].first)), elements, alignment);
      Box box = tile.with(step, now);
      for (int at = 1; at <= lane_; ++at)
        box = box.with(at, moved(tile[at], now.minus(tile[step].first).times(schedule_.skews[at])));
      for (const std::vector<Bundle>& nest : schedule_.nests) {
        if (nest.size() > 1) {
          share_lines(nest, box, 1);
          continue;
        }
        emitter_.when(box.holds(bounds_on(nest.front().domain, step), Box::At::Some),
                      [&] { own_lines(nest.front(), points_of(nest.front(), box), 1); });
      }
    });
  }

 private:
  void place_planes(Number steps_taken, Number elements, Value* alignment) {
    for (const auto& [number, ring] : llvm::enumerate(schedule_.rings)) {
      for (int64_t age = 0; ring.planes > 0 && age <= ring.history; ++age) {
        const VariableId plane = Plane{number, age}.as_variable(emitter_.system());
        const Number slot = steps_taken.plus(ring.planes - age).modulo(ring.planes);
        layouts_[plane] = plane_;
        context_.bases[plane] = lowering::element_address(emitter_.builder(), ring.type, emitter_.scratch(1 + number),
                                                          slot.times(elements).plus(alignment));
      }
    }
  }

  Box points_of(const Bundle& bundle, Box positions) const {
    for (int at = 1; at <= lane_; ++at) positions = positions.with(at, moved(positions[at], bundle.offsets[at]));
    return positions;
  }

  void own_lines(const Bundle& bundle, const Box& box, int coordinate) {
    const RunTimeInterval values = box.where(bounds_on(bundle.domain, coordinate), coordinate, Box::At::Some);
    if (coordinate == lane_) return write_line(bundle, box, values);
    for_each(emitter_, values, 1,
             [&](Number value) { own_lines(bundle, box.with(coordinate, value), coordinate + 1); });
  }

  void share_lines(const std::vector<Bundle>& nest, const Box& positions, int coordinate) {
    if (coordinate == lane_) {
      for (const Bundle& bundle : nest) {
        const Box line = points_of(bundle, positions);
        write_line(bundle, line, line.where(bundle.domain, lane_, Box::At::Some));
      }
      return;
    }
    RunTimeInterval all{{emitter_, uncut}, {emitter_, -uncut}};
    for (const Bundle& bundle : nest) {
      const RunTimeInterval own =
          moved(points_of(bundle, positions).where(bounds_on(bundle.domain, coordinate), coordinate, Box::At::Some),
                -bundle.offsets[coordinate]);
      all = {all.first.at_most(own.first), all.last.at_least(own.last)};
    }
    for_each(emitter_, all, 1,
             [&](Number value) { share_lines(nest, positions.with(coordinate, value), coordinate + 1); });
  }

  void write_line(const Bundle& bundle, const Box& line, RunTimeInterval values) const {
    if (!bundle.lattice.is_always()) {
      Number first = values.end();
      for (int skipped = bundle.stride - 1; skipped >= 0; --skipped) {
        const Number point = values.first.plus(skipped);
        first = point.if_else(Point(emitter_, line.with(lane_, point).corner()).lower(bundle.lattice), first);
      }
      values.first = first;
    }
    LineBody body{[&](Number first, int lanes) { return evaluate(bundle, line.with(lane_, first), lanes); },
                  [&](Number first, int lanes, const Values& results) {
                    store(bundle, line.with(lane_, first), lanes, results);
                  }};
    if (bundle.stride > 1)
      return for_each(emitter_, values, bundle.stride,
                      [&](Number point) { body.store(point, 1, body.evaluate(point, 1)); });
    const auto stored =
        std::ranges::find_if(bundle.statements, [&](const Statement& it) { return layouts_.contains(it.target); });
    if (bundle.is_thick && stored != bundle.statements.end()) {
      body.bytes = bytes_of(stored->value->type);
      body.address = [&](Number point) {
        Value* offset = emitter_.offset(layouts_.at(stored->target),
                                        Point(emitter_, line.with(lane_, point).corner()).lower(stored->element));
        return lowering::element_address(emitter_.builder(), stored->value->type, context_.bases[stored->target],
                                         offset);
      };
    }
    emit_line(emitter_, values, bundle.lanes, body);
  }

  Values evaluate(const Bundle& bundle, const Box& first, int lanes) const {
    Values values;
    VectorPoint point(context_, first, lane_, lanes);
    point.held = [&](const Expr& read) { return values[Placeholder::of(read)->number]; };
    for (const Statement& statement : bundle.statements) values.push_back(point.evaluate(*statement.value));
    return values;
  }

  void store(const Bundle& bundle, const Box& first, int lanes, const Values& values) const {
    VectorPoint point(context_, first, lane_, lanes);
    for (const auto& [statement, value] : llvm::zip(bundle.statements, values))
      if (layouts_.contains(statement.target))
        point.store(statement.target, statement.value->type, statement.element, value);
  }

  Emitter& emitter_;
  const Schedule& schedule_;
  const Geometry& geometry_;
  int lane_;
  Layout plane_;
  Layouts layouts_;
  Context context_;
};

/// Writes the loops over the tiles.
class TileWalk {
 public:
  TileWalk(Emitter& emitter, const Layouts& homes, const Schedule& schedule, const Geometry& geometry)
      : emitter_(emitter),
        builder_(emitter.builder()),
        homes_(homes),
        schedule_(schedule),
        geometry_(geometry),
        lane_(static_cast<int>(geometry.box.size()) - 1),
        whole_(emitter),
        farthest_(geometry.box.size()) {
    for (int at = 0; at <= lane_; ++at) {
      whole_ = whole_.with(at, interval_of(emitter, geometry.box[at]));
      for (const std::vector<Bundle>& nest : schedule.nests)
        for (const Bundle& bundle : nest) farthest_[at] = std::max(farthest_[at], bundle.offsets[at]);
      if (at > 0 && !free_ && schedule.is_free[at]) free_ = at;
    }
  }

  void emit() {
    const Number steps = whole_[step].size().at_least(1);
    const Number shares = free_ ? threads_for(steps).at_most(free_units().at_least(1)) : number(1);
    const Number followers = most_followers().at_most(threads_for(steps.at_most(geometry_.block_steps / 4 + 1)));
    Value* follows = followers.is_above(shares);
    const Number threads = followers.at_least(shares);
    choose_tile(followers.if_else(follows, 1));

    // A follower trails by the lean of a block, and all of them should fit across the plane four times.
    const Number lean = whole_[1].size().over(threads.times(4 * std::max<int64_t>(schedule_.skews[1], 1))).at_least(1);
    const Number longest = lean.if_else(follows, uncut).at_most(geometry_.block_steps);
    const Number turn = threads.if_else(follows, 1);
    const Number block_steps = steps.ceil_over(steps.ceil_over(longest.times(turn)).times(turn));
    const Number blocks = steps.ceil_over(block_steps);
    const Number trail = block_steps.times(schedule_.skews[1]);
    const TaskPipeline pipeline(emitter_, 0, whole_[1].size().plus(trail).plus(farthest_[1] + 1));

    emitter_.parallel_for(blocks.if_else(follows, shares), threads, [&](Value* number_of_task, Value*) {
      const Number task(emitter_, number_of_task);
      const Box part =
          free_ ? share_of(task.if_else(builder_.CreateNot(follows), 0), number(1).if_else(follows, shares)) : whole_;
      for_each(emitter_, {task.if_else(follows, 0), task.if_else(follows, blocks.minus(1))}, 1, [&](Number block) {
        const Box box =
            part.with(step, whole_[step].part_from(whole_[step].first.plus(block.times(block_steps)), block_steps));
        for_each_tile(box, box, 1, [&](const Box& points, const Box& positions) {
          const Number progress = positions[1].end().minus(whole_[1].first);
          emitter_.when(follows, [&] { pipeline.await_previous(task, progress.plus(trail)); });
          cut_further(points, positions, 2);
          emitter_.when(follows, [&] { pipeline.publish(task, progress); });
        });
      });
      emitter_.when(follows, [&] { pipeline.finish(task); });
    });
  }

 private:
  using Visit = std::function<void(const Box& points, const Box& positions)>;

  Number number(int64_t value) const { return {emitter_, value}; }

  Number threads_for(Number steps) const {
    Values work{steps, whole_[lane_].size().ceil_over(schedule_.unit)};
    for (int at = 1; at < lane_; ++at) work.push_back(whole_[at].size());
    return {emitter_, emitter_.threads_for(work)};
  }

  /// The fewest values of a coordinate that are worth cutting off.
  int64_t grain(int coordinate) const { return coordinate == lane_ ? 4 * geometry_.line : 1; }
  Number free_units() const { return whole_[*free_].size().ceil_over(grain(*free_)); }

  Number most_followers() const {
    return lane_ == 1 && !schedule_.cuts_lanes ? number(1) : whole_[1].size().over(8 * grain(1)).at_least(1);
  }

  Box share_of(Number share, Number shares) const {
    const RunTimeInterval& all = whole_[*free_];
    const auto start = [&](Number at) {
      return all.first.plus(free_units().times(at).over(shares).times(grain(*free_)));
    };
    return whole_.with(*free_, RunTimeInterval{start(share), start(share.plus(1)).minus(1).at_most(all.last)});
  }

  /// Lines as long as they may be, and the rest of the cache shared evenly among the other coordinates. A coordinate
  /// that nearly fits isn't cut.
  void choose_tile(Number followers) {
    Number room = number(geometry_.tile_points);
    for (int at = lane_; at > 0; --at) {
      const Number extent = whole_[at].size().at_least(1);
      Number wanted = at == lane_ ? number(geometry_.tile_width) : root(room, at);
      if (at == 1) {
        const Number few = extent.over(followers.times(4 * grain(at))).at_least(1).times(grain(at));
        wanted = wanted.at_most(few).if_else(followers.is_above(1), wanted);
      }
      Value* is_cut = extent.is_above(wanted.plus(wanted.over(2)));
      if (at == lane_ && !schedule_.cuts_lanes) is_cut = builder_.getFalse();
      tile_.insert(tile_.begin(), wanted.if_else(is_cut, uncut));
      room = room.over(wanted.if_else(is_cut, extent)).at_least(1);
    }
  }

  Number root(Number value, int degree) const {
    if (degree == 1) return value;
    llvm::Type* real = builder_.getDoubleTy();
    Value* power = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::pow, builder_.CreateSIToFP(value, real),
                                                  llvm::ConstantFP::get(real, 1.0 / degree));
    return Number(emitter_, builder_.CreateFPToSI(power, builder_.getInt64Ty())).at_least(1);
  }

  /// `points` is round those of the tiles so far, and says which positions of this coordinate they can have.
  void for_each_tile(const Box& points, const Box& positions, int coordinate, const Visit& visit) const {
    const RunTimeInterval values = points.where(bounds_on(geometry_.hull, coordinate), coordinate, Box::At::Some);
    const Number lean =
        points[step].last.minus(points[step].first).times(schedule_.skews[coordinate]).plus(farthest_[coordinate]);
    const RunTimeInterval all{values.first, values.last.plus(lean)};
    Number start = all.first;
    if (coordinate == lane_)
      start = start.minus(builder_.CreateAnd(start.minus(emitter_.size(geometry_.aligned)), geometry_.line - 1));
    const Number size = tile_[coordinate - 1];
    emitter_.loop(start, all.end(), size, [&](Value* first) {
      RunTimeInterval tile = all.part_from({emitter_, first}, size);
      tile.first = tile.first.at_least(all.first);
      visit(points.with(coordinate, RunTimeInterval{tile.first.minus(lean), tile.last}),
            positions.with(coordinate, tile));
    });
  }

  void cut_further(const Box& points, const Box& positions, int coordinate) const {
    if (coordinate > lane_) return run_tile(positions);
    for_each_tile(points, positions, coordinate,
                  [&](const Box& some, const Box& tile) { cut_further(some, tile, coordinate + 1); });
  }

  void run_tile(const Box& positions) const {
    emitter_.poll();
    Values numbers{number(1)};
    if (geometry_.crossing) {
      const Number lines = Number(emitter_, emitter_.size(*geometry_.crossing)).at_least(1);
      Value* zeros = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, lines.minus(1), builder_.getFalse());
      numbers[0] = builder_.CreateShl(number(1), number(64).minus(zeros));
    }
    for (int at = 0; at <= lane_; ++at) numbers.insert(numbers.end(), {positions[at].first, positions[at].last});
    const auto first = static_cast<int>(emitter_.frame().params.size());
    call_apart(emitter_, "tile", numbers, [&](Emitter& inner) {
      Box tile(inner);
      for (int at = 0; at <= lane_; ++at)
        tile = tile.with(
            at, RunTimeInterval{{inner, inner.param(first + 1 + 2 * at)}, {inner, inner.param(first + 2 + 2 * at)}});
      TileWriter(inner, homes_, schedule_, geometry_, first).write(tile);
    });
  }

  Emitter& emitter_;
  lowering::Builder& builder_;
  const Layouts& homes_;
  const Schedule& schedule_;
  const Geometry& geometry_;
  int lane_;
  Box whole_;
  Vector farthest_;           ///< The greatest offset along each coordinate.
  std::optional<int> free_;   ///< A coordinate that threads may share.
  std::vector<Number> tile_;  ///< Its extent along each coordinate but the step.
};

}  // namespace

Geometry::Geometry(const Request& request, const Orientation& orientation, const Schedule& schedule)
    : hull(guard_of(hull_of(schedule.points))),
      aligned(Axis::spanning(schedule.main_points, orientation.lane()).first) {
  for (int at = 0; at < orientation.rank(); ++at) box.push_back(Axis::spanning(schedule.points, at));
  if (orientation.is_sheared) {
    const Affine along = orientation.element()[orientation.subscripts[orientation.lane() - 1]];
    crossing = Axis::spanning(map_of(schedule.points, {along}).range().coalesce(), 0).extent;
  }
  for (const Ring& ring : schedule.rings) {
    line = std::max<int64_t>(line, cache_line / bytes_of(ring.type));
    point_bytes += ring.planes * bytes_of(ring.type);
  }
  point_bytes = std::max<int64_t>(point_bytes, 1);
  pitch = box.back().extent.padded(line);

  // Several passes over a tile in each step are worth the shorter lines that the first cache allows.
  const Target& target = request.target;
  const auto is_pass = [](const std::vector<Bundle>& nest) { return std::ranges::any_of(nest, &Bundle::is_thick); };
  const bool is_one_line = orientation.rank() == 2;
  const bool stays_near =
      is_one_line ||
      (orientation.rank() == 3 && std::ranges::count_if(schedule.nests, is_pass) > 1 && !schedule.is_free.back());
  tile_points = (stays_near ? target.level1_bytes * 2 / 3 : target.level2_bytes / 2) / point_bytes;
  const int64_t lines = is_one_line ? tile_points / line : stays_near ? near_tile_lines : far_tile_lines;
  tile_width = std::max<int64_t>(std::min(lines, tile_points / line), 4) * line;
  block_steps = !is_one_line ? plane_steps : schedule.cuts_lanes ? line_steps : 1;
}

std::vector<Scratch> scratch_of(const Schedule& schedule, const Geometry& geometry) {
  std::vector<Scratch> all{TaskPipeline::counters()};
  for (const Ring& ring : schedule.rings) {
    Scratch planes{ring.planes * bytes_of(ring.type),
                   {},
                   false,
                   ring.planes * (spare_lines + 1) * geometry.line * bytes_of(ring.type)};
    for (size_t at = 1; at + 1 < geometry.box.size(); ++at) planes.extents.push_back(geometry.box[at].extent);
    if (geometry.crossing) {
      planes.extents.back() = *geometry.crossing;
      planes.element_bytes *= 2;
    }
    planes.extents.push_back(geometry.pitch);
    all.push_back(std::move(planes));
  }
  return all;
}

void emit_tiles(Emitter& emitter, const Layouts& homes, const Schedule& schedule, const Geometry& geometry) {
  TileWalk(emitter, homes, schedule, geometry).emit();
}

}  // namespace systole::native::skewed
