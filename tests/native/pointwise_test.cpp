// The pointwise shape, and the passes that write out what is short at all sizes.
#include "backend/interpreter/interpreter.h"
#include "ir/transform/passes.h"
#include "tests/native/agreement.h"
#include "tests/native/support.h"

namespace systole {
namespace {

TEST(Pointwise, AWindowWithAGuardIsOneExpressionInsideItsBorders) {
  expect_agreement({.source = R"(param n, m; index i in 1..n, j in 1..m, a, b in -1..1
    input x[i,j] : u8; output y[i,j] : u8
    y[i,j] = min[a,b if 1 <= i+a <= n, 1 <= j+b <= m](x[i+a,j+b]))",
                    .sizes = {{1, 1}, {3, 33}, {4, 131}},
                    .explained = {"y: pointwise", "64 u8 lanes along j", "only thin borders"},
                    .large_sizes = {{301, 1003}}});
}

TEST(Pointwise, AShortSumOfBytesIsWidenedAndNeedsNoCheck) {
  const std::string source = R"(param n; index i in 1..n, c in 0..2; const w[0..2] = [77, 150, 29]
    input x[i,c] : u8; output y[i] : u8
    y[i] = sum[c](w[c] * x[i,c]) / 256)";
  expect_agreement({.source = source, .sizes = {{1}, {211}}, .explained = {"y: pointwise"}, .spread = Spread::Extreme});
  EXPECT_EQ(NativeProgram(system_of(source), {}).explanation().integers, "");
}

TEST(Pointwise, AnExactMinimumMayLieBeyondItsType) {
  expect_agreement({.source = R"(param n; index i in 1..n, a in 0..2; input x[1..n+2] : u8; output y[i] : u8
    y[i] = min[a if i+a > 1](x[i+a] + 300) - 300)",
                    .sizes = {{1}, {70}}});
}

TEST(Pointwise, RecordsOfAFewFields) {
  const std::string head = "param n; index i in 1..n, a, b in 1..3, p, q, k in 1..4\n";
  expect_agreement({.source = head + "input x[0..n,a] : f32; output y[i,a] : f32; y[i,a] = x[i,a] - x[i-1,a]",
                    .sizes = {{1}, {3}, {37}},
                    .explained = {"lanes along i, with all values of a"},
                    .large_sizes = {{200'003}}});
  expect_agreement(
      {.source = head + "input M[a,b], x[i,a] : f32; output y[i,a] : f32; y[i,a] = sum[b](M[a,b] * x[i,b])",
       .sizes = {{1}, {37}},
       .explained = {"out of whole vectors, with all values of a"}});
  expect_agreement(
      {.source = head + "input x[i,p,q] : f32; output y[i,p,q] : f32; y[i,p,q] = sum[k](x[i,p,k] * x[i,k,q])",
       .sizes = {{1}, {9}},
       .explained = {"lines of 4 f32 lanes along q"}});
}

TEST(Pointwise, EquationsWithTheSamePointsShareALoop) {
  expect_agreement({.source = R"(param n; index i in 1..n; input g[i], m[i] : f32; output p[i], M[i], V[i] : f32
    p[i] = M[i] / (V[i] + 1); M[i] = m[i] + g[i]; V[i] = g[i] * g[i])",
                    .sizes = {{1}, {45}},
                    .explained = {"for 3 equations at once"}});
  expect_agreement({.source = R"(param n; index i in 0..n-1; input x[0..2*n-1]; output y[0..2*n-1]
    y[2*i] = x[2*i] + x[2*i+1]; y[2*i+1] = x[2*i] - x[2*i+1])",
                    .sizes = {{1}, {45}},
                    .explained = {"out of whole vectors, for 2 equations at once"}});
  expect_agreement({.source = R"(param n; index i in 1..n; input x[i]; output y[i], z[i]
    y[i] = 2 * x[i]; z[i] = y[n+1-i] + x[i])",
                    .sizes = {{1}, {45}},
                    .explained = {"y: pointwise", "z: pointwise"}});
}

TEST(Pointwise, ACheapValueIsComputedAgainAndNotStored) {
  const NativeProgram program(system_of(R"(param n; index i in 1..n, e in 0..n; input h[0..n+1]; output y[i]
    flux[e] = h[e+1] - h[e]; slow[e] = exp(h[e]); y[i] = flux[i] - flux[i-1] + slow[i] - slow[i-1])"),
                              {});
  const std::string text = to_string(program.explanation());
  EXPECT_EQ(text.find("flux"), std::string::npos) << text;
  EXPECT_EQ(shape_of(program, "slow"), "pointwise");
}

TEST(Pointwise, LookupsAlongARowAndAcrossIt) {
  const std::string head = "param n, d; index i in 1..n, j in 1..d; input w[i] : u8; input E[0..255,j] : f32\n";
  for (const char* read :
       {"E[w[i], j]", "E[w[i], j+1]", "E[w[i], j-1]", "j < d ? E[w[i], j+1] : 0", "E[w[i] xor j % 2, 1]"}) {
    SCOPED_TRACE(read);
    const System system = system_of(head + "output y[i,j] : f32; y[i,j] = " + read);
    const NativeProgram program(system, {});
    for (const Sizes& sizes : {Sizes{3, 1}, {5, 32}, {2, 37}}) {
      const Tensors inputs = with_random_inputs(system, sizes, {}, 1);
      expect_same_outcome([&] { return program.run(sizes, inputs).outputs; },
                          outcome_of([&] { return interpret(system, sizes, inputs); }));
    }
  }
}

TEST(Pointwise, ClampedSubscriptsBecomeAffine) {
  expect_agreement({.source = R"(param n, T; index i in 1..n, t in 1..T; input x[i] : f32; output y[i] : f32
    u[0,i] = x[i < n ? i+1 : 1]
    u[t,i] = u[t-1, max(i-2, 1)] - u[t-1, min(i+1, n)]
    y[i] = u[T, abs(i-n) + 1])",
                    .sizes = {{1, 1}, {2, 3}, {41, 4}},
                    .explained = {"in a step, u: pointwise"}});
}

