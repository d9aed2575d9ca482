// The walk through a channel's windows, and through the rows of each one's box. A *piece* is what moves at once: a
// box, one of its parts, or what a sliding box adds to the one before.
#pragma once

#include "backend/verilog/odometer.h"

namespace systole::verilog {

/// The box of the window that some counters are in.
struct Box {
  Nets lows;    ///< In the dimension of the lanes they count groups,
  Nets firsts;  ///< and these are subscripts: those of the first element that moves,
  Nets highs;   ///< and of the last.
  Net is_empty;
};

/// What an odometer's reading says about some windows.
struct WindowTests {
  Coordinates start;  ///< The counters at the window's start.
  Net is_first;       ///< The reading is the window's first,
  Net is_last;        ///< or its last.
};

/// The windows at which the array waits for a channel: its own, or their parts.
inline const Windows& pieces_of(const Channel& channel) {
  return channel.buffer.parts ? *channel.buffer.parts : channel.buffer.windows;
}

WindowTests window_at(const Windows& windows, const Geometry& geometry, const Odometer::Shown& shown);
Box box_of(const Channel& channel, const Windows& windows, const Coordinates& window);
inline Net takes_bank(const Channel& channel, const Box& box) { return channel.is_ordered ? 1 : !box.is_empty; }

/// Where the boxes of a channel that slides lie in its ring.
struct Slide {
  Net overlaps;  ///< A box goes on from the one before, and shares its elements.
  Net next;      ///< Its corner, until it has been entered,
  Net corner;    ///< and from then on.
};
/// The box is entered when the clocking advances.
Slide write_slide(Scope& scope, const Channel& channel, const Box& box, const Clocking& clocking);
/// A place that may be up to once round a ring of that size.
Net in_ring(const Net& place, int64_t size);

/// Where a row's words begin in their lane. `groups` are counted from the bank's corner, and the last is ignored.
Net place_of_row(const Channel& channel, const Net& bank, const Nets& groups);

/// One row, which stays until it is taken. A piece with no elements has one row with none.
struct Row {
  Net starts;   ///< The walk enters a piece in this cycle.
  Net claims;   ///< The next piece is the first in its bank.
  Net is_over;  ///< It has no more rows.
  Net valid;
  Net closes;   ///< The row is its piece's last.
  Net address;  ///< In elements.
  Net count;
  Net place;   ///< From place_of_row,
  Net column;  ///< and its first word from there.
  Net lane;
  /// Only of a store: the coordinates of its window, and then the subscripts of its first element.
  Nets origin;
};

/// A module, of which a load has two: one asks for the rows, and the other takes them when they come.
class RowWalk {
 public:
  RowWalk(Chip& chip, const Channel& channel);

  /// It goes back to the first piece while `run` is low, and enters one only if `may_start` holds.
  Row instantiate(Scope& scope, const std::string& name, const Net& run, const Net& may_start, const Net& take) const;

 private:
  Chip& chip_;
  const Channel& channel_;
  Module& module_;
  std::vector<std::pair<std::string, Net>> outputs_;  ///< In the order of Row.
};

}  // namespace systole::verilog
