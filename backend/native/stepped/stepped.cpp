#include "backend/native/stepped/stepped.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/native/nested.h"
#include "backend/native/stepped/in_place.h"
#include "backend/native/stepped/parts.h"
#include "backend/native/stepped/step.h"
#include "ir/analysis/storage.h"
#include "ir/transform/reductions.h"
#include "ir/traverse.h"

namespace systole::native {
namespace stepped {
namespace {

/// A step with fewer points is over before register tiles and threads have paid for starting them.
constexpr int64_t fewest_tiled_points = 4096;
/// And one with fewer than this is no faster in vectors.
constexpr int64_t fewest_vector_points = 16;
/// The parts of a large step poll for themselves.
constexpr int64_t steps_between_polls = 16;

class SteppedKernel final : public Kernel {
 public:
  SteppedKernel(const Request& request, const Time& time, Step step, std::list<Part> parts, size_t main)
      : step_(std::move(step)),
        parts_(std::move(parts)),
        main_(main),
        direction_(time.direction),
        streamed_bytes_(request.model().streamed_bytes()) {
    for (const Part& part : parts_)
      std::ranges::move(scratch_within(request.plan.system, part.plan.system, *part.kernel),
                        std::back_inserter(parts_scratch_));
    make_whole(whole_, request, step_.plan);
    for (const Planes& planes : step_.planes)
      if (can_run_in_place(parts_, planes)) in_place_.insert(planes.variable);
    const Equation& equation = request.plan.system.equations[request.group.equations[main]];
    const Affine now = time.step_of(equation.variable, equation.subscripts);
    time_name_ = now.indices.empty() ? "time" : system().indices[now.indices.begin()->first].name;
  }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines{fmt::format("each step of {} fills a plane from those before it", time_name_)};
    for (const Planes& planes : step_.planes) {
      lines.push_back(fmt::format("storage: {} plane{} of {}", planes.by_age.size(),
                                  planes.by_age.size() > 1 ? "s" : "", system().variables[planes.variable].name));
      if (in_place_.contains(planes.variable)) lines.back() += ", of which a large step overwrites the older";
    }
    for (const Part& part : parts_) {
      if (part.shape == "general") continue;
      std::vector<std::string> names;
      for (const VariableId variable : part.plan.groups.front().variables)
        names.push_back(part.plan.system.variables[variable].name);
      lines.push_back(fmt::format("in a step, {}: {} shape", fmt::join(names, ", "), part.shape));
      for (const std::string& line : part.kernel->explain()) lines.push_back("  " + line);
    }
    lines.push_back(
        fmt::format("a step of fewer than {} points runs a vector at a time, on one thread", fewest_tiled_points));
    return lines;
  }

  Execution execution(const Sizes& sizes) const override {
    Sizes inner = sizes;
    inner.resize(main_part().plan.system.params.size(), 1 << 10);
    Execution execution = main_part().kernel->execution(inner);
    execution.in_memory = 1;
    execution.streamed_bytes += streamed_bytes_;
    return execution;
  }

  /// The parts' memory, then the planes.
  std::vector<Scratch> scratch() const override {
    std::vector<Scratch> all = parts_scratch_;
    for (const VariableId plane : all_planes()) {
      all.push_back({bytes_of(system().variables[plane].type), step_.plan.homes[plane].layout.extents()});
    }
    return all;
  }

  void emit(Emitter& emitter) const override {
    const Values& scratch = emitter.frame().scratch;
    const Values memory(scratch.end() - std::ssize(all_planes()), scratch.end());
    const auto [begin, end] = all_steps(emitter);
    emitter.loop(begin, end, emitter.number(1), memory, [&](Value* now, const Values& planes) {
      emitter.rarely(emitter.builder().CreateIsNull(emitter.builder().CreateAnd(now, steps_between_polls - 1)),
                     [&] { emitter.poll(); });
      Emitter::Frame frame = emitter.frame();
      frame.params.push_back(now);
      frame.homes.resize(step_.plan.homes.size());
      for (const auto& [plane, address] : llvm::zip(all_planes(), planes)) frame.homes[plane] = address;
      Emitter step(emitter.arithmetic(), step_.plan, frame);
      return aged(step.builder(), planes, emit_step(step));
    });
  }

