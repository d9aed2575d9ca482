// The code of the skewed shape.
//
//   for each block of steps          a task, which follows the one before; or else threads share a free coordinate
//     for each tile of positions
//       for each step of the block
//         for each nest, line, bundle and vector
#pragma once

#include "backend/native/lanes/vector_point.h"
#include "backend/native/skewed/schedule.h"

namespace systole::native::skewed {

/// The sizes of the planes and the tiles.
struct Geometry {
  Geometry(const Request& request, const Orientation& orientation, const Schedule& schedule);

  std::vector<Axis> box;  ///< Round all the points, by coordinate.
  Guard hull;             ///< Holds at all of them.
  Piecewise aligned;      ///< A value of the lanes' coordinate that starts a cache line.
  int64_t line = 1;       ///< The elements of the narrowest ring in a cache line.
  Piecewise pitch;        ///< The elements from one line of a plane to the next.
  /// If lines are sheared, the most that cross one lane. A plane holds them modulo the next power of two.
  std::optional<Piecewise> crossing;

  int64_t point_bytes = 0;  ///< In all the planes.
  int64_t tile_points = 0;  ///< That stay in the cache.
  int64_t tile_width = 0;   ///< Along the lanes.
  int64_t block_steps = 0;
};

/// The counters of the tasks, then each ring.
std::vector<Scratch> scratch_of(const Schedule& schedule, const Geometry& geometry);

void emit_tiles(Emitter& emitter, const Layouts& homes, const Schedule& schedule, const Geometry& geometry);

}  // namespace systole::native::skewed
