// How each variable gets between the module's ports and the arrays' edges.
#pragma once

#include "backend/verilog/geometry.h"

namespace systole::verilog {

/// A box cut into groups of `lanes` neighbours along one dimension. The groups are numbered in row-major order, and
/// the last of each line may be only partly in the box.
struct Layout {
  std::vector<Affine> first;    ///< These may depend on open sizes,
  std::vector<Affine> extents;  ///< and so may these.
  Shape shape;                  ///< The greatest extents, for which addresses leave room.
  size_t dimension = 0;
  int64_t lanes = 1;

  /// With the extents of one problem.
  Layout at(const Sizes& sizes) const;
  /// Whether it depends on open sizes.
  bool is_open() const;
  Affine groups_along(size_t at) const;
  /// The shape of the box of groups.
  Shape group_shape() const;
  int64_t groups() const;
  int64_t elements() const;
  /// The subscripts of the element in that lane of the group with that place in the box of groups.
  std::vector<Affine> element(std::vector<Affine> place, const Affine& lane) const;
  /// The place of the group with that number.
  std::vector<Affine> place(const Affine& number) const;
  /// The condition that a lane's element lies past the end of its line.
  Guard is_padding(const std::vector<Affine>& element) const;
  /// The element's row-major position in the box.
  Affine position(const std::vector<Affine>& element) const;
  /// The inverse of `place`.
  Affine number(const std::vector<Affine>& place) const;
};

/// The timing of a stream that feeds or drains an array directly. In its Affines, index 0 is the lane.
struct Skew {
  Range cycles;  ///< Of the first and the last beat.
  int64_t period = 1;
  bool is_reversed = false;      ///< The last group comes first.
  std::vector<Affine> position;  ///< Empty with one lane, whose word is offered to all the PEs of the feed.
  Affine delay;                  ///< Between the beat and the lane's PE.
  /// Several PEs of a row take each word of one lane, each after its own delay. Index 0 is then the position.
  bool is_tapped = false;
};

struct Storage {
  enum class Kind {
    Direct,    ///< Only skew registers lie between the stream and the array.
    Banks,     ///< A memory for each lane, which holds the whole problem.
    Chain,     ///< A vector with a register for each element, shifted in or out an element a beat.
    External,  ///< In the memory behind the bus.
  };

  Kind kind = Kind::Banks;
  Layout stream;  ///< A group is a beat.
  Layout banks;   ///< A group is an address.
  Skew skew;
  bool has_ports = false;
  bool is_looked_up = false;  ///< Then each PE that looks it up has a copy.
  Guard drained;              ///< The elements that drains store; index d is subscript d.
};

/// By VariableId.
std::vector<Storage> plan_storage(const Design& design, const std::vector<Geometry>& geometries);

/// A feed or a drain.
struct Access {
  const Geometry* geometry;
  const Port* port;
  bool is_drain;
};

/// The box with as many lanes as can take turns along one dimension while each PE keeps to one.
Layout bank_layout(Layout box, const std::vector<Access>& accesses);

/// Where a port finds its element. The bank depends on the position alone.
struct Location {
  Affine bank;
  Affine address;
};

/// The lane and the place of the group.
std::pair<Affine, std::vector<Affine>> find_group(const Geometry& geometry, const Port& port, const Layout& banks);
Location locate(const Geometry& geometry, const Port& port, const Layout& banks);

}  // namespace systole::verilog
