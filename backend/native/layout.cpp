#include "backend/native/layout.h"

#include <algorithm>
#include <bit>

#include "ir/analysis/index_space.h"
#include "ir/analysis/sets.h"
#include "ir/analysis/storage.h"
#include "runtime/native/cache.h"

namespace systole::native {
namespace {

/// The longest constant distance that an axis wraps round. A longer one is taken as unbounded.
constexpr int64_t longest_wrap = 1 << 20;

/// Replaces each piece by a Piecewise of its value.
Piecewise each_piece(const Piecewise& whole, const std::function<Piecewise(const Affine&)>& change) {
  Piecewise result = whole;
  result.pieces.clear();
  for (const auto& [guard, value] : whole.pieces)
    for (const auto& [inner, changed] : change(value).pieces) result.pieces.emplace_back(guard && inner, changed);
  return result;
}

/// Whether the elements are bounded on both sides of the diagonals on which `offset` is constant.
bool is_band(const Guard& hull, const Affine& offset) {
  const auto bounds = [&](const Affine& side) {
    return std::ranges::any_of(conjuncts_of(hull),
                               [&](const Guard& bound) { return bound.value.indices == side.indices; });
  };
  return bounds(offset) && bounds(-offset);
}

Axis leaning(const Axis& upright, int on, int64_t slope, const isl::set& offsets) {
  Axis axis = Axis::spanning(offsets, 0);
  axis.subscript = upright.subscript;
  axis.leans_on = on;
  axis.slope = slope;
  const isl::val least = offsets.dim_min_val(0);
  if (const isl::val span = offsets.dim_max_val(0).sub(least);
      span.is_int() && !is_large(Affine::number(to_integer(span)))) {
    axis.first = to_integer(least);
    axis.extent = to_integer(span) + 1;
    return axis;
  }
  Guard is_shorter = Guard::never();
  for (const auto& [guard, extent] : axis.extent.pieces)
    for (const auto& [other_guard, other] : upright.extent.pieces)
      is_shorter = is_shorter || (guard && other_guard && Guard::at_most(extent + 1, other));
  axis.first = axis.first.if_else(is_shorter, upright.first);
  axis.extent = axis.extent.if_else(is_shorter, upright.extent);
  axis.slope = axis.slope.if_else(is_shorter, 0);
  return axis;
}

}  // namespace

Piecewise Piecewise::if_else(const Guard& guard, const Piecewise& other) const {
  Piecewise result = *this;
  for (auto& piece : result.pieces) piece.first = piece.first && guard;
  if (!guard.is_always()) result.pieces.insert(result.pieces.end(), other.pieces.begin(), other.pieces.end());
  std::erase_if(result.pieces, [](const auto& piece) { return piece.first.is_never(); });
  return result;
}

Piecewise Piecewise::at_most(const Affine& limit) const {
  return each_piece(*this,
                    [&](const Affine& value) { return Piecewise(value).if_else(Guard::at_most(value, limit), limit); });
}

Piecewise Piecewise::padded(int64_t line) const {
  return each_piece(*this, [&](const Affine& value) {
    return Piecewise(value).if_else(Guard::at_most(value, Affine::number(4 * line)),
                                    2 * line * floor_div(value + (line - 1), 2 * line) + line);
  });
}

Piecewise Piecewise::from(const isl::pw_aff& value) {
  Piecewise result;
  result.pieces.clear();
  value.foreach_piece([&](const isl::set& sizes, const isl::multi_aff& piece) {
    result.pieces.emplace_back(to_guard(sizes, {}), to_affine(piece.at(0), {}));
  });
  return result;
}

bool Piecewise::is_constant() const {
  return pieces.size() == 1 && pieces[0].first.is_always() && pieces[0].second.is_constant();
}

Axis Axis::spanning(const isl::set& elements, int subscript) {
  const isl::pw_aff first = isl::manage(isl_set_dim_min(elements.copy(), subscript)).coalesce();
  const isl::pw_aff last = isl::manage(isl_set_dim_max(elements.copy(), subscript)).coalesce();
  // Where there are no elements the values don't matter, which often leaves one piece.
  const isl::set sizes = elements.params();
  return {.subscript = subscript,
          .first = Piecewise::from(first.gist(sizes)),
          .extent = Piecewise::from(last.sub(first).add_constant(1).coalesce().gist(sizes))};
}

Layout Layout::of_box(const Variable& variable) {
  Layout layout;
  for (const Range& range : variable.box) {
    layout.axes.push_back({static_cast<int>(layout.axes.size()), range.first, range.extent()});
  }
  return layout;
}

Layout Layout::folded(const isl::set& elements, const isl::map& conflicts) {
  Layout layout;
  const std::vector<std::optional<int64_t>> moduli = moduli_of(conflicts);
  for (int subscript = 0; subscript < std::ssize(moduli); ++subscript) {
    const int64_t modulus = moduli[subscript].value_or(INT64_MAX);
    if (modulus == 1) continue;
    const auto period = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::min(modulus, longest_wrap + 1)));
    const isl::val span = elements.dim_max_val(subscript).sub(elements.dim_min_val(subscript));
    const bool wraps = modulus - 1 <= longest_wrap && (!span.is_int() || span.ge(period));
    layout.axes.push_back(wraps ? Axis{subscript, 0, period, true} : Axis::spanning(elements, subscript));
  }
  layout.lean(elements);
  return layout;
}

Layout Layout::distinct(const isl::set& elements) {
  Layout layout = folded(elements, isl::manage(isl_map_from_domain_and_range(elements.copy(), elements.copy())));
  for (Axis& axis : layout.axes) {
    if (axis.wraps) axis = Axis::spanning(elements, axis.subscript);
  }
  return layout;
}

void Layout::lean(const isl::set& elements) {
  const auto is_long = [](const Axis& axis) {
    return !axis.wraps && !axis.leans_on &&
           std::ranges::any_of(axis.extent.pieces, [](const auto& piece) { return is_large(piece.second); });
  };
  if (std::ranges::count_if(axes, is_long) < 2) return;
  const Guard hull = guard_of(hull_of(elements));
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    for (auto earlier = axes.begin(); earlier != axis; ++earlier) {
      for (const int64_t slope : {1, -1}) {
        const Affine offset = Affine::index(axis->subscript) - slope * Affine::index(earlier->subscript);
        if (is_long(*axis) && is_long(*earlier) && is_band(hull, offset))
          *axis = leaning(*axis, earlier->subscript, slope, map_of(elements, {offset}).range().coalesce());
      }
    }
  }
}

void Layout::pad(Type type) {
  if (axes.size() > 1 && !axes.back().wraps)
    axes.back().extent = axes.back().extent.padded(cache_line / bytes_of(type));
}

bool Layout::is_plain() const {
  return std::ranges::none_of(axes, [](const Axis& axis) { return axis.wraps || axis.leans_on; });
}

bool Layout::has_axis(int subscript) const {
  return std::ranges::any_of(axes, [&](const Axis& axis) { return axis.subscript == subscript; });
}

bool Layout::is_contiguous(int subscript) const {
  return std::ranges::count(axes, subscript, &Axis::subscript) == 1 && axes.back().subscript == subscript &&
         !axes.back().wraps && std::ranges::count(axes, subscript, &Axis::leans_on) == 0;
}

std::vector<Piecewise> Layout::extents() const {
  std::vector<Piecewise> extents;
  extents.reserve(axes.size());
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

}  // namespace systole::native
