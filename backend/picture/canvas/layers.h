// Lays out a graph without cycles in columns, from left to right, so that its wires cross little and pass no node.
#pragma once

#include <vector>

#include "backend/picture/canvas/geometry.h"

namespace systole::picture {

struct LayerNode {
  enum class Column {
    First,
    Free,  ///< Right after its sources, or with none, right before its first reader.
    Last,
  };

  Point size;
  std::vector<size_t> sources;  ///< Earlier nodes.
  Column column = Column::Free;
  bool ordered = false;  ///< Its sources should stand in their order, from the top.
  bool sinks = false;    ///< It stays below the nodes of its column that don't.
};

struct Layers {
  std::vector<Box> boxes;  ///< For each node.
  /// For each node and each of its sources: the points at which the wire is level, from the source's right side to
  /// the end of the column before the node's.
  std::vector<std::vector<std::vector<Point>>> wires;
};

Layers lay_out(const std::vector<LayerNode>& nodes);

}  // namespace systole::picture
