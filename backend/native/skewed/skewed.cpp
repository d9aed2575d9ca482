#include "backend/native/skewed/skewed.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/native/cells.h"
#include "backend/native/skewed/tiles.h"
#include "ir/analysis/storage.h"

namespace systole::native {
namespace skewed {
namespace {

constexpr size_t most_orientations = 4;
constexpr double cycles_to_start_a_line = 6;

class SkewedKernel final : public Kernel {
 public:
  SkewedKernel(const Request& request, Orientation orientation, Schedule schedule)
      : system_(request.plan.system),
        homes_(home_layouts(request.plan, request.group)),
        orientation_(std::move(orientation)),
        schedule_(std::move(schedule)),
        geometry_(request, orientation_, schedule_),
        streamed_bytes_(request.model().streamed_bytes()) {
    for (const int subscript : orientation_.subscripts)
      names_.push_back(subscript_name(system_, request.group, subscript));
    if (!orientation_.is_sheared) return;
    const int lane = orientation_.lane();
    const Vector& row = orientation_.rows[lane - 1];
    const int64_t shear = row[orientation_.subscripts[lane]];
    names_[lane - 1] =
        fmt::format("{}{}{}{}{}", shear < 0 ? "-" : "", std::abs(shear) > 1 ? fmt::format("{}*", std::abs(shear)) : "",
                    names_[lane], row[orientation_.subscripts[lane - 1]] < 0 ? "-" : "+", names_[lane - 1]);
  }

  std::vector<std::string> explain() const override {
    const int lane = orientation_.lane();
    std::vector<std::string> lines{
        fmt::format("every point reads fixed neighbours, so each step of {} runs as lines along {}", names_[step],
                    names_[lane]),
        fmt::format("lanes: {} along {}", schedule_.lanes, names_[lane])};
    if (orientation_.is_sheared)
      lines.back() += fmt::format(", on the diagonals where {} is constant", names_[lane - 1]);
    for (const Ring& ring : schedule_.rings) {
      const std::string& name = system_.variables[ring.variable].name;
      if (ring.is_copy)
        lines.push_back(fmt::format("storage: a copy of {} that runs along the lanes", name));
      else if (ring.planes > 0)
        lines.push_back(fmt::format("storage: {} plane{} of {}{}", ring.planes, ring.planes > 1 ? "s" : "", name,
                                    ring.planes == ring.history ? ", updated in place" : ""));
    }
    std::vector<std::string> leans;
    for (int at = 1; at <= lane; ++at)
      if (schedule_.skews[at] != 0) leans.push_back(fmt::format("{} along {}", schedule_.skews[at], names_[at]));
    lines.push_back(fmt::format("tiles: about {} points, for up to {} steps at a time", geometry_.tile_points,
                                geometry_.block_steps));
    if (!leans.empty()) lines.back() += fmt::format(", each of which moves them by {}", fmt::join(leans, " and "));
    const auto free = std::find(schedule_.is_free.begin() + 1, schedule_.is_free.end(), true);
    lines.push_back(free == schedule_.is_free.end() ? "threads: follow each other over the blocks of steps"
                                                    : fmt::format("threads: share {}, which carries no dependence",
                                                                  names_[free - schedule_.is_free.begin()]));
    return lines;
  }

  Execution execution(const Sizes& sizes) const override {
    const double steps = extent_at(geometry_.box[step].extent, sizes);
    double length = extent_at(geometry_.box.back().extent, sizes);
    if (geometry_.crossing) length = std::min(length, extent_at(*geometry_.crossing, sizes)) / 2;
    return {.lanes = length < schedule_.lanes ? 1.0 : schedule_.lanes,
            .scattered = orientation_.scattered + 2 * orientation_.misfits / steps,
            .streamed_bytes = streamed_bytes_ / std::min<double>(steps, geometry_.block_steps),
            .overhead = cycles_to_start_a_line / length};
  }

  std::vector<Scratch> scratch() const override { return scratch_of(schedule_, geometry_); }
  void emit(Emitter& emitter) const override { emit_tiles(emitter, homes_, schedule_, geometry_); }

 private:
  const System& system_;
  Layouts homes_;
  Orientation orientation_;
  Schedule schedule_;
  Geometry geometry_;
  double streamed_bytes_;
  std::vector<std::string> names_;  ///< Of the coordinates.
};

/// How many dimensions of a plane can be large.
int64_t large_dimensions(const Schedule& schedule) {
  const auto is_long = [&](IndexId coordinate) {
    return coordinate != step && std::ranges::any_of(Axis::spanning(schedule.points, coordinate).extent.pieces,
                                                     [](const auto& piece) { return is_large(piece.second); });
  };
  return std::ranges::count_if(first_indices(schedule.points.tuple_dim()), is_long);
}

}  // namespace
}  // namespace skewed

Offer offer_skewed(const Request& request) {
  const auto uniform = skewed::uniform_equations(request);
  if (const auto* refusal = std::get_if<Refusal>(&uniform)) return *refusal;
  const auto& equations = std::get<std::vector<Equation>>(uniform);
  std::vector<skewed::Orientation> orientations = skewed::orientations_of(request, equations);
  orientations.resize(std::min(orientations.size(), skewed::most_orientations));
  for (skewed::Orientation& orientation : orientations) {
    const auto statements = skewed::statements_of(request, equations, orientation);
    if (const auto* refusal = std::get_if<Refusal>(&statements)) return *refusal;
    std::optional<skewed::Schedule> schedule = skewed::schedule_of(request, std::get<skewed::Statements>(statements));
    if (!schedule) continue;
    if (orientation.rank() > 3 && skewed::large_dimensions(*schedule) > std::max(largest_rank(request.plan.system), 2))
      return Refusal{"a plane would be larger than any input or output"};
    return std::make_unique<skewed::SkewedKernel>(request, std::move(orientation), *std::move(schedule));
  }
  return Refusal{"the points of every line of a step depend on each other"};
}

}  // namespace systole::native
