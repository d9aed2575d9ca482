// The shapes that order the loops of recurrences, and the choice among shapes.
#include <fmt/format.h>

#include "tests/native/agreement.h"
#include "tests/native/support.h"

namespace systole {
namespace {

/// Small sizes against the interpreter. Then sizes that take several tiles, blocks and threads, against plain loops.
void expect_agreement_up_to(const std::string& source, std::vector<Sizes> small, std::vector<Sizes> large,
                            std::vector<std::string> explained) {
  expect_agreement({.source = source,
                    .sizes = std::move(small),
                    .explained = std::move(explained),
                    .large_sizes = std::move(large)});
}

TEST(Skewed, ALineTakesManyStepsInOneTile) {
  expect_agreement_up_to(R"(param n, T; index t in 1..T, i in 1..n; input x[i] : f64; output y[i] : f64
    u[0,i] = x[i]
    u[t,i] = 0.3 * (u[t-1,i-1] + u[t-1,i] + u[t-1,i+1]) if 1 < i < n
    u[t,i] = u[t-1,i] if i == 1 or i == n
    y[i] = u[T,i])",
                         {{1, 1}, {2, 3}, {5, 4}, {37, 9}}, {{9001, 701}},
                         {"u: skewed", "2 planes of u", "moves them by 8 along i", "not stepped"});
}

TEST(Skewed, TestsForTheBorderLeaveTheInside) {
  expect_agreement_up_to("examples/heat.sys", {{1, 1}, {4, 3}, {19, 5}}, {{451, 71}},
                         {"u: skewed", "1 along i and 16 along j"});
}

TEST(Skewed, StaggeredFieldsAreUpdatedInPlace) {
  expect_agreement_up_to(
      R"(param n, m, T; index t in 1..T, i in 1..n, j in 1..m; input x[i,j], s[t]; output E[i,j], H[i,j]
    e[0,i,j] = x[i,j]; f[0,i,j] = 1; h[0,i,j] = -x[i,j]
    f[t,1,j] = s[t]
    f[t,i,j] = f[t-1,i,j] - 0.5 * (h[t-1,i,j] - h[t-1,i-1,j]) if i > 1
    e[t,i,1] = e[t-1,i,1]
    e[t,i,j] = e[t-1,i,j] - 0.5 * (h[t-1,i,j] - h[t-1,i,j-1]) if j > 1
    h[t,i,j] = h[t-1,i,j] - 0.7 * (e[t,i,j+1] - e[t,i,j] + f[t,i+1,j] - f[t,i,j]) if i < n, j < m
    h[t,i,j] = h[t-1,i,j] if i == n or j == m
    E[i,j] = e[T,i,j]; H[i,j] = h[T,i,j])",
      {{1, 1, 1}, {5, 3, 4}, {6, 21, 3}}, {{67, 1703, 37}},
      {"1 plane of e, updated in place", "1 plane of h, updated in place"});
}

TEST(Skewed, SweepsThatReadTheirOwnStepRunAlongDiagonals) {
  expect_agreement_up_to(R"(param n, m, T; index t in 1..T, i in 1..n, j in 1..m; input x[i,j], f[i,j]; output y[i,j]
    u[0,i,j] = x[i,j]
    u[t,i,j] = (u[t,i-1,j+1] + u[t,i-1,j] + u[t,i,j-1] + u[t-1,i,j+1] + u[t-1,i+1,j-1] + f[i,j]) / 6 if 1 < i < n, 1 < j < m
    u[t,i,j] = u[t-1,i,j] if i == 1 or i == n or j == 1 or j == m
    y[i,j] = u[T,i,j])",
                         {{1, 1, 1}, {4, 5, 3}, {13, 32, 5}}, {{301, 257, 37}, {2003, 17, 9}},
                         {"where 2*i+j is constant", "a copy of f", "1 plane of u, updated in place"});
}

TEST(Skewed, ThreeIndicesThatCarryDependences) {
  expect_agreement_up_to(
      R"(param n, m, l; index i in 1..n, j in 1..m, k in 1..l; input a[i], b[j], c[k] : u8; output y : i32
    d[i,j,k] = a[i] % 2 == b[j] % 2 and b[j] % 2 == c[k] % 2 ? (i > 1 and j > 1 and k > 1 ? d[i-1,j-1,k-1] : 0) + 1 :
      max(i > 1 ? d[i-1,j,k] : 0, j > 1 ? d[i,j-1,k] : 0, k > 1 ? d[i,j,k-1] : 0)
    y = d[n,m,l])",
      {{1, 1, 1}, {9, 13, 21}}, {{67, 211, 301}}, {"d: skewed", "where j+k is constant"});
}

