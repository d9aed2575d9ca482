#include "backend/native/delayed/delayed.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/cells.h"
#include "backend/native/delayed/updates.h"
#include "backend/native/lanes/boxes.h"
#include "backend/native/nested.h"
#include "ir/analysis/sets.h"

namespace systole::native {
namespace delayed {
namespace {

/// More steps make each slice catch up with more, and fewer make more passes over the plane.
constexpr int64_t block_steps = 32;

/// Its inner plans have four more params: the block's first step, the step that is next, and the first and last row
/// that a thread updates.
class DelayedKernel final : public Kernel {
 public:
  DelayedKernel(const Request& request, Updates updates)
      : outer_(request.plan),
        updates_(std::move(updates)),
        plan_{updates_.system, {}, outer_.homes},
        system_(plan_.system),
        rank_(system_.variables[updates_.planes.front().variable].rank),
        begin_(add_param(system_)),
        now_(add_param(system_)),
        rows_{add_param(system_), add_param(system_)},
        lanes_(request.model().lanes()) {
    const Group planes{{updates_.planes.front().variable}, request.group.equations};
    for (int at = 0; at < rank_; ++at) {
      indices_.push_back(system_.indices.size());
      system_.indices.push_back({subscript_name(outer_.system, planes, at), {{}, now_}});
    }
    system_.allowed = system_.allowed && Guard::at_most(updates_.first + 1, begin_) && Guard::at_most(begin_, now_) &&
                      Guard::at_most(now_, updates_.last + 1) && Guard::at_most(now_, begin_ + block_steps);
    lay_out(request.group);
    add_start(request);
    for (const Slice& slice : updates_.slices) add_catch_up(request, slice);
    add_minors(request);
    add_block(request);
    add_end(request);
  }

  bool has_tiles() const { return block_->is_stationary(); }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines{
        fmt::format("each step of {} reads {} slice{} of the plane before it, and brings only those up to date",
                    system_.indices[indices_[updates_.subscript]].name, updates_.slices.size(),
                    updates_.slices.size() > 1 ? "s" : "")};
    for (const Plane& plane : updates_.planes)
      lines.push_back(fmt::format("storage: 1 plane of {}, updated in place by {} steps at a time",
                                  system_.variables[plane.variable].name, block_steps));
    block_->explain("in a block of steps", lines);
    for (const Inner& slice : catch_ups_) slice.explain("in a slice", lines);
    return lines;
  }

  Execution execution(const Sizes& sizes) const override { return block_->execution(sizes); }
  std::vector<Scratch> scratch() const override { return scratch_; }

  void emit(Emitter& emitter) const override {
    lowering::Builder& builder = emitter.builder();
    InnerFrame frame;
    for (const auto& [at, variable] : llvm::enumerate(in_scratch_)) frame.homes[variable] = emitter.scratch(at);
    for (const auto& [copy, variable] : outer_homes_) frame.homes[copy] = emitter.base(variable);
    const auto call = [&](const Inner& inner, Value* begin, Value* now) {
      frame.params = {begin, now, emitter.number(0), emitter.number(0)};
      inner.call(emitter, frame);
    };
    Value* first = emitter.size(updates_.first + 1);
    Value* end = emitter.size(updates_.last + 1);
    call(*start_, first, first);
    emitter.loop(first, end, emitter.number(block_steps), [&](Value* begin) {
      Value* next = emitter.min(builder.CreateAdd(begin, emitter.number(block_steps)), end);
      emitter.loop(begin, next, [&](Value* now) {
        emitter.poll();
        for (const auto& [slice, inner] : llvm::zip(updates_.slices, catch_ups_)) {
          Value* row = builder.CreateSub(now, begin);
          for (const Axis& axis : llvm::drop_begin(plan_.homes[slice.variable].layout.axes))
            row = builder.CreateMul(row, emitter.size(axis.extent));
          frame.homes[results_.at(slice.variable)] = lowering::element_address(
              builder, system_.variables[slice.variable].type, frame.homes.at(slice.variable), row);
          call(inner, begin, now);
        }
        if (minors_) call(*minors_, begin, now);
      });
      emit_block(emitter, frame, begin, next);
    });
    if (end_) call(*end_, end, end);
  }

 private:
  const std::vector<Axis>& plane_axes() const { return plan_.homes[updates_.planes.front().variable].layout.axes; }

