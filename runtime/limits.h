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

// Mapping
constexpr unsigned long mapping_operations = 400'000'000;  ///< Of isl, for the whole search.
constexpr size_t outer_choices = 24;    ///< Sets of indices that are tried as one stage's outer time.
constexpr size_t formula_samples = 40;  ///< Sizes at which an array is counted to find a formula.
constexpr int64_t chained_links = 16;   ///< That a long dependence may be split into.
constexpr int64_t array_cycles = int64_t{1} << 52;
constexpr int64_t array_extent = 1 << 24;   ///< Of --array.
constexpr int64_t mapping_entry = 1 << 20;  ///< Of --schedule and --project.
constexpr int64_t listed_pes = 1 << 18;
constexpr int64_t listed_transfers = 100'000;  ///< Feeds and drains of one array in JSON, or of one port in a picture.
constexpr int64_t peak_ports = 1 << 14;  ///< With more, or past that many steps, the peak at the edge is only bounded.
constexpr int64_t peak_steps = 1 << 20;
constexpr int64_t counted_windows = 1 << 26;  ///< That are gone through one by one, for a buffer's traffic or stalls.
constexpr size_t schedule_bytes = 64 << 20;

// Networks
constexpr int network_nodes = 1 << 14;
constexpr int complete_nodes = 1 << 12;
constexpr int64_t bisection_steps = 2'000'000;  ///< Of the search that proves a bisection.
constexpr int64_t routed_hops = 1 << 25;        ///< Packets times steps.
constexpr int64_t switch_settings = 1 << 24;    ///< Switches times passes.
constexpr int64_t route_lines = 64;             ///< Packets or passes shown as text,
constexpr int64_t route_columns = 24;           ///< and steps.
constexpr int64_t network_shapes = 20'000;      ///< Nodes, links and switches in a picture.
constexpr int64_t placement_columns = 20;       ///< Of an array whose nodes are listed as text.
constexpr int annealed_nodes = 1 << 12;         ///< A larger network gets only the regular placements.
constexpr int64_t annealing_moves = 4'000'000;

// Verilog
constexpr int64_t verilog_count = int64_t{1} << 29;  ///< Cycles or PEs of an array, and elements of a variable.

// Commands
constexpr int64_t size = int64_t{1} << 40;  ///< Of a param.
constexpr int threads = 1024;
constexpr int trials = 1000;
constexpr double verified_pe_cycles = 500'000;  ///< That `verify` gives Icarus Verilog unasked.
constexpr int history_lines = 1000;
constexpr size_t undo_steps = 100;

// Traces, in signals × PEs × cycles
constexpr int64_t kept_trace = 1 << 21;     ///< As a table, as a web page, or to step through.
constexpr int64_t written_trace = 1 << 30;  ///< As CSV or VCD.

}  // namespace systole::limits
