#include "backend/native/stationary/stationary.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/native/stationary/blocks.h"
#include "backend/native/stationary/describe.h"
#include "backend/native/stationary/variants.h"
#include "backend/native/sweep/sweep.h"
#include "ir/print.h"

namespace systole::native {
namespace stationary {
namespace {

/// For each vector of a SquareBlock.
constexpr double transposition_cycles = 1.5;

/// Lanes that a step loads or stores far apart are moved one by one.
Execution execution_of(const Tiling& tiling, const Layouts& layouts) {
  Execution execution{.lanes = static_cast<double>(tiling.lanes * tiling.steps_a_place()), .in_memory = tile_accesses};
  if (tiling.nest.accumulators.front().initial) execution.chains = tiling.rows * tiling.vectors;
  if (tiling.lanes == 1) return execution;
  const auto count = [&](VariableId variable, const std::vector<Affine>& subscripts) {
    execution.scattered += !is_short(stride_along(layouts.at(variable), subscripts, tiling.lane_index));
  };
  for (const Accumulator& accumulator : tiling.nest.accumulators) {
    any_node(*accumulator.next, [&](const Expr& node) {
      if (node.kind == Expr::Kind::Read && !Placeholder::of(node)) count(node.variable, node.affine);
      return false;
    });
  }
  for (const auto& [number, store] : llvm::enumerate(tiling.nest.stores)) {
    if (store.when == Store::When::AfterEachStep && !tiling.transposed_stores.contains(number))
      count(store.variable, store.subscripts);
  }
  const auto transposed =
      std::ranges::count_if(tiling.operands, &Operand::is_transposed) + std::ssize(tiling.transposed_stores);
  execution.overhead = static_cast<double>(transposed) * transposition_cycles / tiling.lanes;
  return execution;
}

class StationaryKernel final : public Kernel {
 public:
  StationaryKernel(const Request& request, const std::vector<Nest>& nests, Scale scale)
      : system_(request.plan.system), scale_(scale) {
    const Layouts layouts = home_layouts(request.plan, request.group);
    for (const Nest& nest : nests) nests_.push_back(variants_of(system_, request.target, layouts, nest, scale));
    if (scale != Scale::Small) few_results_ = has_few_results(nests_.front().back().tiling);
    if (!few_results_.is_never()) dot_products_ = make_dot_products(request);
  }

  std::vector<std::string> explain() const override {
    std::vector<std::string> lines;
    for (const std::vector<Variant>& variants : nests_) {
      const Tiling& tiling = variants.back().tiling;
      const std::string parallel = list_names(tiling.nest.names, tiling.nest.parallel);
      const std::string sequential = list_names(tiling.nest.names, tiling.nest.sequential);
      if (parallel.empty() && !sequential.empty())
        lines.push_back("its values stay in scalar registers through the steps of " + sequential);
      if (parallel.empty()) continue;
      lines.push_back("no dependence runs along " + parallel);
      if (!sequential.empty())
        lines.back() += ", so each result stays in a register through the steps of " + sequential;
      std::ranges::move(describe(system_, tiling), std::back_inserter(lines));
      for (const Variant& variant : llvm::drop_end(variants))
        for (const std::string& line : describe(system_, variant.tiling))
          lines.push_back(variant.condition + ", " + line);
    }
    if (dot_products_)
      lines.push_back(fmt::format("where {}, {}", to_string(system_, few_results_), dot_products_->explain().front()));
    lines.emplace_back("threads share the blocks of points, where the work pays for them");
    return lines;
  }

  Execution execution(const Sizes&) const override {
    const auto depth = [](const std::vector<Variant>& variants) { return variants.back().tiling.nest.names.size(); };
    const Variant& usual = std::ranges::max_element(nests_, {}, depth)->back();
    return execution_of(usual.tiling, usual.layouts);
  }

  std::vector<Scratch> scratch() const override {
    int64_t bytes = 0;
    for (const std::vector<Variant>& variants : nests_)
      for (const Variant& variant : variants) bytes = std::max(bytes, variant.tiling.scratch_bytes);
    return {{.extents = {bytes}, .per_thread = true}};
  }

  void emit(Emitter& emitter) const override {
    branch(
        emitter, Point(emitter).lower(dot_products_ ? few_results_ : Guard::never()),
        [&] { dot_products_->emit(emitter); },
        [&] {
          for (const std::vector<Variant>& variants : nests_) emit_first_that_applies(emitter, variants);
        });
  }

 private:
  void emit_first_that_applies(Emitter& emitter, std::span<const Variant> variants) const {
    const Variant& first = variants.front();
    const auto emit_one = scale_ == Scale::Small ? emit_small_nest : emit_nest;
    branch(
        emitter, Point(emitter).lower(first.sizes),
        [&] { emit_one(Context::at_homes(emitter, first.layouts), first.tiling); },
        [&] { emit_first_that_applies(emitter, variants.subspan(1)); });
  }

  const System& system_;
  Scale scale_;
  std::vector<std::vector<Variant>> nests_;
  Guard few_results_ = Guard::never();
  std::unique_ptr<Kernel> dot_products_;  ///< What runs at those sizes, if anything can.
};

Offer offer(const Request& request, Scale scale) {
  auto nests = nests_of(request.plan, request.group);
  if (const auto* refusal = std::get_if<Refusal>(&nests)) return *refusal;
  return std::make_unique<StationaryKernel>(request, std::get<0>(nests), scale);
}

}  // namespace
}  // namespace stationary

Offer offer_stationary(const Request& request) { return stationary::offer(request, stationary::Scale::Any); }

Offer offer_stationary_piece(const Request& request) { return stationary::offer(request, stationary::Scale::Piece); }

Offer offer_small_stationary(const Request& request) { return stationary::offer(request, stationary::Scale::Small); }

}  // namespace systole::native
