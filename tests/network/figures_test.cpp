#include <algorithm>
#include <map>

#include "mapping/network/distances.h"
#include "mapping/network/figures.h"
#include "tests/network/networks.h"

namespace systole {
namespace {

using Row = std::vector<int64_t>;

/// Degree, diameter, links and bisection.
void expect_figures(const std::string& name, const Row& expected) {
  const NetworkFigures figures = measure(parse_network(name));
  Row found{figures.degree, figures.diameter, figures.links, figures.bisection.links};
  found.resize(expected.size());
  EXPECT_EQ(found, expected) << name;
}

TEST(Figures, FollowTheFormulasAtAnyNodeCount) {
  for (const int64_t n : {5, 8, 33, 1000}) {
    expect_figures(fmt::format("linear:{}", n), {2, n - 1, n - 1, 1});
    expect_figures(fmt::format("ring:{}", n), {2, n / 2, n, 2});
    expect_figures(fmt::format("star:{}", n), {n - 1, 2, n - 1, n / 2});
    expect_figures(fmt::format("complete:{}", n), {n - 1, 1, n * (n - 1) / 2, n * n / 4});
  }
}

TEST(Figures, FollowTheFormulasOnGrids) {
  for (const int64_t r : {3, 4, 5, 6, 9, 10, 31}) {
    expect_figures(fmt::format("mesh:{0}x{0}", r), {4, 2 * (r - 1), 2 * r * (r - 1), r + r % 2});
    expect_figures(fmt::format("torus:{0}x{0}", r), {4, 2 * (r / 2), 2 * r * r, 2 * (r + r % 2)});
    expect_figures(fmt::format("hex:{0}x{0}", r), {6, 2 * (r - 1), (r - 1) * (3 * r - 1), 2 * r - 1});
    expect_figures(fmt::format("illiac:{}", r * r), {4, r - 1, 2 * r * r, 2 * (r + r % 2)});
  }
}

TEST(Figures, FollowTheFormulasAtPowersOfTwo) {
  for (const int64_t n : {3, 4, 5, 7, 12}) {
    const int64_t nodes = int64_t{1} << n;
    expect_figures(fmt::format("tree:{}", nodes - 1), {3, 2 * (n - 1), nodes - 2, 1});
    expect_figures(fmt::format("hypercube:{}", nodes), {n, n, n * nodes / 2, nodes / 2});
    expect_figures(fmt::format("pm2i:{}", nodes), {2 * n - 1, (n + 1) / 2, (2 * n - 1) * nodes / 2, nodes});
    expect_figures(fmt::format("shuffle:{}", nodes), {3, 2 * n - 1, 3 * nodes / 2 - 3 + n % 2});
  }
  for (const auto& [nodes, links] : {std::pair(8, 2), {16, 3}, {32, 6}}) {
    const Bisection bisection = bisect(static_network(fmt::format("shuffle:{}", nodes)));
    EXPECT_EQ(bisection.links, links);
    EXPECT_TRUE(bisection.is_exact);
  }
  EXPECT_FALSE(bisect(static_network("shuffle:256")).is_exact);
}

TEST(Figures, AgreeWithExhaustiveSearchOnSmallNetworks) {
  std::vector<Network> networks;
  for (int nodes = 1; nodes <= 16; ++nodes) std::ranges::move(static_networks(nodes), std::back_inserter(networks));
  for (int rows = 1; rows <= 7; ++rows)
    for (int columns = 1; rows * columns <= 30; ++columns)
      for (const char* kind : {"mesh", "torus"})
        networks.push_back(static_network(fmt::format("{}:{}x{}", kind, rows, columns)));
  for (const Network& network : networks) {
    const NetworkFigures figures = measure(network);
    const Bisection searched = search_for_bisection(network, figures.bisection.links + 1);
    EXPECT_TRUE(searched.is_exact) << network.name;
    EXPECT_EQ(figures.bisection.links, searched.links) << network.name;
    Distances distances(network);
    int diameter = 0;
    for (Node node = 0; node < network.nodes(); ++node)
      diameter = std::max(diameter, std::ranges::max(distances.from(node)));
    EXPECT_EQ(figures.diameter, diameter) << network.name;
  }
}

TEST(Figures, CountTheSwitches) {
  EXPECT_EQ(measure(parse_network("omega:64")).switches, 192);
  EXPECT_EQ(measure(parse_network("crossbar:64")).switches, 4096);
}

TEST(NetworkNames, AreReadOrExplained) {
  EXPECT_EQ(static_network("Torus:32").name, "torus:4x8");
  EXPECT_EQ(static_network("mesh:2×3").nodes(), 6);
  for (const auto& mistake : std::map<std::string, std::string>{{"tours:4", "unknown kind"},
                                                                {"ring", "expected a size"},
                                                                {"ring:0", "expected a size"},
                                                                {"mesh:4x", "expected a size"},
                                                                {"mesh:99999x99999", "expected a size"},
                                                                {"ring:4x4", "ring:16"},
                                                                {"hypercube:7", "hypercube:8"},
                                                                {"tree:16", "tree:15"}})
    EXPECT_TRUE(fails_with(mistake.second, [&] { parse_network(mistake.first); }));
}

}  // namespace
}  // namespace systole
