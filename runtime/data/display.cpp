// Shows a tensor on the terminal.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/data/write.h"
#include "runtime/limits.h"

namespace systole {
namespace {

/// Stands for the offsets that are left out.
constexpr int64_t gap = -1;

/// All the offsets of an axis, or `ends` from each end with a gap between.
std::vector<int64_t> shown(int64_t extent, int64_t ends) {
  std::vector<int64_t> offsets;
  for (int64_t offset = 0; offset < extent; ++offset) {
    if (offset == ends && extent > 2 * ends + 1) {
      offsets.push_back(gap);
      offset = extent - ends;
    }
    offsets.push_back(offset);
  }
  return offsets;
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) text += fmt::format("{:>{}} ", row[column], widths[column]);
    text.back() = '\n';
  }
  return text;
}

}  // namespace

/// A vector is one row. With more than two dimensions, the last two are matrices with empty lines between.
std::string display(const Tensor& tensor) {
  if (tensor.size() == 0) return "\n";
  const Shape& shape = tensor.shape();
  const int64_t columns = shape.empty() ? 1 : shape.back();
  const int64_t rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  const int64_t ends = tensor.size() > limits::elements_printed ? limits::ends_printed : tensor.size();
  std::string text;
  for (const int64_t plane : shown(tensor.size() / rows / columns, ends)) {
    if (!text.empty()) text += '\n';
    if (plane == gap) {
      text += "...\n";
      continue;
    }
    std::vector<std::vector<std::string>> cells;
    for (const int64_t row : shown(rows, ends)) {
      cells.emplace_back();
      for (const int64_t column : shown(columns, ends))
        cells.back().push_back(
            row == gap || column == gap ? "..." : to_string(tensor.get((plane * rows + row) * columns + column)));
    }
    text += aligned(cells);
  }
  return text;
}

}  // namespace systole
