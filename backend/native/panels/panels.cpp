#include "backend/native/panels/panels.h"

#include <fmt/ranges.h>

#include "backend/native/cells.h"
#include "backend/native/lanes/boxes.h"
#include "backend/native/nested.h"
#include "backend/native/panels/panel.h"

namespace systole::native {
namespace panels {
namespace {

/// Threads take this many runs of panels each.
constexpr int64_t tasks_per_thread = 8;

/// If lines are few they may be long, and a buffer is then fresh memory that is written and read back.
constexpr double passes_over_a_long_panel = 12;

class PanelledKernel final : public Kernel {
 public:
  PanelledKernel(const Request& request, Panel panel)
      : outer_(request.plan),
        panel_(std::move(panel)),
        lanes_(request.model().lanes()),
        lane_name_(subscript_name(outer_.system, request.group, panel_.lane)),
        along_name_(subscript_name(outer_.system, request.group, panel_.along)) {
    for (const VariableId buffer : panel_.buffers)
      scratch_.push_back({bytes_of(system().variables[buffer].type), panel_.plan.homes[buffer].layout.extents(), true});
    for (const Group& sweep : panel_.plan.groups) {
      sweeps_.emplace_back(panel_.plan, sweep).choose_kernel(request);
      sweeps_.back().add_scratch(outer_.system, scratch_, true);
    }
  }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines{fmt::format(
        "dependences run only along {}, so panels of up to {} values of {} go through all the sweeps in turn",
        along_name_, panel_.width, lane_name_)};
    for (const VariableId buffer : panel_.buffers)
      lines.push_back(fmt::format("storage: one panel of {}", system().variables[buffer].name));
    for (const Inner& sweep : sweeps_) sweep.explain("in a panel", lines);
    lines.emplace_back("threads: share the panels");
    return lines;
  }

  /// A panel that has few lines still passes over all of its buffers.
  Execution execution(const Sizes& sizes) const override {
    const double lines = extent_at(panel_.box[panel_.lane].extent, sizes);
    Execution execution = sweeps_.front().execution(sizes);
    execution.lanes = std::min(execution.lanes, lines);
    if (const double share = lines / static_cast<double>(panel_.width); panel_.has_rows && share < 1) {
      for (const VariableId buffer : panel_.buffers)
        execution.streamed_bytes += passes_over_a_long_panel * bytes_of(system().variables[buffer].type) / share;
    }
    return execution;
  }

  std::vector<Scratch> scratch() const override { return scratch_; }

  void emit(Emitter& emitter) const override {
    std::vector<RunTimeInterval> box;
    Values work;
    Number others(emitter, 1);
    for (const Axis& axis : panel_.box) {
      box.push_back(interval_of(emitter, axis));
      work.push_back(box.back().size());
      if (axis.subscript != panel_.lane && axis.subscript != panel_.along) others = others.times(box.back().size());
    }
    const Number threads(emitter, emitter.threads_for(work));
    const Number lines = box[panel_.lane].size();
    const int64_t grain = panel_.has_rows ? panel_.width : 4 * int64_t{lanes_};
    const Number cuts = lines.ceil_over(panel_.width).at_least(threads.ceil_over(others.at_least(1)));
    const Number width = lines.ceil_over(cuts.times(grain)).at_least(1).times(grain);
    const Number across = lines.ceil_over(width);
    const Number panels = across.times(others);
    const Number run = panels.ceil_over(threads.times(tasks_per_thread)).at_least(1);
    emitter.parallel_for(panels.ceil_over(run), threads, [&](Value* task, Value* worker) {
      const Number first = run.times(task);
      emitter.loop(first, first.plus(run).at_most(panels), [&](Value* panel) {
        emitter.poll();
        Number rest(emitter, panel);
        const auto next_digit = [&](Number base) { return std::exchange(rest, rest.over(base)).modulo(base); };
        const RunTimeInterval own =
            box[panel_.lane].part_from(box[panel_.lane].first.plus(next_digit(across).times(width)), width);
        Values params{own.size()};
        for (int at = static_cast<int>(box.size()) - 1; at >= 0; --at)
          if (at != panel_.along)
            params.insert(params.begin(),
                          at == panel_.lane ? own.first : box[at].first.plus(next_digit(box[at].size())));
        emit_panel(emitter, params, worker);
      });
    });
  }

 private:
  const System& system() const { return panel_.plan.system; }

  void emit_panel(Emitter& emitter, const Values& params, Value* worker) const {
    InnerFrame frame{.params = params, .worker = worker};
    for (const auto& [at, buffer] : llvm::enumerate(panel_.buffers)) frame.homes[buffer] = emitter.scratch(at, worker);
    for (const auto& [kept, variable] : panel_.outer_homes) frame.homes[kept] = emitter.base(variable);
    for (const Inner& sweep : sweeps_) sweep.call(emitter, frame);
  }

  const Plan& outer_;
  Panel panel_;
  int lanes_;
  std::string lane_name_;
  std::string along_name_;
  std::vector<Inner> sweeps_;
  std::vector<Scratch> scratch_;  ///< The buffers, then the sweeps' own.
};

}  // namespace
}  // namespace panels

Offer offer_panelled(const Request& request) {
  auto panel = panels::panel_of(request);
  if (const auto* refusal = std::get_if<Refusal>(&panel)) return *refusal;
  return std::make_unique<panels::PanelledKernel>(request, std::get<panels::Panel>(std::move(panel)));
}

}  // namespace systole::native
