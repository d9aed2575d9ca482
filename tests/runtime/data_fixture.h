// A scratch folder, and short ways to read data from it.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "runtime/data/read.h"
#include "tests/runtime/fails_with.h"

namespace systole {

inline const Slot matrix{"A", Type::F64, 2};
inline const Slot vector{"x", Type::F64, 1};
inline const Slot bytes{"s", Type::U8, 1};

/// The shape and the elements: `2x2: 1 2 3 4`.
inline std::string summary(const Tensor& tensor) {
  std::string text = fmt::format("{}:", fmt::join(tensor.shape(), "x"));
  for (int64_t at = 0; at < tensor.size(); ++at) text += " " + to_string(tensor.get(at));
  return text;
}

class DataFixture : public testing::Test {
 protected:
  DataFixture() {
    std::string pattern = testing::TempDir() + "systole-test-XXXXXX";
    folder = ::mkdtemp(pattern.data());
  }
  ~DataFixture() override { std::filesystem::remove_all(folder); }

  std::string save(const std::string& name, std::string_view content) const {
    std::ofstream(folder / name, std::ios::binary) << content;
    return folder / name;
  }

  std::string content_of(const std::string& name) const {
    std::ifstream file(folder / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::set<std::string> listing() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
      names.insert(entry.path().lexically_relative(folder));
    return names;
  }

  std::string read(const std::string& source, const Slot& slot) { return summary(read_input(source, slot, warnings)); }

  testing::AssertionResult rejects(const std::string& source, const Slot& slot, std::string_view words) {
    return fails_with(words, [&] { read(source, slot); });
  }

  std::filesystem::path folder;
  std::vector<Diagnostic> warnings;
};

}  // namespace systole
