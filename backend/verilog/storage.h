// How each variable gets between the module's ports and the arrays' edges.
#pragma once

#include "backend/verilog/geometry.h"

namespace systole::verilog {

/// A box cut into groups of `lanes` neighbours along one dimension. The groups are numbered in row-major order, and
/// the last of each line may be only partly in the box.
struct Layout {
  Vector first;
  Shape shape;
  size_t dimension = 0;
  int64_t lanes = 1;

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
  Interval cycles;  ///< Of the first and the last beat.
  int64_t period = 1;
  bool is_reversed = false;  ///< The last group comes first.
  std::vector<Affine> position;
  Affine delay;  ///< Between the beat and the lane's PE.
};

struct Storage {
  enum class Kind {
    Direct,  ///< Only skew registers lie between the stream and the array.
    Banks,   ///< A memory for each lane, which holds the whole problem.
    Chain,   ///< A vector with a register for each element, shifted in or out an element a beat.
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

/// Where a port finds its element. The bank depends on the position alone.
struct Location {
  Affine bank;
  Affine address;
};

Location locate(const Geometry& geometry, const Port& port, const Layout& banks);

}  // namespace systole::verilog
