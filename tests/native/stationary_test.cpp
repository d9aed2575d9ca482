#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/native/agreement.h"

namespace systole {
namespace {

std::string over_ijk(std::string_view rest) {
  return fmt::format("param M, N, K\nindex i in 1..M, j in 1..N, k in 1..K\n{}", rest);
}

/// One point, less than a tile, and ragged edges beyond whole tiles.
const std::vector<Sizes> ragged = {{1, 1, 1}, {5, 3, 2}, {13, 83, 19}};

TEST(Stationary, MatrixProductGetsThePackedRegisterTile) {
  const std::vector<std::string> tile = {"stationary", "6 rows along i by 4 vectors of 16 f32 lanes along j",
                                         "B packed"};
  expect_agreement({"examples/matmul.sys", ragged, tile, true});
  for (const char* equations :
       {"C[i,j] = sum[k](B[k,j] * A[i,k])", "c[0,j,i] = 0; c[k,j,i] = B[k,j] * A[i,k] + c[k-1,j,i]; C[i,j] = c[K,j,i]",
        "c[i,j,K+1] = A[i,1]; c[i,j,k] = c[i,j,k+1] - A[i,k] * B[k,j]; C[i,j] = c[i,j,1]"}) {
    expect_agreement({over_ijk("input A[i,k], B[k,j] : f32\noutput C[i,j] : f32\n") + equations, ragged, tile});
  }
}

TEST(Stationary, CrossesEveryKindOfBlock) {
  expect_agreement({.source = "examples/matmul.sys",
                    .sizes = {{1601, 70, 9}, {7, 1100, 2100}, {203, 301, 150}},
                    .against_general_shape = true});
  expect_agreement({.source = "examples/matmul_i8.sys",
                    .sizes = {{7, 300, 8999}, {203, 301, 150}},
                    .on_older_processors = true,
                    .against_general_shape = true});
  expect_agreement({.source = "examples/fir.sys", .sizes = {{9001, 40}, {131, 17000}}, .against_general_shape = true});
}

TEST(Stationary, EdgesOfEveryWidthAndStepsBeyondWholeTurns) {
  const std::vector<Sizes> edges = {{37, 25, 4}, {37, 31, 5}, {37, 33, 6}, {37, 49, 7}, {37, 63, 3}, {37, 76, 9}};
  expect_agreement({"examples/matmul.sys", edges, {"4 vectors of 16 f32 lanes along j, 2 steps a turn"}, true});
}

TEST(Stationary, ThinProductsHaveTilesOfTheirOwn) {
  const std::vector<Sizes> thin = {{1, 131, 37}, {53, 1, 37}, {53, 3, 37}, {7, 150, 37}, {16, 16, 1100}, {41, 83, 19}};
  expect_agreement({"examples/matmul.sys",
                    thin,
                    {"with one value of i", "with one value of j, arrays that run along the steps are transposed",
                     "with up to 16 values of j", "with up to 32 values of i"},
                    true});
  expect_agreement({"examples/matmul_i8.sys", thin, {"with one value of i", "with one value of j"}});
}

TEST(Stationary, ColumnsThatRunAlongTheStepsArePackedInBlocks) {
  for (const char* types : {"f32\noutput C[i,j] : f32", "i8\noutput C[i,j] : i32"}) {
    expect_agreement({over_ijk(fmt::format("input A[i,k], B[j,k] : {}\nC[i,j] = sum[k](A[i,k] * B[j,k])", types)),
                      {{1, 21, 70}, {7, 1, 70}, {7, 21, 133}},
                      {"B packed"},
                      true});
  }
}

TEST(Stationary, WeightsThatLieAcrossTheLanesAreCopiedAlongThem) {
  const std::string declared = "param n, C, F; index t in 1..n, c in 1..C, f in 1..F, k in 0..2\n";
  expect_agreement({declared + "input x[1..n+2,c], w[f,k,c] : f32; output y[t,f] : f32\n"
                               "y[t,f] = sum[k,c](w[f,k,c] * x[t+k,c])",
                    {{1, 1, 1}, {13, 5, 83}},
                    {"w along subscript 1", "16 f32 lanes along f"}});
  // The same within a step of time.
  expect_agreement({declared + "index g in 1..C; input x[1..n+2,c], w[g,k,c] : f32; output y[t,g] : f32\n"
                               "u[0,t,g] = x[t,g]\n"
                               "u[f,t,g] = sum[k,c if t+k <= n](w[g,k,c] * u[f-1,t+k,c]); y[t,g] = u[F,t,g]",
                    {{1, 1, 1}, {67, 19, 2}}});
}

TEST(Stationary, AFewChannelsRunAsScalars) {
  expect_agreement(
      {"param n, C; index t in 1..n, c in 1..C; input x[t,c] : f32; output y[t,c] : f32\n"
       "y[0,c] = 0; y[t,c] = x[t,c] + y[t-1,c] * 0.5",
       {{1, 1}, {9001, 2}, {37, 3}, {37, 4}},
       {"with one value of c, register tile: 1 f32 scalar along c, 4 steps a turn"},
       true});
}

TEST(Stationary, WindowsOfAnyRadiusAtTheBorders) {
  expect_agreement(
      {"param n, r; index i, j in 1..n, a, b in -r..r; input x[i,j] : u8; output y[i,j] : u8\n"
       "y[i,j] = max[a,b if 1 <= i+a <= n, 1 <= j+b <= n](x[i+a,j+b])",
       {{1, 1}, {5, 7}, {139, 1}},
       {"u8 lanes along j"},
       true});
}

TEST(Stationary, RecurrencesAlongRowsAreTransposed) {
  const std::string head = "param m, n\nindex i in 1..m, j in 1..n\ninput x[i,j], w[j] : f32\noutput y[i,j] : f32";
  for (const char* rest :
       {"\nl[i,0] = 0; l[i,j] = w[j] * (j > 1 ? x[i,j-1] : 1) + l[i,j-1] / 2; y[i,j] = l[i,j]",
        "\nr[i,n+1] = i; r[i,j] = x[i,j] - w[j] * r[i,j+1]; y[i,j] = r[i,j]",
        " if j <= 2*i\nl[i,0] = 0; l[i,j] = x[i,j] + l[i,j-1] if j <= 2*i; y[i,j] = l[i,j] if j <= 2*i"}) {
    expect_agreement({head + rest, {{1, 1}, {16, 32}, {37, 53}}, {"transposed in blocks"}, true});
  }
}

TEST(Stationary, ReadsAcrossTheResultAreTransposed) {
  const std::string head = "param m, n\nindex i in 1..m, j in 1..n\ninput x[j,i], w[i,j] : f32\noutput y[i,j] : f32";
  for (const char* rest : {"\ny[i,j] = x[j,i]", " if j < i\ny[i,j] = x[j,i] - w[i,j] if j < i"})
    expect_agreement({head + rest, {{1, 1}, {16, 32}, {37, 53}}, {"transposed in blocks"}});
}

TEST(Stationary, Examples) {
  expect_agreement({"examples/minplus.sys", {{1}, {67}}, {"6 rows along i by 4 vectors"}});
  expect_agreement({"examples/fir.sys", {{1, 5}, {301, 17}}, {"8 vectors of 16 f32 lanes along i"}});
  expect_agreement({.source = "examples/match.sys",
                    .sizes = {{3, 3}, {777, 2}},
                    .explained = {"64 bool lanes", "are skipped"},
                    .on_older_processors = true,
                    .spread = Spread::Few});
  expect_agreement({"examples/matvec.sys", {{1, 1}, {27, 31}}, {"transposed in blocks of 8 by 8"}});
  expect_agreement({"examples/dft.sys", {{1}, {75}}, {"y: stationary", "c128 lanes"}});
  expect_agreement({"examples/conv2d.sys", {{1, 1, 1, 1, 1}, {7, 2, 3, 70, 3}}, {"6 rows along f by 4 vectors"}});
  expect_agreement({"examples/band_matmul.sys", {{1, 1, 1}, {50, 3, 2}, {70, 30, 40}}, {"B packed", "masked"}, true});
}

TEST(Stationary, NarrowIntegersUseDotProducts) {
  for (const auto& [a, b, steps] :
       {std::tuple("i8", "i8", 4), {"u8", "u8", 4}, {"u8", "i8", 4}, {"i8", "u8", 4}, {"i16", "u8", 2}}) {
    expect_agreement(
        {.source = over_ijk(fmt::format(
             "input A[i,k] : {}\ninput B[k,j] : {}\noutput C[i,j] : i32\nC[i,j] = sum[k](B[k,j] * A[i,k])", a, b)),
         .sizes = ragged,
         .explained = {fmt::format("take {} steps at once", steps)},
         .spread = Spread::Extreme});
  }
}

TEST(Stationary, SlidingWindowsUseDotProducts) {
  expect_agreement(
      {"tests/applications/fir_q15.sys", {{1, 1}, {128, 2}, {150, 33}, {130, 1101}}, {"2 steps at once"}, true});
  expect_agreement({R"(
    param n, m
    index c in 1..3, i in 1..n, j in 1..m
    input w[c,j] : i8
    input x[c, 1..n+m-1] : u8
    output y[c,i] : i32
    y[c,i] = sum[j](x[c,i+j-1] * w[c,j]))",
                    {{1, 1}, {128, 2}, {150, 33}},
                    {"2 steps at once"}});
}

TEST(Stationary, AnyTypeAndExpression) {
  for (const char* type : {"c64", "gf256", "i64"}) {
    expect_agreement({over_ijk(fmt::format("input A[i,k], B[k,j] : {0}\noutput C[i,j] : {0}\n"
                                           "C[i,j] = sum[k](A[i,k] * B[k,j])",
                                           type)),
                      ragged,
                      {"rows along i", "B packed"}});
  }
  expect_agreement({.source = over_ijk("input A[i,k], B[k,j] : bool\noutput C[i,j] : bool\n"
                                       "C[i,j] = any[k](A[i,k] and not B[k,j])"),
                    .sizes = {{5, 300, 2}},
                    .explained = {"bool lanes along j"}});
  expect_agreement({over_ijk("input A[k,i], B[j,k] : f64\noutput C[i,j] : f64\n"
                             "C[i,j] = max[k](abs(exp(A[k,i]) - B[j,k] * k))"),
                    ragged,
                    {"A and B packed"}});
}

TEST(Stationary, PartsThatNoStepChangesAreEvaluatedOnlyIfAStepIsTaken) {
  expect_agreement({R"(
    param n, m
    index i in 1..n, j in 2..m
    input x[1..m], a[i], table[0..m-2] : gf256
    output y[i] : gf256
    s[i,1] = a[i]
    s[i,j] = s[i,j-1] * pow(3, i) + x[j] * (a[i] + table[i32(a[i]) % (m-1)])
    y[i] = s[i,m])",
                    {{70, 1}, {600, 9}},
                    {"s: stationary"}});
}

