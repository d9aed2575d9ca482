// Which arrays the mapper finds, what it counts for them, and what it says when there is none.
#include <gtest/gtest.h>

#include <set>

#include "mapping/inspect.h"
#include "tests/mapping/fixture.h"

namespace systole::testing {
namespace {

using enum Topology;

struct Classic {
  std::string name;
  Sizes sizes;
  MappingOptions options;
  int64_t pes;
  int64_t steps;
};

TEST(Classics, HaveThePublishedFigures) {
  const std::vector<Classic> classics = {
      {"textbook", {2, 2, 2}, {}, 4, 4},
      {"matmul", {4, 4, 4}, {}, 16, 10},
      {"matmul", {4, 4, 4}, {.topology = Hex}, 37, 10},
      {"matmul", {4, 4, 4}, {.topology = Linear}, 4, 19},
      {"lu", {5}, {.topology = Hex}, 25, 13},
      {"lu", {5}, {.topology = Mesh}, 15, 13},
      {"qr", {7, 4}, {}, 10, 13},
      {"solve", {4, 1}, {.topology = Hex}, 25, 14},
      {"trisolve", {6}, {}, 6, 11},
      {"fir", {9, 4}, {.schedule = {2, 1}, .projection = {1, 0}}, 4, 20},
      {"match", {5, 3}, {.schedule = {1, 2}, .projection = {0, 1}}, 3, 7},
      {"smith_waterman", {6, 4}, {}, 4, 9},
  };
  for (const Classic& classic : classics) {
    const Design design = checked_design(example(classic.name), classic.sizes, classic.options);
    ASSERT_EQ(design.arrays.size(), 1) << classic.name;
    EXPECT_EQ(design.arrays[0].figures.pe_count, classic.pes) << classic.name;
    EXPECT_EQ(design.arrays[0].figures.steps, classic.steps) << classic.name;
  }
}

TEST(Classics, BandProductNeedsNoMorePesAsItGrows) {
  const MappingOptions options{.topology = Hex, .goal = MappingOptions::Goal::Pes};
  EXPECT_EQ(checked_design(example("band_matmul"), {9, 2, 3}, options).arrays.at(0).figures.pe_count, 15);
  EXPECT_EQ(derive_design(example("band_matmul"), {100'000, 2, 3}, options).arrays.at(0).figures.pe_count, 15);
}

TEST(Classics, ExploreHoldsKungsConvolutions) {
  std::set<std::pair<Vector, Vector>> found;
  for (const Choice& choice : explore_arrays(example("fir"), {9, 4}))
    found.emplace(choice.mapping.schedule, choice.mapping.projection[0]);
  for (const auto& design : {std::pair<Vector, Vector>{{1, 2}, {0, 1}}, {{2, 1}, {0, 1}}, {{2, 1}, {1, 0}}, {{-1, 1}, {1, 0}}})
    EXPECT_TRUE(found.contains(design));
}

TEST(Classics, ProductSpeltAnotherWayGetsTheSameArray) {
  const System system = program("index i in 1..4, j in 1..4, k in 1..4; c[j,i] = sum[k](b[k,j] * a[i,k])");
  const Figures figures = checked_design(system, {}).arrays.at(0).figures;
  EXPECT_EQ((Vector{figures.pe_count, figures.steps, figures.operations}), (Vector{16, 10, 64}));
}

TEST(Edges, InputsEnterSkewed) {
  const Design design = checked_design(example("matmul"), {2, 2, 2}, {.space = {"i", "j"}});
  const Array& array = design.arrays.at(0);
  Matrix feeds;
  for (const Transfer& feed : list_transfers(array, array.feeds.at(0)))
    feeds.push_back({feed.element[0], feed.element[1], feed.pe[0], feed.pe[1], feed.cycle});
  EXPECT_EQ(feeds, (Matrix{{1, 1, 1, 1, 0}, {1, 2, 1, 1, 1}, {2, 1, 2, 1, 1}, {2, 2, 2, 1, 2}}));
  EXPECT_EQ(array.figures.cycles(), 5);
}

TEST(Edges, NoPortIsInsideAnArrayOfTwoAxes) {
  for (const char* name : {"matmul", "lu", "qr", "solve"}) {
    for (const Topology topology : {Mesh, Hex}) {
      const System system = example(name);
      const Array array = derive_design(system, uneven_sizes(system, 5), {.topology = topology}).arrays.at(0);
      for (const std::vector<Port>& ports : {array.feeds, array.drains})
        for (const Port& port : ports)
          for (const Transfer& transfer : list_transfers(array, port))
            EXPECT_FALSE(std::ranges::all_of(Matrix{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}}, [&](const Vector& way) {
              return has_pe(array, {transfer.pe[0] + way[0], transfer.pe[1] + way[1]});
            })) << name;
    }
  }
}

TEST(Stages, DecoderHasThreeAndFlagsCanNameOne) {
  const System system = example("rs_decode");
  const Design design = checked_design(system, {9}, {.array = {2}, .stage = "theta"});
  ASSERT_EQ(design.arrays.size(), 3);
  for (size_t stage = 0; stage < 3; ++stage) EXPECT_EQ(design.arrays[stage].mapping.folded, stage == 1);
}

TEST(Folding, TilesOverlapWhicheverOperandStays) {
  for (const std::vector<std::string>& space : {std::vector<std::string>{"i", "j"}, {"k", "j"}, {"i", "k"}}) {
    const Design large = derive_design(example("matmul_i8"), {256, 256, 256}, {.space = space, .array = {32, 32}});
    EXPECT_GE(large.arrays.at(0).figures.utilization(), 0.97);
    const Design ragged = checked_design(example("minplus"), {7}, {.space = space, .array = {4, 3}});
    EXPECT_EQ(ragged.arrays.at(0).figures.operations, 343);
  }
}

TEST(Folding, ClustersWhereValuesFlowBothWays) {
  const Design design = checked_design(example("lu"), {5}, {.schedule = {1, 1, 1}, .projection = {1, 1, 1}, .array = {2, 3}});
  EXPECT_EQ(std::ranges::count(design.arrays.at(0).counters, Counter::Role::Cluster, &Counter::role), 2);
}

TEST(Folding, ArrayLargerThanTheProblemFoldsNothing) {
  const Array array = derive_design(example("matmul"), {3, 2, 4}, {.array = {16, 16}}).arrays.at(0);
  EXPECT_FALSE(array.mapping.folded);
  EXPECT_EQ(array.figures.pe_count, 6);
}

TEST(Formulas, AreThePolynomialsOfTheParams) {
  const auto formulas = [](const std::string& name, const Sizes& sizes, const MappingOptions& options) {
    const Formulas found = derive_with_formulas(example(name), sizes, options).formulas.at(0);
    return found.pes + ", " + found.steps;
  };
  EXPECT_EQ(formulas("matmul", {3, 4, 5}, {}), "M·N, M+N+K-2");
  EXPECT_EQ(formulas("lu", {1000}, {}), "(n²+n)/2, 3n-2");
  EXPECT_EQ(formulas("minplus", {4}, {.topology = Hex}), "3n²-3n+1, 3n-2");
  EXPECT_EQ(formulas("minplus", {4}, {.topology = Linear}), "n, n²+n-1");
}

void expect_says(const std::string& message, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) EXPECT_NE(message.find(part), std::string::npos) << part << " isn't in: " << message;
}

TEST(Refusals, ExplainTheFlagAndOfferALegalChoice) {
  const System matmul = example("matmul");
  const auto says = [&](const MappingOptions& options, const std::vector<std::string>& parts) {
    expect_says(refusal(matmul, {3, 3, 3}, options), parts);
  };
  says({.schedule = {1, 1, -1}}, {"matmul.sys:8:", "(0,0,1) of `c`", "1 cycle before", "--schedule 1,1,1"});
  says({.schedule = {1, 1, 1}, .projection = {1, -1, 0}}, {"same PE in the same cycle", "a legal choice"});
  says({.schedule = {1, 0, 1}}, {"broadcast `A`"});
  says({.projection = {1, 2, 0}}, {"join neighbours"});
  says({.topology = Hex, .space = {"i", "j"}}, {"three axes"});
  says({.schedule = {1, 1}}, {"one for each index: i, j, k"});
  says({.projection = {0, 0, 2}}, {"no common factor"});
  says({.space = {"i", "q"}}, {"`q`", "i, j, k"});
  says({.topology = Mesh, .array = {4}}, {"disagree"});
  says({.stage = "q"}, {"no stage computes `q`", "c, C"});
  expect_says(refusal(example("fir"), {9, 4}, {.topology = Hex}), {"three indices", "--topology linear"});
}

TEST(Refusals, SayWhyASystemHasNoArray) {
  const std::string head = "param n; index i, j in 1..n; input x[i] : f32; output y[i] : f32\n";
  expect_says(refusal(program(head + "y[i] = i > 1 ? y[i/2] + y[i-1] : x[i]"), {8}), {"test.sys:2:16", "constant steps", "help:"});
  expect_says(refusal(program(head + "y[i] = x[i] + sum[j if j < i](x[j] * y[i-j])"), {8}), {"no systolic array", "help:"});
  expect_says(refusal(example("matmul"), Sizes(3, int64_t{1} << 40)), {"too large"});
}

}  // namespace
}  // namespace systole::testing
