#include "backend/native/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/native/borders.h"
#include "backend/native/delayed/delayed.h"
#include "backend/native/general/batched.h"
#include "backend/native/general/general.h"
#include "backend/native/intervals/intervals.h"
#include "backend/native/nested.h"
#include "backend/native/panels/panels.h"
#include "backend/native/pointwise.h"
#include "backend/native/skewed/skewed.h"
#include "backend/native/stationary/stationary.h"
#include "backend/native/stepped/stepped.h"
#include "backend/native/sweep/sweep.h"
#include "backend/native/tiled/tiled.h"
#include "backend/native/wavefront/wavefront.h"
#include "ir/analysis/budget.h"
#include "ir/print.h"
#include "runtime/limits.h"

namespace systole::native {
namespace {

/// A second kernel doubles the time to compile, so it must be this many times as fast at some size.
constexpr double worthwhile_gain = 2;
constexpr int64_t largest_small_size = 128;

Execution in_register_tiles(const Request& request, const Sizes&) {
  return {.lanes = static_cast<double>(request.model().lanes()), .in_memory = tile_accesses};
}

Execution in_vectors(const Request& request, const Sizes&) {
  return {.lanes = static_cast<double>(request.model().lanes())};
}

constexpr std::array shapes{
    CodeShape{"pointwise", offer_pointwise},
    CodeShape{"stationary", offer_stationary, CodeShape::TakesPicks},
    CodeShape{"sweep", offer_sweep, CodeShape::TakesPicks},
    CodeShape{"panelled", offer_panelled, CodeShape::OnlyRecurrences},
    CodeShape{"batched", offer_batched},
    CodeShape{"tiled", offer_tiled, CodeShape::OnlyRecurrences, in_register_tiles},
    CodeShape{"delayed", offer_delayed, CodeShape::OnlyRecurrences, in_register_tiles},
    CodeShape{"interval", offer_intervals, CodeShape::OnlyRecurrences, in_register_tiles},
    CodeShape{"wavefront", offer_wavefront, CodeShape::OnlyRecurrences},
    CodeShape{"skewed", offer_skewed, CodeShape::OnlyRecurrences | CodeShape::SuitsSmallSizes, in_vectors},
    CodeShape{"stepped", offer_stepped, CodeShape::OnlyRecurrences | CodeShape::TakesPicks, stepped_at_best},
    CodeShape{"general", offer_general, CodeShape::TakesPicks, general_execution},
};

/// Two kernels for one group, of which the sizes choose one.
class EitherKernel final : public Kernel {
 public:
  EitherKernel(std::unique_ptr<Kernel> usual, std::unique_ptr<Kernel> other, Guard takes_other)
      : usual_(std::move(usual)), other_(std::move(other)), takes_other_(std::move(takes_other)) {}

  std::vector<std::string> explain() const override { return usual_->explain(); }

  /// The one that doesn't run gets no memory.
  std::vector<Scratch> scratch() const override {
    std::vector<Scratch> all;
    for (const auto& [kernel, runs] : {std::pair(usual_.get(), !takes_other_), {other_.get(), takes_other_}}) {
      for (Scratch& buffer : kernel->scratch()) {
        buffer.extents.insert(buffer.extents.begin(), Piecewise(1))->pieces.front().first = runs;
        all.push_back(std::move(buffer));
      }
    }
    return all;
  }

  void emit(Emitter& emitter) const override {
    emitter.when(
        Point(emitter).lower(takes_other_),
        [&] { call_within(emitter, emitter.plan(), *other_, {.first_scratch = usual_->scratch().size()}); },
        [&] { call_within(emitter, emitter.plan(), *usual_, {}); });
  }

 private:
  std::unique_ptr<Kernel> usual_;
  std::unique_ptr<Kernel> other_;
  Guard takes_other_;
};

Explanation::Group explanation_of(const Request& request, const char* shape, std::vector<std::string> details) {
  Explanation::Group explanation{.shape = shape, .details = std::move(details)};
  for (const VariableId variable : request.group.variables) {
    const std::string name = request.plan.system.variables[variable].name;
    if (std::ranges::count(explanation.variables, name) == 0) explanation.variables.push_back(name);
  }
  return explanation;
}

class Auction {
 public:
  explicit Auction(const Request& request)
      : request_(request), model_(request.model()), typical_(request.typical_sizes()) {
    const auto is_border = [&](size_t at) {
      return !request.group.is_read_by(*request.plan.system.equations[at].value) &&
             is_all_border(request.plan.system, at);
    };
    if (std::ranges::all_of(request.group.equations, is_border))
      refusals_.emplace_back("no other shape: it has only thin borders, which would leave most lanes idle");
    for (const CodeShape& shape : std::span(shapes).last(refusals_.empty() ? shapes.size() : 1)) ask(shape);
  }

  Choice decide() && {
    Bid& winner = cheapest();
    const auto [second, small_sizes] = request_.outer_shape.empty() ? rival_of(winner) : Rival{};
    std::vector<std::string> lines = kernel_of(winner).explain();
    lines.push_back(fmt::format("cost: about {:.2g} cycles a point", cycles(winner, typical_)));
    if (second) {
      lines.push_back(fmt::format("where {}, the {} shape runs instead", to_string(request_.plan.system, small_sizes),
                                  second->shape->name));
      for (const std::string& line : kernel_of(*second).explain()) lines.push_back("  " + line);
    }
    for (const Bid& bid : bids_)
      if (&bid != &winner && &bid != second)
        lines.push_back(fmt::format("not {}: it offers {:.2g} cycles", bid.shape->name, cycles(bid, typical_)));
    lines.insert(lines.end(), refusals_.begin(), refusals_.end());

    Choice choice{std::move(winner.kernel), explanation_of(request_, winner.shape->name, std::move(lines))};
    if (second)
      choice.kernel = std::make_unique<EitherKernel>(std::move(choice.kernel), std::move(second->kernel), small_sizes);
    return choice;
  }