TEST(Pointwise, ARingOfFixedLengthIsReadAlongMemory) {
  expect_agreement({.source = R"(param T; index i in 0..299, t in 1..T; input x[i] : f32; output y[i] : f32
    u[0,i] = x[i / 100]; u[t,i] = u[t-1, (i-1) % 300] - u[t-1, (2+i) % 300]; y[i] = u[T,i])",
                    .sizes = {{1}, {5}},
                    .explained = {"in a step, u: pointwise"}});
}

TEST(ShortSubscripts, TheScoresOfVectorsOfFixedLengthAreAProduct) {
  expect_agreement({.source = R"(param n; index i, j in 1..n, d, e in 1..16; input x[i,d] : f32; output y[i,e] : f32
    s[i,j] = sum[d](x[i,d] * x[j,d]); y[i,e] = sum[j](s[i,j] * x[j,e]))",
                    .sizes = {{1}, {19}},
                    .explained = {"s: stationary", "y: stationary"}});
}

TEST(ShortSubscripts, TheSectionsOfAFilterStayInRegisters) {
  expect_agreement({.source = R"(param n, C; index t in 1..n, c in 1..C, s in 1..3
    input x[t,c], h[s,1..2] : f32; output y[t,c] : f32
    v[0,t,c] = x[t,c]; v[s,0,c] = 0
    v[s,t,c] = h[s,1] * v[s-1,t,c] - h[s,2] * v[s,t-1,c]
    y[t,c] = v[3,t,c])",
                    .sizes = {{1, 1}, {19, 1}, {7, 21}},
                    .explained = {"v_1, v_2, v_3: stationary", "with one value of c"}});
}

