// The figures that --stats writes.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace systole {

using Statistic = std::variant<int64_t, double, std::vector<int64_t>, std::map<std::string, int64_t>>;
using Stats = std::map<std::string, Statistic>;

/// One JSON object, and a line end.
std::string to_json(const Stats& stats);

class Stopwatch {
 public:
  /// The seconds since the last lap, or since it was made.
  double lap() {
    const auto start = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace systole
