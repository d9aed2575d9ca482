#include "ir/analysis/branch_and_bound.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/analysis/sets.h"

namespace systole {
namespace {

constexpr int reach = 5;

/// The greatest value over the points of the cube from -reach to reach that pass the guard.
std::optional<int64_t> greatest_by_trial(const Guard& guard, const Affine& value) {
  std::optional<int64_t> best;
  for (int64_t x = -reach; x <= reach; ++x)
    for (int64_t y = -reach; y <= reach; ++y)
      for (int64_t z = -reach; z <= reach; ++z)
        if (const Vector point{x, y, z}; guard.holds({}, point))
          best = std::max(best.value_or(INT64_MIN), value.evaluate({}, point));
  return best;
}

TEST(BranchAndBound, AgreesWithTryingEveryPoint) {
  std::mt19937 bits(1);
  const auto small = [&] { return static_cast<int64_t>(bits() % 7) - 3; };
  const auto form = [&] {
    Affine sum = Affine::number(small());
    for (int index = 0; index < 3; ++index) sum = sum + small() * Affine::index(index);
    return sum;
  };
  const auto condition = [&] {
    const Affine value = form();
    const auto kind = bits() % 5;
    return kind < 3 ? Guard::at_most({}, value) : Guard::equal(kind == 3 ? value : floor_mod(value, 3), {});
  };
  Guard cube;
  for (int index = 0; index < 3; ++index)
    cube = cube && Range{Affine::number(-reach), Affine::number(reach)}.contains(Affine::index(index));

  constexpr int trials = 300;
  int answered = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Guard guard = condition();
    guard = guard && condition();
    guard = cube && (trial % 3 == 0 ? guard || condition() : guard && condition());
    const Affine value = form();
    const isl::set set = set_of(3, guard);
    const std::optional<int64_t> expected = greatest_by_trial(guard, value);
    if (const std::optional<int64_t> found = try_greatest(set, value)) {
      EXPECT_EQ(found, expected) << set;
      ++answered;
    }
    EXPECT_EQ(greatest(set, value), expected) << set;
  }
  EXPECT_GT(answered, trials / 2);
}

TEST(BranchAndBound, LeavesUnboundedAndParametricSetsToIsl) {
  const isl::set ray(isl_context(), "{ [i] : i >= 4 }");
  EXPECT_FALSE(try_greatest(ray, Affine::index(0)));
  EXPECT_EQ(least(ray, Affine::index(0)), 4);
  EXPECT_FALSE(try_greatest(isl::set(isl_context(), "[n] -> { [i] : 0 <= i <= n <= 9 }"), Affine::index(0)));
}

}  // namespace
}  // namespace systole
