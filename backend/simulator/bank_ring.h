// The storage of one PortBuffer, which is no larger than the plan says.
#pragma once

#include "mapping/array/windows.h"

namespace systole::simulator {

class BankRing {
 public:
  /// `home` is the variable in external memory; if it is null, no values move to or from there.
  BankRing(const Design& design, const PortBuffer& buffer, Tensor* home);

  int64_t bytes() const { return values_.size(); }

  /// Gives a window the next bank, and evicts the box that was there. Throws an Error if the box doesn't fit.
  void open(const mapping::Window& window);
  /// Copies a box into the newest bank. They can't be used until they `arrive`.
  void load(const mapping::Bounds& box);
  void arrive(const mapping::Bounds& box) { banks_.back().present = box; }
  /// Copies out what has been written into the oldest bank, which is then free.
  void store_oldest();

  /// The place of the element at a row-major position, for a port that shows that local time; null if it has none.
  /// In a store's buffer it counts as written.
  std::byte* find(int64_t time, int64_t position);

 private:
  struct Bank {
    mapping::Window window;
    int64_t first_slice = 0;  ///< Where its box starts in the ring.
    mapping::Bounds present;  ///< Empty if nothing is.
  };

  /// What a subscript adds to an element's place.
  int64_t offset_of(const Bank& bank, size_t dimension, int64_t subscript) const;
  void copy(const Bank& bank, const mapping::Bounds& box, size_t dimension, int64_t place, int64_t position);

  const PortBuffer& buffer_;
  const Variable& variable_;
  Tensor* home_;
  int element_bytes_;
  size_t along_;    ///< The dimension in which the banks lie side by side.
  int64_t slices_;  ///< Of all banks, along that.
  Vector strides_;
  Tensor values_;
  std::vector<bool> is_written_;
  std::deque<Bank> banks_;
  int64_t opened_ = 0;  ///< The first slice of the last bank to be opened.
};

}  // namespace systole::simulator
