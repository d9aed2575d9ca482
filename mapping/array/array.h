// The Array: a systolic array as plain data. The JSON, the pictures, the simulator and the Verilog all read it.
// It is made for fixed sizes, so nothing in it mentions a param (but see Design::open_sizes), and it doesn't grow with
// them.
//
// THE MACHINE
//
// PEs stand at integer positions on one or two axes, and all run one program. A PE has an odometer of counters, a
// value for each signal, and a delay line for each link. Its *coordinates* at a cycle are its position followed by its
// counters. In every Affine, Guard and Expr of an Array, index c is coordinate c. So a guard is a constant of the PE
// or a test of its counters, and there is no other control.
//
// The odometer of the PE at position p shows, at cycle t, the local time τ = t - (start + skew·p) in mixed radix:
//
//     counter[c] = first[c] + ⌊τ / stride[c]⌋ mod extent[c],    stride[c] = the product of the later extents.
//
// The outermost counter takes no `mod`: it runs on below and above its range, also for τ < 0, and the guards mask
// that. All PEs count alike but for the skew, so a test of counters may also be a bit that travels from a neighbour.
//
// A counter may have bounds that depend on the counters before it, as an inner loop over a triangle has. The odometer
// then skips the readings outside them, and the formula gives the later readings from a larger τ, the *plain time*.
// Nothing is skipped while the outermost counter is out of its range. timeline.h converts between the two times.
//
// In each cycle t = 0 .. cycles-1, every PE does this. A signal is *empty* until one of these steps sets it, and keeps
// nothing from the cycle before: all state is in the links, which start empty.
//
//   1. Links. For each link whose `when` holds, register `to` takes the value that signal `from` had at cycle
//      t - delay in the PE at p - direction, if there is such a PE. Where the delay is 0, that PE takes its turn in
//      the cycle first: such links all lead forward in one order of the PEs, which `ripple_order` finds.
//   2. Feeds. For each feed whose guard holds, its register takes an element from memory. In a sound array no link
//      whose `when` holds has a sender there, and no other feed fills it: two values in one register are an error.
//   3. Wires, in order. Each takes the value of its first case whose guard holds. A case that is a bare Read copies
//      its operand, empty or not. In any other case, evaluating a Read of an empty signal is an error.
//   4. Drains. For each drain whose guard holds, its signal, which must not be empty, is stored in memory. Feeds can
//      read that element from the next cycle on.
//
// That is all. Emptiness serves only to find faults: hardware may hold anything in an empty signal.
//
// EXTERNAL MEMORY
//
// If Design::bounds_memory, the variables lie in an external memory, and a port reaches its variable through a
// PortBuffer. The counters cut the run into *windows*, and for each window the buffer holds a box of elements in its
// next bank. A transfer moves that box. It is *ready* and *due* at cycles of the array:
//
//            Ready                                              Due
//   Load     after the last use of the bank's previous box      before the first use of the box
//   Store    after the last use of the box                      before the first use of the bank's next box, or the end
//
// In each clock cycle the memory moves Design::bandwidth bytes of the words that hold the ready transfer due first. The
// whole array stands still while a transfer that is due isn't complete. Such *stalls* are no cycles of the array.
//
// WHAT THE MAPPER BUILDS FROM IT
//
//   Forwarding   A last case with no guard copies a link's register, so values cross idle PEs to and from the edge.
//                An input that only passes through is a register with a link to itself in the next PE.
//   Stationary   A link with no direction. On two axes such values are loaded and unloaded over links of their own
//                (`shifts`), which run all the time: a PE picks its value off, or puts its result on, when a guard
//                says so. On one axis every PE is at the edge, and has its own feeds and drains.
//   Broadcasts   Only on request, links with no delay. A register that so links to itself is a bus, which fans a value
//                out to a line of PEs in one cycle. A wire that is so linked fans their terms in.
//   Slow arrays  A PE that works every third cycle has a Phase counter of extent 3, which its guards test.
//   Tiles        Outer counters. A PE starts the next tile as soon as it has done its own part of the last, so tiles
//                overlap. Values cross between tiles by a drain to a buffer and a feed from it. Guards mask ragged
//                edges, and bounds skip empty tiles and steps. A tile's feeds may be due while the edge PE is still
//                in the tile before, hence `lead`. One axis may have two counters: its block, and the tile in that.
//   Outer time   More outer counters. Values cross by a buffer, or stay in their PE in a link with a long delay.
//   Clusters     Innermost counters that say which of several virtual PEs a PE now stands for. A virtual link becomes
//                one link inside the cluster and others between clusters, which `when` tells apart.
//   Stages       The arrays of a Design run one after another, each from its own cycle 0, and share only memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/analysis/value_range.h"
#include "ir/lattice.h"
#include "ir/system.h"
#include "ir/transform/rewrites/rewrite.h"