TEST(Skewed, TwoStepsBackInThreeDimensions) {
  expect_agreement_up_to(R"(param n, T; index t in 1..T, i, j, k in 0..n+1; input x[i,j,k] : f32; output y[i,j,k] : f32
    u[-1,i,j,k] = 0; u[0,i,j,k] = x[i,j,k]
    u[t,i,j,k] = 0.3 * (u[t-1,i-1,j,k] + u[t-1,i+1,j,k] + u[t-1,i,j-1,k] + u[t-1,i,j+1,k] + u[t-1,i,j,k-1] + u[t-1,i,j,k+1]) -
      u[t-2,i,j,k] if 1 <= i <= n, 1 <= j <= n, 1 <= k <= n
    u[t,i,j,k] = 0 if not (1 <= i <= n and 1 <= j <= n and 1 <= k <= n)
    y[i,j,k] = u[T,i,j,k])",
                         {{1, 1}, {9, 3}}, {{67, 35}}, {"2 planes of u, updated in place"});
}

TEST(Skewed, IndependentChannelsAreTheLanes) {
  expect_agreement_up_to(
      R"(param n, S, C; index t in 1..n, s in 1..S, c in 1..C; input x[t,c], a[s,c] : f32; output z[t,c] : f32
    y[t,0,c] = x[t,c]; w[0,s,c] = 0; w[-1,s,c] = 0
    w[t,s,c] = y[t,s-1,c] - a[s,c] * w[t-1,s,c] / 4 - w[t-2,s,c] / 8
    y[t,s,c] = w[t,s,c] + w[t-2,s,c] / 2
    z[t,c] = y[t,S,c])",
      {{1, 1, 1}, {9, 5, 2}, {7, 3, 37}}, {{301, 6, 523}},
      {"the skewed shape runs instead", "lanes: 16 along c", "threads: share c"});
}

TEST(Skewed, TimeRunsDownwardOverAShrinkingLine) {
  expect_agreement_up_to(R"(param n; index t in 0..n-1, i in 0..n; input x[i] : i16; output top[t] : i32
    v[i,n] = x[i]
    v[i,t] = max(x[i], (v[i,t+1] + v[i+1,t+1]) / 2 + t % 3) if i <= t
    top[t] = v[t,t])",
                         {{1}, {2}, {45}}, {{9001}}, {"v: skewed", "updated in place"});
}

TEST(Skewed, ASumOverNeighboursInAFewChannels) {
  expect_agreement_up_to(R"(param n, T; index t in 1..T, i, j in 1..n, c in 1..3, a, b in -1..1
    input x[i,j,c], w[a,b] : f32; output y[i,j,c] : f32
    u[0,i,j,c] = x[i,j,c]
    u[t,i,j,c] = sum[a,b if 1 <= i+a <= n, 1 <= j+b <= n](w[a,b] * u[t-1,i+a,j+b,c]) / 4
    y[i,j,c] = u[T,i,j,c])",
                         {{1, 1}, {2, 2}, {19, 3}}, {{131, 35}}, {"u: skewed", "lanes: 16 along j"});
}

TEST(Skewed, RedAndBlackPointsShareAPlane) {
  expect_agreement_up_to(R"(param n, T; index t in 1..T, i, j in 1..n; input x[i,j]; output y[i,j]
    u[0,i,j] = x[i,j]
    u[t,i,j] = (u[t-1,i-1,j] + u[t-1,i+1,j] + u[t-1,i,j-1] + u[t-1,i,j+1]) / 4 if 1 < i < n, 1 < j < n, (i+j) % 2 == 0
    u[t,i,j] = (u[t,i-1,j] + u[t,i+1,j] + u[t,i,j-1] + u[t,i,j+1]) / 5 if 1 < i < n, 1 < j < n, (i+j) % 2 == 1
    u[t,i,j] = u[t-1,i,j] if i == 1 or i == n or j == 1 or j == n
    y[i,j] = u[T,i,j])",
                         {{1, 1}, {3, 2}, {4, 2}, {17, 3}}, {{301, 37}},
                         {"u: skewed", "1 plane of u, updated in place"});
}

TEST(Skewed, EveryStepIsKept) {
  expect_agreement_up_to(R"(param n, m; index i in 1..n, j in 1..m; input e[i,j] : f32; output M[i,j] : f32
    M[1,j] = e[1,j]
    M[i,j] = e[i,j] + min(M[i-1,j], j > 1 ? M[i-1,j-1] : 99, j < m ? M[i-1,j+1] : 99) if i > 1)",
                         {{1, 1}, {3, 2}, {9, 37}}, {{301, 5003}}, {"M: skewed"});
}

