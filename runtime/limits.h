// Every fixed limit that a user can meet. docs/limits.md explains them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace systole::limits {

// Source files
constexpr size_t source_bytes = 1 << 20;
constexpr size_t nesting = 256;
constexpr int operators = 2000;  ///< In one statement, or one entry of a table.
constexpr int params = 32;
constexpr size_t dimensions = 16;                       ///< Subscripts of a reference, and indices in scope at once.
constexpr int64_t affine_magnitude = int64_t{1} << 40;  ///< Of a number in a subscript, range or guard.
constexpr size_t errors_shown = 20;
constexpr unsigned long proof_operations = 20'000'000;  ///< Of isl, for all the proofs of one system.
constexpr int cycle_search_sizes = 64;  ///< Sizes at which a system with no order is searched for a cycle.
constexpr int64_t cycle_search_edges = 100'000;

// The interpreter
constexpr int64_t interpreted_elements = 20'000'000;

// Data
constexpr size_t piped_bytes = size_t{1} << 31;  ///< Of an input from a pipe or a device.
constexpr int64_t elements_printed = 1000;       ///< A larger output is shortened on the terminal,
constexpr int64_t ends_printed = 3;              ///< to this many elements at each end of each dimension.

// Native code
constexpr unsigned long native_operations = 20'000'000;  ///< Of isl, to order one group or fold one variable.

// Pictures
constexpr int64_t drawn_pes = 4096;
constexpr int64_t drawn_points = 4096;  ///< Of a dependence graph.

// Commands
constexpr int64_t size = int64_t{1} << 40;  ///< Of a param.
constexpr int threads = 1024;
constexpr int history_lines = 1000;
constexpr size_t undo_steps = 100;

}  // namespace systole::limits
