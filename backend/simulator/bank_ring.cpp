#include "backend/simulator/bank_ring.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/error.h"
#include "runtime/memory.h"

namespace systole::simulator {
namespace {

Tensor storage_for(const Design& design, const PortBuffer& buffer) {
  const int64_t bytes = mapping::bytes_of(design, buffer);
  require_memory(bytes, "the on-chip buffers");
  return {Type::U8, {bytes}};
}

}  // namespace

BankRing::BankRing(const Design& design, const PortBuffer& buffer, Tensor* home)
    : buffer_(buffer),
      variable_(design.memory.variables[buffer.memory]),
      home_(home),
      element_bytes_(bytes_of(variable_.type)),
      along_(buffer.slides.value_or(0)),
      slices_(buffer.banks * buffer.bank[along_]),
      strides_(buffer.bank.size(), 1),
      values_(storage_for(design, buffer)),
      is_written_(buffer.is_store ? values_.size() / element_bytes_ : 0) {
  for (size_t at = strides_.size() - 1; at > 0; --at)
    strides_[at - 1] = strides_[at] * (at == along_ ? slices_ : buffer.bank[at]);
}

void BankRing::open(const mapping::Window& window) {
  for (size_t at = 0; at < window.box.size(); ++at)
    if (window.box[at].first < 0 || window.box[at].last >= buffer_.view[at] ||
        window.box[at].extent() > buffer_.bank[at])
      throw Error(fmt::format("a box of '{}' lies outside it, or is larger than a bank of its buffer", variable_.name));
  opened_ += window.shared > 0 ? banks_.back().window.box[along_].extent() - window.shared : buffer_.bank[along_];
  opened_ %= slices_;
  if (std::ssize(banks_) == buffer_.banks) banks_.pop_front();
  banks_.push_back({window, opened_, buffer_.is_store ? window.box : mapping::Bounds()});
}

int64_t BankRing::offset_of(const Bank& bank, size_t dimension, int64_t subscript) const {
  int64_t slice = subscript - bank.window.box[dimension].first + (dimension == along_ ? bank.first_slice : 0);
  if (dimension == along_ && slice >= slices_) slice -= slices_;
  return strides_[dimension] * slice;
}

void BankRing::copy(const Bank& bank, const mapping::Bounds& box, size_t dimension, int64_t place, int64_t position) {
  for (int64_t subscript = box[dimension].first; subscript <= box[dimension].last; ++subscript) {
    const int64_t here = place + offset_of(bank, dimension, subscript);
    const int64_t there = position * buffer_.view[dimension] + subscript;
    if (dimension + 1 < box.size()) {
      copy(bank, box, dimension + 1, here, there);
      continue;
    }
    std::byte* inside = values_.data() + here * element_bytes_;
    std::byte* outside = home_->data() + there * element_bytes_;
    if (!buffer_.is_store) {
      std::memcpy(inside, outside, element_bytes_);
    } else if (is_written_[here]) {
      std::memcpy(outside, inside, element_bytes_);
      is_written_[here] = false;
    }
  }
}

void BankRing::load(const mapping::Bounds& box) {
  if (home_) copy(banks_.back(), box, 0, 0, 0);
}

void BankRing::store_oldest() {
  if (home_) copy(banks_.front(), banks_.front().window.box, 0, 0, 0);
  banks_.pop_front();
}

std::byte* BankRing::find(int64_t time, int64_t position) {
  const auto bank = std::ranges::partition_point(banks_, [&](const Bank& it) { return it.window.times.last < time; });
  if (bank == banks_.end() || time < bank->window.times.first || bank->present.empty() || position < 0) return nullptr;
  int64_t place = 0;
  for (size_t at = strides_.size(); at-- > 0;) {
    const int64_t subscript = at == 0 ? position : position % buffer_.view[at];
    if (subscript < bank->present[at].first || subscript > bank->present[at].last) return nullptr;
    place += offset_of(*bank, at, subscript);
    if (at > 0) position /= buffer_.view[at];
  }
  if (buffer_.is_store) is_written_[place] = true;
  return values_.data() + place * element_bytes_;
}

}  // namespace systole::simulator