TEST(Panelled, ASweepAndItsReturnShareAPanel) {
  for (const char* order : {"{0},{1}", "{1},{0}"}) {
    const auto at = [&](const char* step) { return fmt::format(fmt::runtime(order), "b", step); };
    const std::string source =
        fmt::format(R"(param B, n; index b in 1..B, i in 1..n; input l[{0}], r[{0}]; output x[{0}]
      c[{1}] = 0; e[{1}] = 0
      c[{0}] = 1 / (4 - l[{0}] * c[{2}])
      e[{0}] = (r[{0}] - l[{0}] * e[{2}]) * c[{0}]
      x[{3}] = e[{3}]
      x[{0}] = e[{0}] - c[{0}] * x[{4}] if i < n)",
                    at("i"), at("0"), at("i-1"), at("n"), at("i+1"));
    expect_agreement_up_to(source, {{1, 1}, {3, 9}, {37, 21}}, {{1031, 67}}, {"panelled shape", "one panel of c"});
    EXPECT_LT(NativeProgram(system_of(source)).workspace_bytes({100'000, 1000}, 1), 20'000'000);
  }
}

TEST(Panelled, FurtherSubscriptsAndValuesThatAreAlsoKept) {
  expect_agreement(
      {R"(param P, n, m; index p in 1..P, i in 1..n, j in 1..m; input x[p,i,j] : i16; output y[p,i,j], last[p,i] : i32
    l[p,i,0] = p; l[p,i,j] = l[p,i,j-1] / 2 + x[p,i,j]
    r[p,i,m+1] = i; r[p,i,j] = max(r[p,i,j+1] - 9, l[p,i,j])
    y[p,i,j] = r[p,i,j] - (i > 1 ? x[p,i-1,j] : 0); last[p,i] = 2 * l[p,i,m] + 1)",
       {{1, 1, 1}, {3, 19, 23}},
       {"panelled shape"}});
}

TEST(Panelled, NestsInAStep) {
  expect_agreement({R"(param n, T; index t in 1..T, i, j in 1..n; input x[i,j]; output y[i,j]
    u[0,i,j] = x[i,j]
    f[t,0,j] = 1; f[t,i,j] = u[t-1,i,j] / 2 + f[t,i-1,j] / 3
    v[t,n+1,j] = 1; v[t,i,j] = v[t,i+1,j] / 5 + f[t,i,j]
    g[t,i,0] = 1; g[t,i,j] = (i > 1 ? v[t,i-1,j] : 1) / 2 + g[t,i,j-1] / 3
    u[t,i,n+1] = 1; u[t,i,j] = u[t,i,j+1] / 5 + g[t,i,j]
    y[i,j] = u[T,i,j])",
                    {{1, 1}, {3, 2}, {67, 3}},
                    {"stepped shape", "in a step, f, v: panelled", "in a step, u, g: panelled"}});
}

TEST(Delayed, ShortestPathsAndTheirFirstHops) {
  expect_agreement_up_to(R"(param n; index i, j, k in 1..n; input W[i,j] : u8; output D[i,j], hop[i,j] : i32
    d[0,i,j] = W[i,j]; h[0,i,j] = j
    d[k,i,j] = min(d[k-1,i,j], d[k-1,i,k] + d[k-1,k,j])
    h[k,i,j] = d[k-1,i,k] + d[k-1,k,j] < d[k-1,i,j] ? h[k-1,i,k] : h[k-1,i,j]
    D[i,j] = d[n,i,j]; hop[i,j] = h[n,i,j])",
                         {{1}, {9}, {35}}, {{151}}, {"d, h: delayed", "3 slices", "1 plane of d, updated in place"});
  expect_agreement({"examples/floyd_warshall.sys", {{1}, {37}}, {"d: delayed", "6 rows along i"}});
  EXPECT_LT(NativeProgram(system_of(example_text("floyd_warshall"))).workspace_bytes({1000}, 1), 2 * 1000 * 1000 * 4);
}

TEST(Delayed, EliminationDownwardWithARowOfItsOwn) {
  expect_agreement({R"(param n; index i, j, k in 1..n; input A[i,j]; output X[i,j], pivot[k]
    a[i,j,n+1] = A[i,j] + (i == j ? 2 * n : 0)
    pivot[k] = a[k,k,k+1]
    r[k,j] = a[k,j,k+1] / pivot[k]
    a[k,j,k] = r[k,j] + r[k,k]
    a[i,j,k] = a[i,j,k+1] - a[i,k,k+1] * r[k,j] / 2 if i != k
    X[i,j] = a[i,j,1])",
                    {{1}, {5}, {37}},
                    {"delayed shape"}});
}

