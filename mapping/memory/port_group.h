// The buffers that could serve some ports of one variable together: one for each way to cut the run into windows.
#pragma once

#include "mapping/memory/footprint.h"
#include "mapping/memory/placement.h"

namespace systole::mapping {

class PortGroup {
 public:
  /// As for Footprint. The placements point into the group.
  PortGroup(const Design& design, const Array& array, std::vector<int> ports, bool are_drains);

  /// All of them, unsorted.
  const Placements& ways();
  /// What windows with other spans would cost, in another order of the counters. It has no buffer.
  Placement estimate(const Spans& spans);
  /// The variable is loaded whole, once.
  Placement whole();
  bool owns(const PortBuffer& buffer) const;
  /// Shorter windows for a load that the array shouldn't wait for all at once, if there are any.
  std::optional<Windows> parts_of(const PortBuffer& buffer);

 private:
  double count_windows(const Spans& spans) const;
  double add_ways(const Spans& spans, double coarser_traffic);
  void add_banks(PortBuffer buffer, double traffic);
  int64_t shortest_run(const Windows& windows, int64_t count) const;
  double cost_of_element(const PortBuffer& buffer) const;
  double traffic_of(const PortBuffer& buffer, const Spans& spans) const;
  int64_t sram_of(const PortBuffer& buffer) const;
  PortBuffer buffer_for(const Spans& spans);

  const Array& array_;
  Footprint footprint_;
  int element_bytes_;
  size_t step_;
  int64_t latency_;
  int64_t word_;
  int64_t bandwidth_;
  std::deque<PortBuffer> buffers_;
  Placements ways_;
};

}  // namespace systole::mapping