  /// A thread takes the same rows in every block, so that they stay in its caches.
  void emit_block(Emitter& emitter, InnerFrame frame, Value* begin, Value* end) const {
    Values work{Number(emitter, block_steps).ceil_over(lanes_)};
    for (const Axis& axis : plane_axes()) work.push_back(emitter.size(axis.extent));
    const Number threads(emitter, emitter.threads_for(work));
    const RunTimeInterval all = interval_of(emitter, plane_axes().front());
    const Number share = all.size().ceil_over(threads);
    emitter.parallel_for(threads, threads, [&](Value* task, Value* worker) {
      const RunTimeInterval rows = all.part_from(all.first.plus(share.times(task)), share);
      frame.params = {begin, end, rows.first, rows.last};
      frame.worker = worker;
      block_->call(emitter, frame);
    });
  }

  VariableId add_variable(VariableId like, size_t rank, Home home) {
    const VariableId added = native::add_variable(plan_, like, std::move(home));
    system_.variables[added].rank = static_cast<int>(rank);
    return added;
  }

  void put_in_scratch(VariableId variable, Layout layout) {
    scratch_.push_back({bytes_of(system_.variables[variable].type), layout.extents()});
    plan_.homes[variable] = {Guard::always(), -1, std::move(layout)};
    in_scratch_.push_back(variable);
  }

  bool is_plane(VariableId variable) const {
    return std::ranges::count(updates_.planes, variable, &Plane::variable) > 0;
  }

  /// A plane's variable has no axis for the steps, and holds the values from before the block.
  void lay_out(const Group& group) {
    plan_.homes.resize(system_.variables.size());
    for (const VariableId variable : group.variables) {
      if (!is_plane(variable) && outer_.homes[variable].kept.is_always()) continue;
      const isl::set elements = defined_elements(outer_.system, variable);
      Layout layout;
      for (int at = 0; at < system_.variables[variable].rank; ++at)
        if (!is_plane(variable) || at != updates_.subscript) layout.axes.push_back(Axis::spanning(elements, at));
      if (is_plane(variable)) layout.pad(system_.variables[variable].type);
      put_in_scratch(variable, std::move(layout));
    }
    for (const Slice& slice : updates_.slices) {
      Layout layout{{{0, begin_, block_steps}}};
      for (Axis axis : plan_.homes[slice.of].layout.axes) {
        if (slice.pinned[axis.subscript]) continue;
        axis.subscript = static_cast<int>(layout.axes.size());
        layout.axes.push_back(std::move(axis));
      }
      put_in_scratch(slice.variable, std::move(layout));
    }
  }

  Inner inner_of(const Request& request, std::vector<Equation> equations, bool tries_vectors = true) {
    system_.equations = std::move(equations);
    Inner inner(plan_);
    inner.choose_kernel(request, tries_vectors);
    inner.add_scratch(outer_.system, scratch_);
    return inner;
  }

  Equation in_own_indices(const Equation& equation) const {
    Equation moved = with_indices(equation, as_affines(indices_));
    moved.indices = indices_;
    return moved;
  }

  /// For an equation that holds at one step.
  Equation at_step(const Equation& equation, const Affine& step) const {
    std::vector<Affine> values = as_affines(indices_);
    values[updates_.subscript] = step;
    Equation moved = with_indices(equation, values);
    moved.indices = indices_;
    moved.indices.erase(moved.indices.begin() + updates_.subscript);
    return moved;
  }

  void add_start(const Request& request) {
    std::vector<Equation> equations;
    for (const Plane& plane : updates_.planes)
      for (const Equation& start : plane.starts) equations.push_back(at_step(start, updates_.first));
    start_ = inner_of(request, std::move(equations));
  }

  /// The recurrences that take some elements of the planes from before the block to the step before `now`. The
  /// subscripts of their variables, which it returns by plane, are the free ones and then the step.
  std::map<VariableId, VariableId> replay(const std::vector<std::optional<Affine>>& pinned,
                                          std::vector<Equation>& equations) {
    std::vector<IndexId> own;
    std::vector<Affine> place = as_affines(indices_);
    for (int at = 0; at < rank_; ++at) {
      if (pinned[at]) place[at] = pinned[at]->substitute({{0, now_}});
      if (!pinned[at] && at != updates_.subscript) own.push_back(indices_[at]);
    }
    const Affine step = place[updates_.subscript];
    const auto element = [&](const Affine& when) {
      std::vector<Affine> subscripts = as_affines(own);
      subscripts.push_back(when);
      return subscripts;
    };
    std::map<VariableId, VariableId> running;
    for (const Plane& plane : updates_.planes)
      running[plane.variable] = add_variable(plane.variable, own.size() + 1, {});

    const Guard exists = updates_.places.substitute(by_position(place));
    std::vector<IndexId> with_step = own;
    with_step.insert(std::ranges::upper_bound(with_step, indices_[updates_.subscript]), indices_[updates_.subscript]);
    for (const Plane& plane : updates_.planes) {
      std::vector<Affine> before = place;
      before[updates_.subscript] = {};
      equations.push_back({running[plane.variable], element(begin_ - 1), own, exists,
                           make_read(plane.variable, plane.update->type, before)});
      const ExprPtr value = rewrite(substitute(plane.update, by_position(place)), [&](const ExprPtr& node) {
        if (node->kind != Expr::Kind::Read || !running.contains(node->variable)) return node;
        return make_read(running[node->variable], node->type,
                         element(updates_.time.direction * node->affine[updates_.subscript]));
      });
      equations.push_back(
          {running[plane.variable], element(step), with_step, exists && Range{begin_, now_ - 1}.contains(step), value});
    }
    return running;
  }