namespace systole {

/// Positions in Array::signals and Array::links.
using SignalId = Id<struct Signal>;
using LinkId = Id<struct Link>;

inline ExprPtr read_signal(SignalId signal, Type type, Span span = {}) {
  return make_supplied({0, signal}, type, span);
}
inline SignalId signal_read_by(const Expr& read) { return read.supplied.position; }

enum class Topology {
  Linear,  ///< One axis.
  Mesh,    ///< Links along ±(1,0) and ±(0,1).
  Hex,     ///< Those and ±(1,1).
};

/// One axis of the box around the PEs.
struct Axis {
  std::string name;
  int64_t first = 0;
  int64_t extent = 1;
};

struct Counter {
  enum class Role { Outer, Tile, Step, Phase, Cluster };  ///< Counters come in this order; exactly one is the Step.

  std::string name;
  Role role = Role::Step;
  int64_t first = 0;
  int64_t extent = 1;
  /// Bounds in terms of earlier counters, which Phase and Cluster counters don't have. It runs from `low` to `high`:
  ///
  ///     low  = min(max(first, lows...), first + extent - fewest)
  ///     high = max(min(first + extent - 1, highs...), low + fewest - 1)
  std::vector<Affine> lows;
  std::vector<Affine> highs;
  int64_t fewest = 1;

  bool has_bounds() const { return !lows.empty() || !highs.empty(); }
};

/// One way in which a wire gets its value.
struct Case {
  Guard guard;
  /// Has no Reduce. A Read is of a signal, which is a register or an earlier wire.
  /// A Lookup's `variable` is in Design::memory: a given one, of which each PE holds a copy from the start, or a
  /// buffer, as the drains of earlier cycles left it.
  ExprPtr value;
  /// The user's equation, as text, if the case computes one. Empty if it gives a starting value or moves a value.
  std::string equation;
};

/// A value that a PE has during one cycle: a register, which links and feeds fill, or a wire, which has cases.
struct Signal {
  std::string name;      ///< Unique among the array's signals, axes and counters: `c`, `c_in`, `B_load`.
  std::string variable;  ///< The variable whose elements it carries. SignalLabels has the names that people see.
  Type type = Type::F64;
  std::vector<Case> cases;
  std::vector<Affine> element;  ///< The subscripts of what its equations compute. Only for display.
  Notation notation;            ///< Of its variable.
  ValueRange range;             ///< Of an integer's values; empty if no more is known than its type.

  const std::string& label() const { return notation.owner.empty() ? variable : notation.owner; }
  bool is_register() const { return cases.empty(); }
};

struct Link {
  SignalId from = 0;
  SignalId to = 0;      ///< A register of the same type. Several links fill one register only in clusters.
  Vector direction;     ///< To a neighbour, or zero.
  int64_t delay = 1;    ///< With no direction it is at least 1, and may be as long as a pass of outer time.
  Guard when;           ///< At the receiver. Tests only Cluster counters.
  Vector dependence;    ///< From point to point. Only for display.
  bool shifts = false;  ///< It serves only to bring values in from the edge or take them out. Only for display.
};

/// A family of feeds or drains: one for each PE and cycle at which the guard holds.
struct Port {
  /// A value that is shifted in is first used `hops` PEs further along `link`.
  struct Shift {
    LinkId link = 0;
    Affine hops;
  };

  VariableId memory = 0;  ///< In Design::memory. It has the signal's type.
  SignalId signal = 0;
  /// The guard and the element take the counters that this PE will show `lead` cycles later; it may be negative.
  int64_t lead = 0;
  Guard guard;
  std::vector<Affine> element;  ///< Subscripts inside the memory's box.