TEST(ShortSubscripts, ASmallStateIsScalars) {
  expect_agreement({.source = R"(param T; index t in 1..T, i, j in 1..3; input A[i,j], u[t]; output x[t,i]
    x[0,i] = i; x[t,i] = sum[j](A[i,j] * x[t-1,j]) / 4 + u[t])",
                    .sizes = {{1}, {23}},
                    .explained = {"scalar registers through the steps of t"},
                    .large_sizes = {{20'000}}});
}

TEST(ShortSubscripts, AFewStepsInTimeAreNotSplit) {
  expect_agreement({.source = R"(param n; index t in 1..4, i in 1..n; input x[i]; output y[i]
    u[0,i] = x[i]; u[t,i] = u[t-1,i] + (i > 1 ? u[t-1,i-1] : 0); y[i] = u[4,i])",
                    .sizes = {{1}, {23}},
                    .explained = {"u: "}});
}

TEST(ShortSubscripts, AFixedNumberOfLargeStepsIsStepped) {
  expect_agreement({.source = R"(param n; index s in 1..12, i in 0..2*n-1, h in 0..n-1; input x[i]; output y[i]
    a[0,i] = x[i]; a[s,h] = a[s-1,2*h] + a[s-1,2*h+1]; a[s,h+n] = a[s-1,2*h] - a[s-1,2*h+1]; y[i] = a[12,i])",
                    .sizes = {{1}, {37}},
                    .explained = {"a: stepped"}});
}

TEST(Products, ASumThatLeavesOutATermIsTwo) {
  const std::string source = R"(param n; index i, j in 1..n; input A[i,j], x[j] : f32; output y[i] : f32
    y[i] = sum[j if j != i](A[i,j] * x[j]))";
  expect_agreement({.source = source, .sizes = {{1}, {2}, {77}}, .regroups = true});
  const auto reductions = [&](bool strict_fp) {
    const System system = run_passes(native_pipeline(), system_of(source), {.strict_fp = strict_fp});
    return std::ranges::count(system.equations, Expr::Kind::Reduce, [](const Equation& it) { return it.value->kind; });
  };
  EXPECT_EQ(reductions(false), 2);
  EXPECT_EQ(reductions(true), 1);
}

TEST(Products, ASumWhoseTermsChangeAtADiagonalIsTwo) {
  const std::string declared = "param n; index i, j in 0..n-1; input a[i], b[i] : f32; output y[i] : f32\n";
  for (const auto& [term, sums] : {std::pair("a[j] * b[(i-j) % n]", 2),
                                   {"j <= i ? a[j] * b[i-j] : 0", 1},
                                   {"a[j] < a[i] or (a[j] == a[i] and j < i) ? b[j] : 0", 2},
                                   {"a[j] > 0 and j < i ? b[i-j-1] : a[j]", 2}}) {
    const std::string source = declared + "y[i] = sum[j](" + term + ")";
    expect_agreement({.source = source, .sizes = {{1}, {2}, {177}}, .regroups = true});
    const System system = run_passes(native_pipeline(), system_of(source), {});
    const auto is_half_a_sum = [](const Equation& it) {
      return it.value->kind == Expr::Kind::Reduce && it.value->guard.uses(it.indices[0]);
    };
    EXPECT_EQ(std::ranges::count_if(system.equations, is_half_a_sum), sums) << term;
  }
}

TEST(Products, TheDotProductsOfANarrowBandStayWhole) {
  expect_agreement({.source = R"(param n, w; index i in 1..n, d, e in 0..w; input A[i,d]; output L[i,d] if d < i
    L[i,d] = A[i,d] - min(sum[e if d < e < i](L[i,e] * L[i-d,e-d]), 0) % 3 if d < i)",
                    .sizes = {{1, 1}, {9, 3}, {41, 37}},
                    .explained = {"each dot product is an innermost loop"},
                    .regroups = true});
}

TEST(Products, WholePowersAndTheOrderOfProductsKeepWholeNumbers) {
  expect_agreement({.source = R"(param n; index i in 1..n; input x[i], a[i]; output y[i], z[i]
    y[i] = x[i]^3 + pow(x[i], 6)
    z[0] = 1; z[i] = a[i] * x[i] - x[i] * z[i-1] + 0)",
                    .sizes = {{1}, {13}},
                    .explained = {"8 f64 lanes along i"},
                    .regroups = true});
}

}  // namespace
}  // namespace systole
