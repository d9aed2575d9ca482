#include "backend/distributed/box.h"

#include <algorithm>
#include <cstring>

namespace systole::distributed {
namespace {

int64_t position_in(const Box& box, const std::vector<int64_t>& element) {
  int64_t position = 0;
  for (size_t at = 0; at < element.size(); ++at) {
    position = position * (box.last[at] - box.first[at] + 1) + element[at] - box.first[at];
  }
  return position;
}

}  // namespace

Box Box::of(const std::vector<Range>& ranges, const Sizes& sizes) {
  Box box;
  for (const Range& range : ranges) {
    box.first.push_back(range.first.evaluate(sizes));
    box.last.push_back(range.last.evaluate(sizes));
  }
  return box;
}

bool Box::is_empty() const { return !std::ranges::equal(first, last, std::less_equal()); }

Shape Box::shape() const {
  Shape shape(first.size());
  for (size_t at = 0; at < shape.size(); ++at) shape[at] = std::max<int64_t>(0, last[at] - first[at] + 1);
  return shape;
}

std::vector<int64_t> Box::offsets_in(const Box& outer) const {
  std::vector<int64_t> offsets(first.size());
  std::ranges::transform(first, outer.first, offsets.begin(), std::minus());
  return offsets;
}

Box intersection(Box a, const Box& b) {
  for (size_t at = 0; at < a.first.size(); ++at) {
    a.first[at] = std::max(a.first[at], b.first[at]);
    a.last[at] = std::min(a.last[at], b.last[at]);
  }
  return a;
}

void Parcel::fill_from(const Parcel& other) {
  const Box both = intersection(box, other.box);
  if (both.is_empty()) return;
  const int64_t bytes = bytes_of(values.type());
  const int64_t row_bytes = both.first.empty() ? bytes : bytes * both.shape().back();
  for (std::vector<int64_t> row = both.first;;) {
    std::memcpy(values.data() + bytes * position_in(box, row),
                other.values.data() + bytes * position_in(other.box, row), row_bytes);
    int at = static_cast<int>(row.size()) - 2;
    for (; at >= 0 && ++row[at] > both.last[at]; --at) row[at] = both.first[at];
    if (at < 0) return;
  }
}

Parcel Parcel::as(const Box& wanted) const {
  if (wanted == box) return *this;
  Parcel parcel = blank(values.type(), wanted);
  parcel.fill_from(*this);
  return parcel;
}

}  // namespace systole::distributed