 private:
  struct Bid {
    const CodeShape* shape;
    std::unique_ptr<Kernel> kernel;  ///< The last shape makes its own only if it is needed.
  };

  /// A bid that is far cheaper than the winner at some sizes.
  struct Rival {
    Bid* bid = nullptr;
    Guard sizes = Guard::never();
  };

  double cycles(const Bid& bid, const Sizes& sizes) const {
    return model_.cycles(bid.shape == &shapes.back() ? bid.shape->at_best(request_, sizes)
                                                     : bid.kernel->execution(sizes));
  }

  Bid& cheapest() {
    return *std::ranges::min_element(bids_, {}, [&](const Bid& bid) { return cycles(bid, typical_); });
  }

  const Kernel& kernel_of(Bid& bid) const {
    if (!bid.kernel) bid.kernel = std::get<std::unique_ptr<Kernel>>(bid.shape->offer(request_));
    return *bid.kernel;
  }

  bool some_equation(const std::function<bool(const Expr&)>& test) const {
    return std::ranges::any_of(request_.group.equations,
                               [&](size_t at) { return test(*request_.plan.system.equations[at].value); });
  }

  Sizes with_small(size_t param, int64_t size) const {
    Sizes sizes = typical_;
    sizes[param] = size;
    return sizes;
  }

  double cost_to_beat(const CodeShape& shape) {
    double cost = cycles(cheapest(), typical_);
    for (size_t param = 0; shape.traits & CodeShape::SuitsSmallSizes && param < typical_.size(); ++param)
      cost = std::max(cost, cycles(cheapest(), with_small(param, 2)) / worthwhile_gain);
    return cost;
  }

  Offer offer_of(const CodeShape& shape) {
    const auto picks = [](const Expr& value) { return contains(value, Expr::Kind::Pick); };
    if (shape.name == request_.outer_shape) return Refusal{"it doesn't nest in itself"};
    if (!(shape.traits & CodeShape::TakesPicks) && some_equation(picks))
      return Refusal{"data chooses an element that it reads"};
    if (shape.at_best && !bids_.empty()) {
      const double least = model_.cycles(shape.at_best(request_, typical_));
      if (least >= cost_to_beat(shape)) return Refusal{fmt::format("at best it offers {:.2g} cycles", least)};
    }
    std::optional<Offer> offer = try_within(limits::native_operations, [&] { return shape.offer(request_); });
    return offer ? *std::move(offer) : Refusal{"its analysis takes more work than the limit"};
  }

  void ask(const CodeShape& shape) {
    if (&shape == &shapes.back()) return bids_.push_back({&shape, nullptr});
    const auto recurs = [&](const Expr& value) { return request_.group.is_read_by(value); };
    const auto takes_steps = [&](const Expr& value) { return recurs(value) || value.kind == Expr::Kind::Reduce; };
    if (shape.traits & CodeShape::OnlyRecurrences && !some_equation(recurs)) return;
    Offer offer = offer_of(shape);
    if (shape.offer == offer_pointwise && std::holds_alternative<Refusal>(offer) && some_equation(takes_steps)) return;
    if (const auto* refusal = std::get_if<Refusal>(&offer))
      refusals_.push_back(fmt::format("not {}: {}", shape.name, refusal->reason));
    else
      bids_.push_back({&shape, std::get<std::unique_ptr<Kernel>>(std::move(offer))});
  }

  /// Makes each param small in turn.
  Rival rival_of(const Bid& winner) {
    Rival best;
    double best_gain = 0;
    for (Bid& bid : bids_) {
      if (&bid == &winner) continue;
      Rival rival{&bid};
      double most_gain = 0;
      for (size_t param = 0; param < typical_.size(); ++param) {
        const auto gain = [&](int64_t size) {
          return cycles(winner, with_small(param, size)) / cycles(bid, with_small(param, size));
        };
        if (gain(2) < worthwhile_gain) continue;
        most_gain = std::max(most_gain, gain(2));
        int64_t last = 2;
        while (last < largest_small_size && gain(last + 1) > 1) ++last;
        rival.sizes = rival.sizes || Guard::at_most(Affine::param(param), Affine::number(last));
      }
      if (most_gain > best_gain) std::tie(best, best_gain) = std::pair(rival, most_gain);
    }
    return best;
  }

  const Request& request_;
  CostModel model_;
  Sizes typical_;
  std::vector<Bid> bids_;
  std::vector<std::string> refusals_;
};

}  // namespace

Choice choose_shape(const Request& request, Checking checking) {
  if (checking == Checking::Status) return Auction(request).decide();
  std::unique_ptr<Kernel> kernel = make_checking_kernel(request);
  std::vector<std::string> lines = kernel->explain();
  lines.emplace_back("no other shape names an element");
  return {std::move(kernel), explanation_of(request, "general", std::move(lines))};
}

}  // namespace systole::native