 private:
  const System& system() const { return step_.plan.system; }
  const Part& main_part() const { return *std::ranges::find_if(parts_, &Part::is_main); }

  std::vector<VariableId> all_planes() const {
    std::vector<VariableId> all;
    for (const Planes& planes : step_.planes) all.insert(all.end(), planes.by_age.begin(), planes.by_age.end());
    return all;
  }

  /// Each variable's oldest plane becomes its newest, unless the parts ran and overwrote it.
  Values aged(lowering::Builder& builder, const Values& before, Value* ran_parts) const {
    Values addresses = before;
    auto first = addresses.begin();
    for (const Planes& planes : step_.planes) {
      const auto end = first + std::ssize(planes.by_age);
      std::rotate(first, end - 1, end);
      for (auto at = std::exchange(first, end); in_place_.contains(planes.variable) && at != end; ++at)
        *at = builder.CreateSelect(ran_parts, before[at - addresses.begin()], *at);
    }
    return addresses;
  }

  /// [begin, end)
  std::pair<Value*, Value*> all_steps(Emitter& emitter) const {
    lowering::Builder& builder = emitter.builder();
    Value* begin = emitter.number(INT64_MAX);
    Value* end = emitter.number(INT64_MIN);
    for (const Planes& planes : step_.planes) {
      Value* first = emitter.size(planes.time.first);
      begin = emitter.min(begin, first);
      end = emitter.max(end, builder.CreateAdd(first, emitter.size(planes.time.extent)));
    }
    if (direction_ > 0) return {begin, end};
    return {builder.CreateSub(emitter.number(1), end), builder.CreateSub(emitter.number(1), begin)};
  }

  /// Those in the ranges of the main equation's indices, up to fewest_tiled_points.
  Value* count_points(Emitter& step) const {
    Value* points = step.number(1);
    for (const IndexId index : term_indices(system().equations[main_])) {
      Value* extent = step.size(system().indices[index].range.extent());
      points = step.min(step.builder().CreateMul(points, extent), step.number(fewest_tiled_points));
    }
    return points;
  }

  /// Returns whether it ran as parts.
  Value* emit_step(Emitter& step) const {
    Value* points = count_points(step);
    const auto has_points = [&](int64_t least) { return step.builder().CreateICmpSGE(points, step.number(least)); };
    const auto emit_parts = [&] {
      Emitter::Frame frame = step.frame();
      for (const Planes& planes : step_.planes)
        if (in_place_.contains(planes.variable)) frame.homes[planes.by_age[0]] = frame.homes[planes.by_age[1]];
      Emitter parts(step.arithmetic(), step_.plan, frame);
      size_t scratch = 0;
      for (const Part& part : parts_) {
        const auto any = [&] { call(parts, part, *part.kernel, scratch); };
        const auto small = [&] { call(parts, part, *part.small_kernel, scratch); };
        part.small_kernel ? step.when(has_points(fewest_tiled_points), any, small) : any();
        scratch += part.kernel->scratch().size();
      }
    };
    Value* is_steady = Point(step).lower(main_part().steps);
    Value* runs_parts = step.builder().CreateAnd(is_steady, has_points(fewest_vector_points));
    step.when(runs_parts, emit_parts, [&] { call(step, whole_, *whole_.kernel, 0); });
    return runs_parts;
  }

  static void call(Emitter& step, const Part& part, const Kernel& kernel, size_t first_scratch) {
    step.when(Point(step).lower(part.steps), [&] {
      InnerFrame frame{.first_scratch = first_scratch};
      for (const ExprPtr& value : part.steering) frame.params.push_back(Point(step).lower(*value));
      call_within(step, part.plan, kernel, frame);
    });
  }

