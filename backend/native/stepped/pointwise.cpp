#include "backend/native/stepped/pointwise.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/lines.h"
#include "backend/native/nested.h"
#include "backend/native/stationary/tiling.h"
#include "ir/analysis/index_space.h"

namespace systole::native::stepped {
namespace {

/// Threads never share a cache line of a single row.
constexpr int64_t fewest_shared_points = 64;

class PointwiseKernel final : public Kernel {
 public:
  /// The last of the loops is along the lanes.
  PointwiseKernel(const Request& request, std::vector<IndexId> loops)
      : system_(request.plan.system),
        equation_(system_.equations.front()),
        layouts_(home_layouts(request.plan, request.group)),
        loops_(std::move(loops)),
        box_(IndexSpace(system_, equation_.indices).bounding_box(equation_.domain, equation_.indices)),
        lanes_(std::min(
            request.model().lanes(),
            stationary::lanes_for(request.target, *lowering::narrow_comparisons(equation_.value), loops_.back()))) {}

  std::vector<std::string> explain() const override {
    return {fmt::format("lines of {} {} lanes along {}", lanes_, name_of(equation_.value->type),
                        system_.indices[loops_.back()].name),
            fmt::format("threads share {}, where the work pays for them", system_.indices[loops_.front()].name)};
  }

  Execution execution(const Sizes&) const override { return {.lanes = static_cast<double>(lanes_)}; }

  void emit(Emitter& emitter) const override {
    Values work{emitter.number(1 + static_cast<int64_t>(operation_cycles(*equation_.value)))};
    for (const IndexId index : loops_)
      work.push_back(Box(emitter).bounds(box_, index).size().ceil_over(index == loops_.back() ? lanes_ : 1));
    const Number threads(emitter, emitter.threads_for(work));
    const RunTimeInterval all = Box(emitter).bounds(box_, loops_.front());
    const int64_t grain = loops_.size() == 1 ? fewest_shared_points : 1;
    const Number share = all.size().ceil_over(threads.times(grain)).times(grain);
    emitter.parallel_for(threads, threads, [&](Value* task, Value*) {
      const RunTimeInterval part = all.part_from(all.first.plus(share.times(task)), share);
      call_apart(emitter, "lines", {part.first, part.last}, [&](Emitter& inner) {
        Box box(inner);
        for (const IndexId index : loops_) box = box.with(index, box.bounds(box_, index));
        const Values& params = inner.frame().params;
        box = box.with(loops_.front(), RunTimeInterval{{inner, params.end()[-2]}, {inner, params.back()}});
        emit_loops(Context::at_homes(inner, layouts_), box, 0);
      });
    });
  }

 private:
  void emit_loops(const Context& context, const Box& box, size_t depth) const {
    Emitter& emitter = context.emitter;
    const IndexId index = loops_[depth];
    const RunTimeInterval values = box.where(equation_.domain, index, Box::At::Some);
    if (depth + 1 < loops_.size())
      return for_each(emitter, values, 1,
                      [&](Number value) { emit_loops(context, box.with(index, value), depth + 1); });
    const Type type = equation_.value->type;
    const auto point = [&](Number first, int lanes) {
      return VectorPoint(context, box.with(index, first), index, lanes);
    };
    emit_line(
        emitter, values, lanes_,
        {[&](Number first, int lanes) { return Values{point(first, lanes).evaluate(*equation_.value)}; },
         [&](Number first, int lanes, const Values& results) {
           point(first, lanes).store(equation_.variable, type, equation_.subscripts, results[0]);
         },
         [&](Number first) { return emitter.address(equation_.variable, point(first, 1).lower(equation_.subscripts)); },
         bytes_of(type)});
  }

  const System& system_;
  const Equation& equation_;
  Layouts layouts_;
  std::vector<IndexId> loops_;
  Guard box_;
  int lanes_;
};

}  // namespace

std::unique_ptr<Kernel> make_pointwise_kernel(const Request& request) {
  const Plan& plan = request.plan;
  const Equation& equation = plan.system.equations.front();
  const Expr& value = *equation.value;
  const auto is_bound = [](const Guard& it) { return it.kind == Guard::Kind::NonNegative && it.value.is_linear(); };
  if (plan.system.equations.size() > 1 || value.kind == Expr::Kind::Reduce || contains(value, Expr::Kind::Pick) ||
      request.group.is_read_by(value) || !plan.homes[equation.variable].kept.is_always() ||
      !std::ranges::all_of(conjuncts_of(equation.domain), is_bound))
    return nullptr;
  std::vector<IndexId> loops = equation.indices;
  const auto lane = std::ranges::find_if(loops, [&](IndexId index) {
    return stride_along(plan.homes[equation.variable].layout, equation.subscripts, index) == 1 &&
           !any_node(value, [&](const Expr& node) {
             return node.kind == Expr::Kind::Read &&
                    !is_short(stride_along(plan.homes[node.variable].layout, node.affine, index));
           });
  });
  if (lane == loops.end()) return nullptr;
  std::rotate(lane, lane + 1, loops.end());
  return std::make_unique<PointwiseKernel>(request, std::move(loops));
}

}  // namespace systole::native::stepped
