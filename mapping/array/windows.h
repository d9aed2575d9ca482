// The windows of a PortBuffer, one after another, and the transfers that move their boxes.
#pragma once

#include <deque>
#include <memory>

#include "mapping/array/timeline.h"

namespace systole::mapping {

int64_t volume_of(const Bounds& box);

/// Finds the least box that holds the regions at these coordinates. False if they are all empty.
bool find_box(const std::vector<Region>& regions, std::span<const int64_t> coordinates, Bounds& box);

/// The slices along PortBuffer::slides that a box shares with the one just before it.
int64_t slices_shared(const PortBuffer& buffer, const Bounds& before, const Bounds& box);

int64_t bytes_of(const Design& design, const PortBuffer& buffer);

/// In bytes: that of AXI4.
constexpr int64_t widest_word = 128;
/// The external memory moves whole, aligned words. This is the elements of a variable in one.
int64_t word_of(const Design& design, VariableId memory);

/// The dimension along which a buffer slides, or is loaded in parts. Its transfers are then some slices of a box.
std::optional<size_t> sliced_along(const Array& array, const PortBuffer& buffer);

/// In cycles.
int64_t longest_window(const Array& array, const Windows& windows);

/// Whether a stage both drains a variable and feeds it.
bool passes_through(const Array& array, VariableId memory);
/// For such a variable, a load is ready no sooner than this long before its box's last use, and a store is due no later
/// than this long after its box's first use. So loads stay behind the stores that they read, by time alone.
int64_t horizon_of(const Array& array, const PortBuffer& buffer);

/// A window that has a box.
struct Window {
  Interval times;  ///< Local ones.
  Bounds box;
  int64_t shared = 0;  ///< From slices_shared.
};

class WindowWalk {
 public:
  /// `windows` are the buffer's own, or its parts. All must outlive the walk.
  WindowWalk(const Array& array, const Timeline& timeline, const PortBuffer& buffer, const Windows& windows);

  /// Null after the last. It holds until the next call.
  const Window* next();

 private:
  /// Goes on to the next window, with a box or not. Gives whether only the last counter has advanced.
  bool advance_window();

  const Array& array_;
  const Timeline& timeline_;
  const PortBuffer& buffer_;
  const Windows& windows_;
  Vector strides_;
  Vector coordinates_;
  int64_t time_ = 0;  ///< At which the window at `coordinates_` starts.
  bool is_done_ = false;
  bool follows_box_ = false;  ///< Only the last counter has advanced since `window_`.
  Window window_;
  Bounds box_;
};

/// A load or a store.
struct BoxTransfer {
  Window window;
  bool opens = true;  ///< It is the window's first.
  Bounds box;         ///< What the bank holds with it.
  Bounds moved;       ///< The slices of that which it moves.
  int64_t bytes = 0;
  int64_t cost = 0;   ///< The bytes of the words that those lie in.
  int64_t ready = 0;  ///< It may move once the array has run this many cycles,
  int64_t due = 0;    ///< and the array runs no more than this many until it has.
};

/// The transfers of one buffer, which happen in order.
class TransferQueue {
 public:
  TransferQueue(const Design& design, const Array& array, const Timeline& timeline, const PortBuffer& buffer);

  /// Null after the last.
  const BoxTransfer* front() const { return is_empty_ ? nullptr : &transfer_; }
  void pop();

 private:
  bool next_store();
  bool next_load();
  void next_part(int64_t reached);
  int64_t cost() const;

  const PortBuffer& buffer_;
  int64_t element_bytes_;
  int64_t word_;
  std::optional<size_t> along_;
  int64_t cycles_;
  int64_t horizon_;  ///< 0 if there is none.
  WindowWalk walk_;
  std::deque<Window> upcoming_;   ///< Of a store: the windows that have a bank, and the one that waits for the first.
  std::deque<int64_t> releases_;  ///< Of a load: when each bank becomes free.
  std::unique_ptr<WindowWalk> parts_;
  const Window* part_ = nullptr;
  BoxTransfer transfer_;
  bool is_empty_ = false;
};

}  // namespace systole::mapping