TEST(Intervals, MostTermsAreAProduct) {
  expect_agreement_up_to("tests/applications/nussinov.sys", {{1}, {2}, {37}}, {{331}},
                         {"interval shape", "in the product", "6 rows along a column"});
}

TEST(Intervals, NamedByLengthWithTheWholeTableKept) {
  expect_agreement_up_to(R"(param n; index l, i, k in 1..n; input p[1..n+1] : f32; output m[i,l] : f32 if i+l <= n+1
    m[i,1] = 0
    m[i,l] = min[k if k < l](m[i,k] + m[i+k,l-k] + p[i] * p[i+k] * p[i+l]) if l > 1, i+l <= n+1)",
                         {{1}, {3}, {35}}, {{211}}, {"interval shape"});
}

TEST(Intervals, GapsOfAnyCostAlongRowsAndColumns) {
  expect_agreement_up_to(
      R"(param n, m; index i, p in 0..n, j, q in 0..m; input a[1..n], b[1..m], w[1..n+m] : u8; output s : i32
    H[0,0] = 0; H[i,0] = -w[i] if i > 0; H[0,j] = -w[j] if j > 0
    H[i,j] = max(H[i-1,j-1] + (a[i] < b[j] ? 90 : -70), max[p if 0 < p <= i](H[i-p,j] - w[p]), max[q if q < j](H[i,q] - w[j-q])) if i > 0, j > 0
    s = H[n,m])",
      {{1, 1}, {7, 35}}, {{101, 211}}, {"interval shape"});
}

TEST(Separation, AMirrorImageLeavesItsProductInTiles) {
  expect_agreement({R"(param n, m; index k in 1..n, i, j in 1..m; input X[k,i]; output C[i,j]
    C[i,i] = 1
    C[i,j] = sum[k](X[k,i] * X[k,j]) if j > i
    C[i,j] = C[j,i] if j < i)",
                    {{1, 1}, {9, 37}},
                    {"C: stationary", "6 rows along i"}});
}

TEST(Separation, BordersThatAreTestedForOrWrittenOut) {
  expect_agreement({R"(param n, m; index i in 1..n, j in 1..m; input x[i,j] : i16; output y[i,j], z[i,j] : i32
    y[i,j] = (i > 1 ? x[i-1,j] : x[i,j]) + (j < m - 1 and i < n ? x[i+1,j+2] : 0)
    z[i,j] = y[i-1,j] - y[i,j+1] if i > 1, j < m
    z[i,j] = i if i == 1 or j == m)",
                    {{1, 1}, {2, 3}, {19, 37}},
                    {"y: pointwise", "y: general", "z: pointwise", "z: general", "only thin borders"}});
}

TEST(Separation, WithinAStep) {
  expect_agreement({R"(param m, n; index i in 1..m, j, k in 1..n; input A[i,j]; output Q[i,k]; output R[k,j] if j >= k
    a[i,j,0] = A[i,j]
    R[k,k] = sqrt(1 + sum[i](a[i,k,k-1] * a[i,k,k-1]))
    Q[i,k] = a[i,k,k-1] / R[k,k]
    R[k,j] = sum[i](Q[i,k] * a[i,j,k-1]) if j > k
    a[i,j,k] = a[i,j,k-1] - Q[i,k] * R[k,j] if j > k)",
                    {{1, 1}, {7, 5}, {131, 35}},
                    {"in a step, R: stationary", "along j"}});
}

TEST(Bands, AreStoredAsBands) {
  for (const char* width : {"param w", "const w = 2"}) {
    const std::string source = fmt::format(R"(param n; {}; index i, j, k in 1..n, d in 0..w; input A[i,d]; output F[i,d]
      L[j,j] = sqrt(A[j,0] + 4 * w + 4 - sum[k if j-w <= k < j](L[j,k] * L[j,k]))
      L[i,j] = (A[i,i-j] - sum[k if i-w <= k < j](L[i,k] * L[j,k])) / L[j,j] if i-w <= j < i
      F[i,d] = d < i ? L[i,i-d] : 0)",
                                           width);
    const bool is_param = width[0] == 'p';
    expect_agreement({source,
                      is_param ? std::vector<Sizes>{{1, 1}, {5, 9}, {41, 2}, {131, 35}, {70, 90}, {150, 131}}
                               : std::vector<Sizes>{{1}, {2}, {41}},
                      {is_param ? "where w <= " : "general shape"}});
    EXPECT_LT(NativeProgram(system_of(source)).workspace_bytes(is_param ? Sizes{50'000, 2} : Sizes{50'000}, 1),
              5'000'000);
  }
}

}  // namespace
}  // namespace systole
