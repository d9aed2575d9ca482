// Where the state of one array lies in the simulator's memory.
//
// The positions in the box of the axes are numbered row by row; such a number is a *site*. A *plane* holds a value for
// each site, and a *mask* is a plane of bits, so a link is a fixed distance in a plane. Everything is a byte offset
// into one block of memory, which starts as zeros.
#pragma once

#include "backend/lowering/target.h"
#include "mapping/array/timeline.h"
#include "runtime/native/cache.h"

namespace systole::simulator {

using mapping::Bounds;
using mapping::Interval;
using Offset = int64_t;

/// The planes of the last few cycles. One that drifts comes up that many bytes earlier each time round, so what it
/// holds moves on without being copied; after `laps` rounds it is copied back to where it began.
struct Ring {
  Offset offset = 0;
  int64_t depth = 1;
  int64_t stride = 0;
  int64_t drift = 0;
  int64_t laps = 1;

  Offset at(int64_t cycle) const { return offset + cycle % depth * stride - cycle / depth % laps * drift; }
};

/// The recent past of a signal: its values, and the mask of the PEs in which it wasn't empty.
struct History {
  Ring values;
  Ring full;
};

struct SignalPlanes {
  History history;
  bool keeps_values = false;  ///< Otherwise they live only in vector registers.
  /// It is a register whose only link leads to itself in the next PE: a shift register, in a ring that drifts.
  bool slides = false;
  Ring fed;                   ///< What feeds write.
  std::vector<Offset> cases;  ///< The mask of the PEs in which each case gives a value.
};

/// A link delivers to site s what `source` had at site s - distance, `delay` cycles ago.
struct LinkPlanes {
  History source;
  int64_t distance = 0;
  int64_t delay = 1;
  Guard open;               ///< Its `when` holds, and the sender is inside the box.
  Offset arrivals = 0;      ///< The mask of the PEs that get a value.
  bool is_carried = false;  ///< `source` is its own, and a Carrier fills it at the receivers' sites.
};

/// An entry in the list of the elements that a port moves. At cycle t it moves the one at `origin + slope·t`.
struct Word {
  int64_t site;
  int64_t origin;
};

struct PortPlanes {
  Offset mask = 0;           ///< The PEs at which its guard holds.
  Offset count = 0;          ///< An int64_t: how many they are.
  Offset words = 0;          ///< A Word for each of them.
  Offset origins = 0;        ///< An Interval that holds their origins.
  Affine position;           ///< Of its element, in row-major memory or its SpacedCopy.
  int64_t size = 1;          ///< Of that memory, in elements.
  int64_t slope = 0;         ///< What one count of the innermost counter adds to the position.
  bool is_buffered = false;  ///< The host moves its words, through a PortBuffer.
};

/// An input with a cache line of padding after each row. The PEs along an edge read a row each, and rows whose length
/// is a multiple of a large power of two would push each other out of the cache.
struct SpacedCopy {
  Offset offset = 0;
  int64_t rows = 0;
  int64_t row_bytes = 0;
};

/// A guard of the counters that a PE will show `lead` cycles later.
struct Condition {
  Guard guard;
  int64_t lead = 0;

  bool operator==(const Condition&) const = default;
};

/// A single comparison, and the mask of the sites at which it holds. All guards are made from these masks.
struct Comparison {
  Condition condition;
  bool is_fixed = false;  ///< It tests only the position.
  Offset mask = 0;
};

/// Where times are skipped, the host lists what the counters show at each local time, for `period` cycles at once.
struct ReadingTables {
  Offset head_starts = 0;        ///< A plane of int64_t.
  std::vector<Offset> counters;  ///< `length` values of the counter type for each.
  int64_t least_lead = 0;        ///< The first entry is for the last PE to start, at this lead.
  int64_t period = 0;
  int64_t length = 0;
};

/// What generated code tells the host.
struct Report {
  static constexpr int most_lanes = 64;
  static constexpr int most_mask_words = 8;

  int64_t busy;     ///< The PEs that compute in this cycle.
  int64_t changed;  ///< Not zero if links carry values from other PEs than in the cycle before.
  int64_t fault_site;
  uint64_t fault_mask[most_mask_words];  ///< Of the sites from `fault_site` on.
};

struct FloorplanOptions {
  bool keeps_all_values = false;
  bool carries_links = false;
};

struct Floorplan {
  /// Throws an Error if the state would not fit in memory.
  Floorplan(const Design& design, const Array& array, const Target& target, FloorplanOptions options);

  Vector position_of(int64_t site) const;
  int64_t site_of(const Vector& position) const;
  Vector coordinates_at(Vector position, int64_t cycle) const;
  /// All the sites, each after those that reach it with no delay.
  std::vector<int64_t> sites_in_turn() const;
  /// The comparison that is this one, or whose negation is; null if there is none.
  const Comparison* find(const Condition& comparison, bool& negated) const;

  const Design& design;
  const Array& array;
  mapping::Timeline timeline;

  int64_t sites = 1;
  int64_t padded_sites = 0;  ///< The length of a plane: whole vectors.
  int value_lanes = 8;       ///< The PEs whose values are computed at once.
  int comparison_lanes = 8;  ///< The PEs whose counters are compared at once.
  int mask_words = 1;        ///< The 64-bit words of masks that are combined at once.

  /// A PE's local time is that of the last PE to start, plus its *head start*. Both are kept as counters' digits.
  Type counter_type = Type::I16;
  int64_t last_skew = 0;
  std::vector<Offset> coordinates;        ///< For an axis the plane of positions; for a counter that of its digit.
  std::optional<ReadingTables> readings;  ///< They stand in for the digits.

  /// If links have no delay, the PEs take their turns one by one: this is then a plane of their sites, as int64_t.
  std::optional<Offset> turns;

  std::vector<Condition> conditions;  ///< Every guard that a cycle depends on.
  std::vector<Comparison> comparisons;
  Offset in_box = 0;   ///< The mask of the sites that aren't padding.
  Offset present = 0;  ///< The mask of those with a PE.
  Offset busy = 0;

  std::vector<SignalPlanes> signals;
  std::vector<LinkPlanes> links;
  std::vector<PortPlanes> feeds;
  std::vector<PortPlanes> drains;
  std::map<VariableId, SpacedCopy> spaced_copies;

  Offset report = 0;
  Offset fault_subscripts = 0;  ///< Of a lookup that failed: Report::most_lanes int64_t for each dimension.
  int64_t bytes = 0;
};

/// The signals that a case reads, each with the condition under which it does.
std::vector<std::pair<SignalId, Guard>> operands_of(const Case& choice);

}  // namespace systole::simulator
