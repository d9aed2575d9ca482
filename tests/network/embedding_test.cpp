#include <algorithm>
#include <set>

#include "mapping/network/embedding.h"
#include "tests/network/networks.h"

namespace systole {
namespace {

/// A box of PEs that send right and down and, if it is hexagonal, back along the diagonal.
PeGraph grid(int rows, int columns, bool hexagonal = false) {
  PeGraph graph;
  for (int pe = 0; pe < rows * columns; ++pe) {
    const PeGraph::Position position{pe / columns, pe % columns};
    graph.pes.push_back(position);
    if (position.column > 0) graph.channels.push_back({pe - 1, pe});
    if (position.row > 0) graph.channels.push_back({pe - columns, pe});
    if (hexagonal && position.row > 0 && position.column > 0) graph.channels.push_back({pe, pe - columns - 1});
  }
  return graph;
}

int slowdown(const PeGraph& graph, const std::string& network) {
  return embed(graph, static_network(network)).slowdown();
}

TEST(Embedding, CostsNothingWhereTheNetworkHoldsTheArray) {
  for (const char* network :
       {"mesh:8x4", "torus:5x9", "hex:4x8", "hypercube:32", "illiac:64", "pm2i:32", "complete:32"})
    EXPECT_EQ(slowdown(grid(4, 8), network), 1) << network;
  for (const char* network : {"linear:30", "ring:30", "mesh:5x6", "hypercube:32", "illiac:36"})
    EXPECT_EQ(slowdown(grid(1, 30), network), 1) << network;
  EXPECT_EQ(slowdown(grid(6, 5, true), "hex:5x6"), 1);
  EXPECT_EQ(slowdown(grid(128, 128), "hypercube:16384"), 1);
}

TEST(Embedding, PaysLittleForLinksThatTheNetworkLacks) {
  const Embedding hex = embed(grid(8, 8, true), static_network("torus:8x8"));
  EXPECT_EQ(std::tuple(hex.dilation, hex.congestion, hex.slowdown()), std::tuple(2, 1, 2));
  EXPECT_EQ(embed(grid(4, 16), static_network("mesh:8x8")).dilation, 2);
  EXPECT_EQ(embed(grid(5, 5), static_network("hypercube:32")).dilation, 2);
  EXPECT_EQ(embed(grid(3, 12), static_network("ring:36")).dilation, 3);
  EXPECT_LE(embed(grid(1, 63), static_network("tree:63")).dilation, 3);
  EXPECT_EQ(embed(grid(1, 64), static_network("shuffle:64")).dilation, 2);
}

TEST(Embedding, SearchBeatsTheConstructionsOnAnIrregularNetwork) {
  const PeGraph graph = grid(6, 6);
  const Network network = static_network("shuffle:64");
  Distances distances(network);
  const auto dilation = [&](const Placement& placement) {
    int longest = 0;
    for (const auto& [from, to] : graph.channels)
      longest = std::max(longest, distances.from(placement[from])[placement[to]]);
    return longest;
  };
  const int found = embed(graph, network).dilation;
  for (const Placement& placement : regular_placements(graph, network)) EXPECT_LT(found, dilation(placement));
}

TEST(Embedding, HasASoundTimetableOnEveryNetwork) {
  const PeGraph graph = grid(3, 5, true);
  for (const Network& network : static_networks(16)) {
    SCOPED_TRACE(network.name);
    const Embedding embedding = embed(graph, network);
    EXPECT_EQ(std::set(embedding.placement.begin(), embedding.placement.end()).size(), graph.pes.size());
    std::set<std::tuple<Node, Node, int>> uses;
    for (size_t channel = 0; channel < graph.channels.size(); ++channel) {
      const Path& route = embedding.routes[channel];
      const std::vector<int>& departures = embedding.timetable.departures[channel];
      EXPECT_EQ(route.front(), embedding.placement[graph.channels[channel].from]);
      EXPECT_EQ(route.back(), embedding.placement[graph.channels[channel].to]);
      EXPECT_EQ(std::ranges::adjacent_find(departures, std::greater_equal()), departures.end());
      for (size_t hop = 0; hop + 1 < route.size(); ++hop) {
        EXPECT_TRUE(network.joins(route[hop], route[hop + 1]));
        EXPECT_TRUE(uses.emplace(route[hop], route[hop + 1], departures.at(hop)).second);
      }
    }
    EXPECT_GE(embedding.slowdown(), std::max(embedding.dilation, embedding.congestion));
  }
}

}  // namespace
}  // namespace systole