TEST(Stationary, SkipsStepsThatChangeNothing) {
  for (const char* value : {"any[j](not (p[j] > 1) ? x[i+j-1] == 3 : false)", "all[j](x[i+j-1] > 0 or p[j] == 1)",
                            "any[j](p[j] == 1 and x[i+j-1] == 0)"}) {
    expect_agreement({.source = fmt::format("param n, m\nindex i in 1..n, j in 1..m\ninput x[1..n+m-1], p[j] : u8\n"
                                            "output y[i] : bool\ny[i] = {}",
                                            value),
                      .sizes = {{1, 1}, {600, 9}},
                      .explained = {"are skipped"},
                      .spread = Spread::Few});
  }
}

TEST(Stationary, SeveralAccumulators) {
  expect_agreement({over_ijk(R"(
    input A[i,k], B[k,j] : f32
    output least[i,j] : f32
    output place[i,j] : i32
    var d : f32
    var p : i32
    d[i,j,0] = inf;  p[i,j,0] = 0
    d[i,j,k] = min(d[i,j,k-1], A[i,k] + B[k,j])
    p[i,j,k] = d[i,j,k] < d[i,j,k-1] ? k : p[i,j,k-1]
    least[i,j] = d[i,j,K];  place[i,j] = p[i,j,K])"),
                    {{1, 1, 1}, {7, 70, 19}, {2, 17, 1100}},
                    {"d, p: stationary"}});
}