  /// The home of a running variable whose last values go to an array with those axes.
  Home last_values(std::span<const Axis> axes) const {
    Home home{Guard::equal(Affine::index(axes.size()), now_ - 1), -1, {{axes.begin(), axes.end()}}};
    for (size_t at = 0; at < axes.size(); ++at) home.layout.axes[at].subscript = static_cast<int>(at);
    return home;
  }

  void add_catch_up(const Request& request, const Slice& slice) {
    std::vector<Equation> equations;
    const VariableId result = results_[slice.variable] = replay(slice.pinned, equations).at(slice.of);
    plan_.homes[result] = last_values(std::span(plan_.homes[slice.variable].layout.axes).subspan(1));
    catch_ups_.push_back(inner_of(request, std::move(equations)));
  }

  void add_minors(const Request& request) {
    std::vector<Equation> equations = updates_.system.equations;
    for (Equation& equation : equations)
      equation.domain =
          equation.domain && Guard::equal(updates_.time.step_of(equation.variable, equation.subscripts), now_);
    if (!equations.empty()) minors_ = inner_of(request, std::move(equations), false);
  }

  void add_block(const Request& request) {
    std::vector<Equation> equations;
    for (const auto& [plane, running] : replay(std::vector<std::optional<Affine>>(rank_), equations)) {
      plan_.homes[running] = last_values(plan_.homes[plane].layout.axes);
      plan_.homes[running].array = plane;
    }
    for (Equation& equation : equations)
      equation.domain = equation.domain && rows_.contains(Affine::index(indices_[plane_axes().front().subscript]));
    block_ = inner_of(request, std::move(equations));
  }

  void add_end(const Request& request) {
    std::vector<Equation> equations;
    for (const VariableId variable : request.group.variables) {
      const Home& home = outer_.homes[variable];
      if (home.kept.is_never() || std::ranges::count(in_scratch_, variable) == 0) continue;
      const int rank = system_.variables[variable].rank;
      const VariableId copy = add_variable(variable, rank, {Guard::always(), -1, home.layout});
      outer_homes_[copy] = variable;
      const Equation plain{copy,
                           identity_map(rank),
                           {},
                           guard_of(kept_elements(outer_, variable)),
                           make_read(variable, system_.variables[variable].type, identity_map(rank))};
      equations.push_back(is_plane(variable) ? at_step(plain, updates_.time.direction * updates_.last)
                                             : in_own_indices(plain));
      if (!is_plane(variable)) equations.back().indices.resize(rank);
    }
    if (!equations.empty()) end_ = inner_of(request, std::move(equations));
  }

  const Plan& outer_;
  Updates updates_;
  Plan plan_;  ///< What the inner plans share.
  System& system_;
  int rank_;
  Affine begin_;
  Affine now_;
  Range rows_;
  int lanes_;
  std::vector<IndexId> indices_;  ///< One for each subscript of a plane.

  std::vector<Scratch> scratch_;  ///< Of these variables, and then the inner kernels' own.
  std::vector<VariableId> in_scratch_;
  std::map<VariableId, VariableId> results_;      ///< For each slice's variable, the one that fills a row of it.
  std::map<VariableId, VariableId> outer_homes_;  ///< Variables that stand for the outer home of another.

  std::optional<Inner> start_;
  std::vector<Inner> catch_ups_;  ///< By slice.
  std::optional<Inner> minors_;
  std::optional<Inner> block_;
  std::optional<Inner> end_;
};

}  // namespace
}  // namespace delayed

Offer offer_delayed(const Request& request) {
  auto updates = delayed::updates_of(request);
  if (const auto* refusal = std::get_if<Refusal>(&updates)) return *refusal;
  auto kernel = std::make_unique<delayed::DelayedKernel>(request, std::get<delayed::Updates>(std::move(updates)));
  if (!kernel->has_tiles()) return Refusal{"its updates don't fit a register tile"};
  return kernel;
}

}  // namespace systole::native
