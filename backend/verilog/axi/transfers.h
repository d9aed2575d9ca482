// The engines that move a channel's rows over the bus. A row may start anywhere in a unit, so its elements are shifted.
#pragma once

#include <functional>

#include "backend/verilog/axi/rows.h"

namespace systole::verilog {

/// One of the parts of a net, the first of which is lowest. The last may be narrower.
Net part_at(const Net& whole, const Net& index, int width);

/// Whether a row's units may straddle its words, as with three lanes. Each element of a word then has its own memory.
bool straddles(const Channel& channel);

/// Where a unit of a row is on the chip.
struct UnitPlace {
  Net address;
  Net part;    ///< Which lane or which lanes; if it straddles, its first element's place in the word,
  Net onward;  ///< and the address of the word that it may go on in.
};

struct Loading {
  Net claims;  ///< It begins to ask for a window.
  Net writes;  ///< A unit has come,
  Net unit;    ///< with its elements side by side.
  Net count;   ///< If it straddles: those of them that are in the row.
  UnitPlace place;
  Net finishes;  ///< A piece is complete.
};

/// The most pieces that a channel's banks hold.
int64_t pieces_in_banks(const Chip& chip, const Channel& channel);

/// The scope is its own.
Loading write_loading(Scope& scope, Chip& chip, const Channel& channel, const Net& run, const Net& has_bank);

struct Storing {
  Net starts;
  Net finishes;  ///< A window's bank is free again.
  Net is_over;
};

struct UnitSource {
  /// The elements of a unit, side by side, from the cycle after one in which `reads` holds. The subscripts are those
  /// of its first element.
  std::function<Net(const Net& reads, const UnitPlace& place, const Nets& subscripts)> read;
  Guard written;  ///< In terms of Row::origin: the elements to store.
};

Storing write_storing(Scope& scope, Chip& chip, const Channel& channel, const Net& run, const Net& may_start,
                      const UnitSource& source);

}  // namespace systole::verilog
