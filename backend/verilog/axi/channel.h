// The plan of a design's AXI4 master. Each PortBuffer is a channel, which moves a box for each window that has one.
//
// A row of a box is contiguous in memory, and moves as bursts of *units*: the elements of one beat. On the chip a box
// lies in lanes, one for each PE at the edge, and each row starts at a word of its own.
#pragma once

#include "backend/verilog/storage.h"

namespace systole::verilog {

struct Chip;

/// No burst is longer, and none crosses a multiple of this many units. So none crosses a multiple of 4 KB.
constexpr int longest_burst = 16;

struct Channel {
  std::string name;  ///< The stem of its identifiers.
  int id = 0;        ///< On the bus.
  std::optional<size_t> stage;
  PortBuffer buffer;
  std::vector<Port> ports;  ///< The buffer's, with their elements in its view.
  bool copies = false;      ///< It loads a table into the PEs that look it up, and has no ports.
  bool fills = false;       ///< It stores the constant elements of an output, and has no stage.
  /// The stage loads what it stores, and the banks alone keep the two apart. So a window with no box takes one too, and
  /// a store keeps its own until it has been answered.
  bool is_ordered = false;
  std::optional<size_t> along;  ///< The dimension in which it slides, or is loaded by parts.

  Layout view;  ///< With the lanes.
  /// What a bank holds in each lane. The banks of a channel that slides are one ring, of which each has `slice` groups.
  Shape groups;
  int64_t slice = 0;
  int unit = 1;
  int pack = 1;  ///< Elements in a word of one lane.

  size_t last() const { return groups.size() - 1; }
  bool has_lanes_in_rows() const { return view.lanes > 1 && view.dimension == last(); }
  int64_t lanes_along(size_t at) const { return at == view.dimension ? view.lanes : 1; }
  /// The elements along a dimension by which a box's corner is aligned on the chip.
  int64_t grain_along(size_t at) const { return lanes_along(at) * (at == last() && along == at ? pack : 1); }
  /// The banks that have addresses of their own.
  int64_t turns() const { return buffer.slides ? 1 : buffer.banks; }
  /// The units that one word of all lanes holds.
  int64_t units_in_word() const { return ceil_div(lanes_along(last()), unit); }
  int64_t words_in_row() const { return (groups.back() + pack - 1) / pack; }
  /// Of one lane.
  int64_t words() const;
};

struct Bus {
  int bytes = 4;
  int address_width = 32;
  std::vector<Channel> channels;

  Format id_format() const { return Format::of_width(width_for(std::ssize(channels) - 1)); }
  Format address_format() const { return Format::of_width(address_width); }
  Format data_format() const { return Format::of_width(8 * bytes); }
};

/// Takes names from the chip.
Bus plan_bus(Chip& chip);

/// An element as memory holds it, in the bytes of its type's files, and back.
Net to_memory(const Net& element, Type type);
Net from_memory(const Net& bytes, Type type);

}  // namespace systole::verilog
