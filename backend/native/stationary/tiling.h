// How a nest is laid over the processor: a small array of lanes and registers, and blocks that fit the caches.
//
//                 columns: the lane index
//               ┌────────┬────────┬────────┐
//   rows: the   │ vector │ vector │ vector │ ← a row operand: one value for the whole row
//   row index   ├────────┼────────┼────────┤
//               │ vector │ vector │ vector │
//               └────────┴────────┴────────┘
//                   ↑ a column operand: one vector for all the rows
#pragma once

#include "backend/native/stationary/dot_product.h"

namespace systole::native::stationary {

/// The rows of an array that can be read side by side, however far apart: a first-level cache has that many ways.
constexpr int rows_in_step = 8;

/// Past this many rows, packing the columns pays.
constexpr int64_t most_unpacked_rows = 32;

/// A part of a step's expression that a whole row or column of the tile shares.
struct Operand {
  enum class Side { Row, Column };

  Side side = Side::Row;
  ExprPtr value;
  Guard used;  ///< Where some step of the row or column evaluates it, within the nest's box.
  /// Whether it is evaluated ahead for a block of steps, into scratch memory at this offset.
  bool is_packed = false;
  int64_t offset = 0;
  bool is_steady = false;      ///< Whether it is the same at every step, and so evaluated once for a tile.
  bool is_transposed = false;  ///< Whether it is evaluated a SquareBlock at a time.
};

struct Tiling {
  Nest nest;  ///< It has at least two parallel indices and one sequential. Its steps read the operands.
  IndexId lane_index = 0;
  IndexId row_index = 0;
  std::vector<IndexId> batch;  ///< The other parallel indices.
  std::vector<Operand> operands;
  std::optional<DotProduct> dot_product;  ///< With one, operand 0 is the row's factor and operand 1 the column's.
  /// If set, a step is taken only where that row operand has that value.
  std::optional<std::pair<int, bool>> step_condition;
  /// Whether the tile takes a SquareBlock of steps at a time, for the sake of operands or of these Nest::stores.
  bool steps_in_blocks = false;
  std::set<size_t> transposed_stores;

  // The register tile
  int lanes = 1;
  int vectors = 1;
  int rows = 1;
  int steps_a_turn = 1;              ///< Of the loop of a full tile.
  bool adds_on_multipliers = false;  ///< As in Arithmetic.
  int64_t step_cycles = 1;           ///< Roughly what one step of one vector costs.

  // The block that a thread takes at a time
  int64_t block_rows = 1;
  int64_t block_columns = 1;
  int64_t block_steps = 0;  ///< Of the first sequential index; 0 for all of them.
  /// If not 0, the rows share columns that aren't packed. A block then has only as many steps as keep it to about this
  /// many of their elements.
  int64_t block_elements = 0;

  /// Where in a thread's scratch memory each accumulator waits between blocks of steps.
  std::vector<int64_t> waiting_offsets;
  int64_t scratch_bytes = 0;

  int columns() const { return lanes * vectors; }
  IndexId step_index() const { return nest.sequential.front(); }
  /// How many steps are packed into one place.
  int steps_a_place() const { return dot_product ? dot_product->steps : 1; }
  /// The type of a place of a packed operand.
  Type packed_type(const Operand& operand) const { return dot_product ? Type::I32 : operand.value->type; }
  /// The places that each row or vector of a packed operand has.
  int64_t packed_places(const Operand& operand) const;
  bool packs(Operand::Side side) const;
};

/// The sizes that a tiling is meant for. It is right at all.
enum class Scale {
  Any,
  Piece,       ///< As Any, where an outer kernel cuts its work to suit the tile, so that it needs no variants.
  Small,       ///< Tiles of one vector, and no blocks, packing or threads, so that it costs little to start.
  FewRows,     ///< Too few to pay for packing the columns.
  FewColumns,  ///< No more than one vector.
  FewLanes,    ///< So few columns that they run one after another, as scalars.
};

Tiling choose_tiling(const System& system, const Target& target, const Layouts& layouts, Nest nest,
                     Scale scale = Scale::Any);

/// Whether a tiling that packs its columns could do without: each is a read of consecutive elements.
bool can_read_columns_in_place(const Layouts& layouts, const Tiling& tiling);

/// Roughly the instructions that one vector of the expression takes.
int64_t operations_in(const Expr& expr);

/// The lanes that the widest type in the expression allows, of the parts that depend on the index or on a placeholder.
int lanes_for(const Target& target, const Expr& expr, IndexId lane_index);

}  // namespace systole::native::stationary
