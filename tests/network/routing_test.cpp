#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <random>

#include "mapping/network/hypercube.h"
#include "mapping/network/routing.h"
#include "tests/network/networks.h"

namespace systole {
namespace {

/// Whether every packet arrives over links that exist, one each way in a step and, if asked, one to a node.
bool is_sound(const Network& network, const Permutation& destinations, const Routing& routing,
              bool one_a_node = false) {
  for (Node source = 0; source < network.nodes(); ++source) {
    const Path& path = routing.paths[source];
    if (std::ssize(path) != routing.steps + 1 || path.front() != source || path.back() != destinations[source])
      return false;
  }
  for (int step = 1; step <= routing.steps; ++step) {
    std::vector<Path> senders(network.nodes());
    for (const Path& path : routing.paths) {
      Path& before = senders[path[step]];
      if (one_a_node && !before.empty()) return false;
      const bool moves = path[step - 1] != path[step];
      if (moves && (!network.joins(path[step - 1], path[step]) || std::ranges::count(before, path[step - 1]) > 0))
        return false;
      before.push_back(path[step - 1]);
    }
  }
  return true;
}

Permutation destinations_of(const BitMatrix& matrix, unsigned complement) {
  Permutation destinations(size_t{1} << matrix.size());
  for (size_t source = 0; source < destinations.size(); ++source) destinations[source] = matrix * source ^ complement;
  return destinations;
}

BitMatrix identity(int bits) {
  BitMatrix matrix;
  for (int bit = 0; bit < bits; ++bit) matrix.rows.push_back(1U << bit);
  return matrix;
}

std::vector<Permutation> every_bpc_permutation(int bits) {
  std::vector<Permutation> all;
  BitMatrix matrix = identity(bits);
  do {
    for (unsigned complement = 0; complement < 1U << bits; ++complement)
      all.push_back(destinations_of(matrix, complement));
  } while (std::ranges::next_permutation(matrix.rows).found);
  return all;
}

void expect_no_wait(const Network& cube, const Permutation& destinations, const std::string& algorithm,
                    int most_steps) {
  const Routing routing = route(cube, destinations, algorithm);
  ASSERT_TRUE(is_sound(cube, destinations, routing, algorithm != "sequence") && routing.waits == 0 &&
              routing.steps <= most_steps)
      << algorithm << ' ' << testing::PrintToString(destinations);
  if (algorithm != "sequence") return;
  std::vector<unsigned> used(cube.nodes());  // The dimensions by which a node has sent.
  for (const Path& path : routing.paths) {
    int hops = 0;
    for (int step = 0; step < routing.steps; ++step) {
      const unsigned dimension = path[step] ^ path[step + 1];
      ASSERT_EQ(used[path[step]] & dimension, 0U) << "two paths share a link";
      used[path[step]] |= dimension;
      hops += dimension != 0;
    }
    ASSERT_EQ(hops, std::popcount(0U + (path.front() ^ path.back())));
  }
}

TEST(Permutations, HaveTheirTextbookMeanings) {
  for (const auto& [name, expected] : std::map<std::string, Permutation>{{"shift:3", {3, 4, 5, 6, 7, 0, 1, 2}},
                                                                         {"shift:-9", {7, 0, 1, 2, 3, 4, 5, 6}},
                                                                         {"pm2:+1", {2, 3, 4, 5, 6, 7, 0, 1}},
                                                                         {"pm2:-0", {7, 0, 1, 2, 3, 4, 5, 6}},
                                                                         {"cube:1", {2, 3, 0, 1, 6, 7, 4, 5}},
                                                                         {"shuffle", {0, 2, 4, 6, 1, 3, 5, 7}},
                                                                         {"unshuffle", {0, 4, 1, 5, 2, 6, 3, 7}},
                                                                         {"bit-reversal", {0, 4, 2, 6, 1, 5, 3, 7}},
                                                                         {"transpose", {0, 3, 6, 1, 4, 7, 2, 5, 8}},
                                                                         {"[3, 0, 1, 2]", {3, 0, 1, 2}}})
    EXPECT_EQ(permutation(name, static_cast<int>(expected.size())), expected) << name;
  EXPECT_EQ(permutation("butterfly", 16)[0b0011], 0b1010);
  for (const auto& mistake : std::map<std::string, std::string>{{"shuffle", "2ⁿ nodes"},
                                                                {"transpose", "square"},
                                                                {"pm2:+3", "names a bit"},
                                                                {"shift:x", "whole number"},
                                                                {"shift", "unknown"},
                                                                {"[0,1]", "2 destinations"},
                                                                {"[0,1,2,3,4,6]", "nodes are 0 to 5"},
                                                                {"[0,1,2,3,4,1]", "1 and 5 both go to 1"}})
    EXPECT_TRUE(fails_with(mistake.second, [&] { permutation(mistake.first, 6); }));
}

TEST(Routing, DeliversOnEveryStaticNetwork) {
  for (const int size : {1, 2, 9, 64}) {
    for (const Network& network : static_networks(size)) {
      const Permutation destinations = permutation("random:1", network.nodes());
      EXPECT_TRUE(is_sound(network, destinations, route(network, destinations))) << network.name;
    }
  }
}

TEST(Routing, CountsTheWaits) {
  // The packets of leaves 3 and 4 meet at their parent, and so do those of 5 and 6.
  const Routing routing = route(static_network("tree:7"), {0, 1, 2, 5, 6, 3, 4});
  EXPECT_EQ(routing.waits, 2);
  EXPECT_EQ(routing.paths[3], (Path{3, 1, 0, 2, 5, 5}));
  EXPECT_EQ(routing.paths[4], (Path{4, 1, 1, 0, 2, 6}));
}

TEST(Routing, ShiftsOnIlliacWithinItsDiameter) {
  const Network illiac = static_network("illiac:64");
  for (int distance = 0; distance < 64; ++distance) {
    const Routing routing = route(illiac, permutation(fmt::format("shift:{}", distance), 64));
    EXPECT_LE(routing.steps, 7);
    EXPECT_EQ(routing.waits, 0);
  }
}

TEST(Hypercube, DescendingOrderPasses748Of3840BpcPermutations) {
  const Network cube = static_network("hypercube:32");
  const std::vector<Permutation> all = every_bpc_permutation(5);
  ASSERT_EQ(all.size(), 3840);
  EXPECT_EQ(
      std::ranges::count_if(all, [&](const Permutation& one) { return route(cube, one, "descending").waits == 0; }),
      748);
}

TEST(Hypercube, RoutesEveryBpcPermutationUpTo32NodesWithoutAWait) {
  for (int bits = 1; bits <= 5; ++bits) {
    const Network cube = static_network(fmt::format("hypercube:{}", 1 << bits));
    for (const Permutation& destinations : every_bpc_permutation(bits)) {
      expect_no_wait(cube, destinations, "two-stage", 2 * bits - 1);
      expect_no_wait(cube, destinations, "detour", bits);
      expect_no_wait(cube, destinations, "sequence", bits);
    }
  }
}

TEST(Hypercube, RoutesSeededLcPermutationsUpTo4096NodesWithoutAWait) {
  std::mt19937 random(1);
  for (int bits = 2; bits <= 12; ++bits) {
    const Network cube = static_network(fmt::format("hypercube:{}", 1 << bits));
    for (int trial = 0; trial < (bits <= 6 ? 40 : 4); ++trial) {
      BitMatrix matrix = identity(bits);
      for (int addition = 0; addition < bits * bits + trial; ++addition) {
        const size_t row = random() % bits;
        matrix.rows[row] ^= matrix.rows[(row + 1 + random() % (bits - 1)) % bits];
      }
      const Permutation destinations = destinations_of(matrix, random() % cube.nodes());
      expect_no_wait(cube, destinations, "detour", bits);
      expect_no_wait(cube, destinations, "sequence", bits);
      const Routing chosen = route(cube, destinations);
      EXPECT_TRUE(chosen.waits == 0 && chosen.steps <= bits && !chosen.permutation_class.empty());
    }
  }
}

TEST(Hypercube, WorksOutTheDetoursAndTheSequenceOfAnExample) {
  const BitMatrix matrix{{0b1100, 0b1000, 0b0001, 0b0010}};  // d₀ = s₃⊕s₂, d₁ = s₃, d₂ = s₀, d₃ = s₁
  EXPECT_EQ(detours_for(matrix), (std::vector<std::optional<int>>{std::nullopt, std::nullopt, 0, 1}));
  EXPECT_EQ(sequence_for(matrix), (std::vector{3, 1, 2, 0}));
}

TEST(Hypercube, AlgorithmsRefuseWhatIsOutsideTheirClass) {
  const Network cube = static_network("hypercube:8");
  EXPECT_TRUE(fails_with("(LC)", [&] { route(cube, permutation("shift:1", 8), "detour"); }));
  EXPECT_TRUE(fails_with("(LC)", [&] { route(cube, permutation("shift:1", 8), "sequence"); }));
  EXPECT_TRUE(fails_with("(BPC)", [&] { route(cube, {0, 1, 3, 2, 6, 7, 5, 4}, "two-stage"); }));
  EXPECT_TRUE(fails_with("only on a hypercube", [&] { route(static_network("ring:2"), {1, 0}, "ascending"); }));
}

}  // namespace
}  // namespace systole
