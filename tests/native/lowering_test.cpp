// Every operation on every type, in full vectors and masked ones.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/native/agreement.h"

namespace systole {
namespace {

/// Row r of the output is expression r of a[i] and b[i].
void expect_operations(std::string_view input, std::string_view output, const std::vector<std::string>& expressions,
                       bool on_older_processors = false) {
  std::string source = fmt::format("param n\nindex i in 1..n\ninput a[i], b[i] : {}\noutput y[1..{}, i] : {}\n", input,
                                   expressions.size(), output);
  for (size_t row = 0; row < expressions.size(); ++row)
    source += fmt::format("y[{},i] = {}\n", row + 1, expressions[row]);
  expect_agreement({.source = source,
                    .sizes = {{1}, {333}},
                    .explained = {"y: pointwise"},
                    .on_older_processors = on_older_processors,
                    .spread = Spread::Extreme});
}

TEST(Lowering, Integers) {
  for (const char* type : {"i8", "u16", "i32", "u64"}) {
    expect_operations(type, type,
                      {"a[i] / b[i] xor a[i] % b[i]", "(a[i] << b[i]) + (a[i] >> b[i]) - (b[i] >> (a[i] & 7))",
                       "min(a[i], b[i]) * max(a[i], 3) + abs(a[i]) + popcount(~b[i])", "pow(a[i], b[i] % 5 - 1)",
                       "a[i] < b[i] ? -a[i] : (a[i] >= 100) + i"});
  }
}

TEST(Lowering, Floats) {
  for (const char* type : {"f32", "f64"}) {
    expect_operations(type, type,
                      {"a[i] / b[i] - a[i] * b[i]", "a[i] % b[i]", "round(a[i]) + floor(b[i])", "round(i / 2)",
                       "sqrt(abs(a[i]))", "a[i] <= b[i] ? min(a[i], 1) : -max(b[i], 1)",
                       "exp(sin(a[i])) + log(abs(b[i]))", "pow(abs(tanh(a[i])), cos(b[i]))"});
  }
}

TEST(Lowering, ComplexNumbers) {
  for (const char* type : {"c64", "c128"}) {
    expect_operations(type, type,
                      {"a[i] * conj(b[i]) - a[i] / b[i]", "pow(a[i], i % 5 - 2)", "sqrt(a[i]) + abs(b[i])",
                       "a[i] != b[i] ? exp(imag * re(a[i])) : -im(b[i])"});
  }
}

TEST(Lowering, GaloisField) {
  expect_operations("gf256", "gf256", {"a[i] * b[i] - a[i]", "a[i] * b[1]", "a[i] / b[i]", "pow(a[i], i - 9)"}, true);
}

TEST(Lowering, Conversions) {
  expect_operations("f32", "i64", {"i8(a[i])", "u32(a[i])", "i64(a[i] * b[i])"}, true);
  expect_operations("i64", "i64", {"sat_i8(a[i])", "sat_u16(a[i])", "u8(a[i]) + i16(b[i])"});
  expect_operations("u64", "f32", {"a[i]", "sat_i32(b[i])"});
}

TEST(Lowering, OnlyTheBranchTakenReadsOrLooksUp) {
  expect_agreement({.source = R"(
    param n
    const squares[0..3] = [0, 1, 4, 9]
    index i in 1..n
    input a[i], b[i] : i32
    output y[i] : i32
    y[i] = (i > 1 ? a[i-1] : 0) + (i < n and a[i+1] > 0) + (0 <= b[i] % 7 and b[i] % 7 < 4 ? squares[b[i] % 7] : -1))",
                    .sizes = {{1}, {16}, {77}},
                    .explained = {"y: pointwise"},
                    .on_older_processors = true});
}

}  // namespace
}  // namespace systole
