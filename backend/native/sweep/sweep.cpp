#include "backend/native/sweep/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/sweep/strips.h"

namespace systole::native {
namespace sweep {
namespace {

/// That a member takes to start a row, finish it under a mask and fold its lanes.
constexpr double cycles_a_row = 16;

class SweepKernel final : public Kernel {
 public:
  SweepKernel(const Request& request, Sweep sweep, bool is_small = false)
      : layouts_(home_layouts(request.plan, request.group)),
        strips_(choose_strips(request.plan.system, request.target, std::move(sweep))) {
    strips_.is_small = is_small;
  }

  std::vector<std::string> explain() const override {
    const Sweep& sweep = strips_.sweep;
    std::vector<std::string> lines{fmt::format("{} lanes run along {}, as memory does, and take their terms apart",
                                               strips_.lanes, sweep.names.at(sweep.column))};
    int passes = 0;
    for (const Member& member : sweep.members)
      if (member.kind != Member::Kind::Row) passes = std::max(passes, member.pass + 1);
    if (!sweep.rows.empty()) {
      lines.push_back(fmt::format("strips of {} along {} take {} pass{} each", strips_.rows,
                                  sweep.names.at(sweep.rows.back()), passes, passes == 1 ? "" : "es"));
    }
    lines.emplace_back("threads share the strips, where the work pays for them");
    return lines;
  }

  Execution execution(const Sizes& sizes) const override {
    const double columns = extent_at(strips_.axes.at(strips_.sweep.column).extent, sizes);
    const auto members = static_cast<double>(strips_.sweep.rows.empty() ? 0 : strips_.sweep.members.size());
    return {.lanes = std::min<double>(strips_.lanes, columns),
            .in_memory = tile_accesses / 2,
            .overhead = members * cycles_a_row / columns};
  }

  std::vector<Scratch> scratch() const override { return strips_.scratch(); }

  void emit(Emitter& emitter) const override { emit_strips(Context::at_homes(emitter, layouts_), strips_); }

 private:
  Layouts layouts_;
  Strips strips_;
};

Offer offer(const Request& request, bool is_small) {
  std::variant<Sweep, Refusal> found = sweep_of(request.plan, request.group, request.strict_fp);
  if (const auto* refusal = std::get_if<Refusal>(&found)) return *refusal;
  if (!std::get<Sweep>(found).pays()) return Refusal{"no reduction runs along memory"};
  return std::make_unique<SweepKernel>(request, std::get<Sweep>(std::move(found)), is_small);
}

}  // namespace
}  // namespace sweep

std::unique_ptr<Kernel> make_dot_products(const Request& request) {
  std::optional<sweep::Sweep> found = sweep::dot_products_of(request.plan, request.group, request.strict_fp);
  return found ? std::make_unique<sweep::SweepKernel>(request, *std::move(found)) : nullptr;
}

Offer offer_sweep(const Request& request) { return sweep::offer(request, false); }

Offer offer_small_sweep(const Request& request) { return sweep::offer(request, true); }

}  // namespace systole::native