TEST(Stationary, KeepsEveryStepOfADeeperRecurrence) {
  expect_agreement({R"(
    param n, m
    index t in 1..n, c in 1..m
    input x[t,c] : f32
    output y[-1..n, c] : f32
    y[-1,c] = c;  y[0,c] = 1
    y[t,c] = x[t,c] - y[t-1,c] / 2 + y[t-2,c] / 4    if t % 3 != 0
    y[t,c] = y[t-1,c]                                if t % 3 == 0)",
                    {{1, 1}, {37, 150}},
                    {"y: stationary"}});
}

TEST(Stationary, BatchesStridesAndReversals) {
  expect_agreement({R"(
    param L, M, N, K
    index b in 1..L, i in 1..M, j in 1..N, k in 1..K
    input A[b,i,k], B[b,k,j] : f64
    output C[b,i,j] : f64
    C[b,i,j] = sum[k](A[b,i,k] * B[b,k,j]))",
                    {{3, 7, 37, 5}},
                    {"6 rows along i"}});
  expect_agreement({R"(
    param n, m
    index i in 1..n, j in 1..m
    input w[j], x[1..3*n+m] : i16
    output y[i] : i32
    y[n+1-i] = sum[j](w[j] * x[2*i+j] + x[3*n-3*i+j] - x[n+1-i]))",
                    {{1, 1}, {128, 3}, {157, 9}},
                    {"i32 lanes along i"},
                    true});
}

TEST(Stationary, SlantedDomains) {
  const std::string head = "param n\nindex i, j, k in 1..n\ninput A[i,k], B[k,j] : f64\n";
  for (const char* rest : {"output C[i,j] : f64 if j <= i\nC[i,j] = sum[k](A[i,k] * A[j,k]) if j <= i",
                           "output C[i,j] : f64\nC[i,j] = sum[k if j <= 2*k, k % 2 == 0](A[i,k] * B[k,j])",
                           "output C[i,j] : f64\nc[i,j,0] = B[i,j]; c[i,j,k] = c[i,j,k-1] + A[i,k] * B[k,j] if k < i\n"
                           "C[i,j] = c[i,j,i-1]"}) {
    expect_agreement({head + rest, {{1}, {2}, {45}}, {"rows along i", "masked"}});
  }
  expect_agreement({"tests/applications/padded_conv.sys", {{1, 1, 1, 1}, {7, 2, 3, 131}}, {"rows along f"}});
}

TEST(Stationary, SaysWhyItDoesNotFit) {
  expect_agreement({"examples/sort.sys", {{9}}, {"not stationary: dependences run in more than one direction"}});
}

}  // namespace
}  // namespace systole