  // Only for display.
  std::optional<LinkId> link;  ///< That a fed value follows from use to use, or by which a drained value came.
  std::optional<Shift> shift;
};

/// A box of elements for each window in which `when` holds: in dimension d, from max(lows[d]) to min(highs[d]).
struct Region {
  Guard when;
  std::vector<std::vector<Affine>> lows;
  std::vector<std::vector<Affine>> highs;
};

/// A way to cut a run into windows, and the elements that some ports need in each.
struct Windows {
  int level = 0;  ///< A window lasts while this many counters stay the same. They all come before the Step.
  /// If it isn't 0, `level` takes in all those counters, and a window is that many steps, counted from the Step's low.
  int64_t chunk = 0;
  /// In terms of the counters at the window's start. Its box is the least that holds all the regions that aren't empty.
  /// A window with no box takes no bank.
  std::vector<Region> regions;
};

/// On-chip storage between some ports and their variable in external memory.
struct PortBuffer {
  VariableId memory = 0;
  bool is_store = false;   ///< It serves drains. A store leaves alone the elements of its box that no drain wrote.
  std::vector<int> ports;  ///< In Array::feeds or Array::drains. A port's own counters, with its lead, tell its window.
  /// The variable's shape, with some neighbouring dimensions merged. Boxes are in these subscripts, counted from 0.
  Shape view;
  Windows windows;
  Shape bank;         ///< Holds any window's box, from its lowest corner.
  int64_t banks = 1;  ///< They take turns.
  /// The ports use the box of a window of local times a..b during the cycles a + early .. b + late.
  int64_t early = 0;
  int64_t late = 0;
  /// The banks form a ring along this dimension. Where only the window's last counter has advanced, and the box has
  /// only moved up along this dimension, it shares the overlap with the box before, which isn't loaded again.
  std::optional<int> slides;
  /// Shorter windows, within which a load is due by parts: at each, the slices of the box up to its last.
  std::optional<Windows> parts;
};

/// How points were given their PEs and cycles. Only for display: the machine doesn't depend on it.
/// Unless the array is folded, point z runs in PE allocation·z at cycle schedule·z + offset.
struct Mapping {
  std::vector<std::string> indices;
  Vector schedule;
  int64_t offset = 0;
  Matrix allocation;               ///< A row for each axis.
  Matrix projection;               ///< The directions along which points share a PE.
  std::vector<std::string> outer;  ///< The indices that run as outer time.
  std::vector<Affine> point;       ///< The point at which a busy PE is: a value for each of `indices`.
  bool folded = false;
};

/// What a run will count.
struct Figures {
  int64_t pe_count = 0;
  int64_t load = 0;        ///< Cycles before the first in which a PE is busy.
  int64_t steps = 0;       ///< From that cycle to the last in which one is, both counted.
  int64_t drain = 0;       ///< Cycles after that, up to and with the last in which a drain stores.
  int64_t operations = 0;  ///< Pairs of a PE and a cycle in which it is busy.
  int64_t array_pes = 0;   ///< Of the fixed array that was asked for, used or not; 0 if there is none.
  int64_t stalls = 0;      ///< Clock cycles in which the array waits for external memory.
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
  int64_t register_bytes = 0;  ///< All that is inside PEs and links.
  int64_t sram_bytes = 0;

  /// The cycles of the machine, which the counters count.
  int64_t running_cycles() const { return load + steps + drain; }
  int64_t cycles() const { return running_cycles() + stalls; }
  double utilization() const {
    const int64_t pes = array_pes > 0 ? array_pes : pe_count;
    return operations == 0 ? 0 : static_cast<double>(operations) / pes / static_cast<double>(cycles());
  }
};

/// The cycles that operators take in a pipelined PE, where they differ from the table in pipeline.h.
using Latencies = std::map<Op, int>;

struct Array {
  std::vector<std::string> variables;  ///< Those that this stage computes. The first one names the stage.
  Topology topology = Topology::Linear;
  Mapping mapping;
  Figures figures;

  std::vector<Axis> axes;
  Guard shape;                    ///< The positions in the axes' box at which there is a PE.
  std::vector<Counter> counters;  ///< Outermost first.
  int64_t start = 0;
  Vector skew;  ///< For each axis; of any sign.

  std::vector<Signal> signals;
  std::vector<Link> links;
  std::vector<Port> feeds;
  std::vector<Port> drains;
  Guard busy;  ///< The PE is at a point that computes: some case with an equation applies.

  /// Set if the PEs are pipelined. The machine is the same: every loop of links has the registers that its operators
  /// need, and each drain comes after a link as long as the pipeline. pipeline.h moves those registers into the logic.
  std::optional<Latencies> pipeline;

  // If Design::bounds_memory, each port has a buffer or a resident variable.
  std::vector<PortBuffer> port_buffers;
  /// On the chip, whole, with no transfers in this stage: buffers, and inputs that an earlier stage loaded whole.
  std::vector<VariableId> resident;
};

/// Elements of an output that are a constant, which no array computes: the zeros outside a band.
struct Preset {
  VariableId memory = 0;
  Guard elements;  ///< Within the box. As in Variable::guard, index d stands for subscript d.
  Scalar value;
};

/// A param whose size the hardware learns at run time.
struct OpenSize {
  ParamId param = 0;
  std::optional<int64_t> bound;  ///< None for a stream without end.
};

/// Everything that a schedule file holds.
struct Design {
  /// The source, the params and the variables that live in memory, with constant boxes; no indices and no equations.
  /// Inputs, tables and outputs are the user's. A Local is a buffer between tiles, passes or stages, and has a box.
  /// Outputs start as zeros, then take the presets.
  System memory;
  Sizes sizes;
  std::vector<Preset> presets;
  std::vector<Array> arrays;  ///< One for each stage that has points at these sizes, in the order in which they run.
  /// Otherwise all variables are on the chip: inputs are there before the run, and outputs leave after it.
  bool bounds_memory = false;
  int64_t bandwidth = 0;  ///< Of the external memory, in bytes a cycle; 0 for no limit.

  /// Only the Verilog takes a design that has these. Its guards, subscripts, counters' bounds and the boxes of its
  /// inputs and outputs use them, within `memory.allowed`. All its numbers are for `sizes`, which holds their bounds.
  std::vector<OpenSize> open_sizes;

  // These say how the design came about, and a schedule file isn't read for them.
  std::vector<Rewrite> rewrites;
  /// If the arrays take a float sum in another order than the written one: the system with that order.
  std::shared_ptr<const System> reordered;
};

}  // namespace systole