  Step step_;
  std::list<Part> parts_;
  Part whole_;
  std::set<VariableId> in_place_;
  size_t main_;  ///< Among the step's equations.
  int64_t direction_;
  double streamed_bytes_;
  std::vector<Scratch> parts_scratch_;
  std::string time_name_;
};

/// Those of the equation's terms, without one that counts the steps.
std::vector<IndexId> indices_in_step(const Equation& equation, const Time& time) {
  std::vector<IndexId> indices = term_indices(equation);
  const Affine now = time.step_of(equation.variable, equation.subscripts);
  if (!now.indices.empty()) std::erase(indices, now.indices.begin()->first);
  return indices;
}

bool is_small_at_all_sizes(const System& system, const std::vector<IndexId>& indices) {
  int64_t points = 1;
  for (const IndexId index : indices) {
    const Affine extent = system.indices[index].range.extent();
    if (is_large(extent)) return false;
    points *= extent.constant;
    if (is_large(Affine::number(points))) return false;
  }
  return true;
}

/// Whether some subscript numbers problems that never read each other. The general shape finishes one of those at a
/// time, while it is in the cache.
bool has_independent_problems(const System& system, const Group& group, int rank) {
  std::vector<bool> independent(rank, true);
  for (const size_t at : group.equations) {
    const Equation& equation = system.equations[at];
    for (const ExprPtr& read : group.reads_in(equation.value)) {
      if (std::ssize(equation.subscripts) != rank || std::ssize(read->affine) != rank) return false;
      for (int at = 0; at < rank; ++at)
        independent[at] = independent[at] && equation.subscripts[at] == read->affine[at];
    }
  }
  return std::ranges::count(independent, true) > 0;
}

}  // namespace
}  // namespace stepped

Execution stepped_at_best(const Request& request, const Sizes&) {
  const CostModel model = request.model();
  return {.lanes = static_cast<double>(model.lanes()), .streamed_bytes = model.streamed_bytes()};
}

Offer offer_stepped(const Request& request) {
  const System& system = request.plan.system;
  const Group& group = request.group;
  const auto large_indices = [&](const std::vector<IndexId>& indices) {
    return std::ranges::count_if(indices, [&](IndexId id) { return is_large(system.indices[id].range.extent()); });
  };
  const auto weight = [&](size_t at) {
    const Equation& equation = system.equations[at];
    return std::tuple(group.is_read_by(*equation.value), large_indices(term_indices(equation)),
                      term_indices(equation).size(), reads_of(equation).size());
  };
  const auto heaviest = std::ranges::max_element(group.equations, {}, weight);
  const size_t main = heaviest - group.equations.begin();
  const Equation& equation = system.equations[*heaviest];

  const std::vector<stepped::Time> times = stepped::times_of(system, group, equation.variable);
  if (times.empty()) return Refusal{"no subscript counts steps that read only the last few"};
  const std::vector<IndexId> in_step = stepped::indices_in_step(equation, times.front());
  if (stepped::is_small_at_all_sizes(system, in_step)) return Refusal{"its steps are small at all sizes"};
  if (large_indices(in_step) - large_indices(equation.value->indices) > std::max(largest_rank(system), 2))
    return Refusal{"a plane would be larger than any input or output"};
  if (equation.value->kind != Expr::Kind::Reduce &&
      stepped::has_independent_problems(system, group, system.variables[equation.variable].rank)) {
    return Refusal{"it holds independent problems, which are better run one by one"};
  }
  for (const stepped::Time& time : times) {
    std::optional<stepped::Step> step = stepped::step_of(request.plan, group, time);
    if (!step) continue;
    if (std::list<stepped::Part> parts = stepped::parts_of(request, *step, main); !parts.empty())
      return std::make_unique<stepped::SteppedKernel>(request, time, std::move(*step), std::move(parts), main);
  }
  return Refusal{"the points of one step depend on each other"};
}

}  // namespace systole::native
