#include "bench/peak.h"

#include <algorithm>
#include <chrono>

namespace systole::bench {
namespace {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Vector [[gnu::vector_size(lanes * sizeof(float))]] = float;

constexpr int chains = 12;
constexpr int steps = 20'000;
constexpr int tries = 500;

volatile float unknown = 0.5;

void multiply_and_add() {
  const Vector factor = Vector{} + unknown;
  Vector sums[chains];
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (int step = 0; step < steps; ++step) {
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  [[maybe_unused]] volatile Vector result;
  for (const Vector& sum : sums) result = sum;
}

}  // namespace

double measure_peak() {
  std::chrono::duration<double> fastest = std::chrono::hours(1);
  for (int tried = 0; tried < tries; ++tried) {
    const auto start = std::chrono::steady_clock::now();
    multiply_and_add();
    fastest = std::min<std::chrono::duration<double>>(fastest, std::chrono::steady_clock::now() - start);
  }
  return 2.0 * lanes * chains * steps / fastest.count();
}

}  // namespace systole::bench
