// Moves what PEs send each other over a network's links, in place of the array's own wires.
#pragma once

#include "backend/simulator/simulator.h"
#include "mapping/network/array_on_network.h"

namespace systole {

/// Each cycle, all that a PE sends to one neighbour is a packet, which hops from node to node by the embedding's
/// timetable. The PE on the node where it ends up gets the values.
class NetworkCarrier {
 public:
  /// The design must outlive it.
  NetworkCarrier(const Network& network, const Design& design);

  /// A Carrier, to be passed by std::ref.
  std::vector<Message> operator()(size_t stage, std::vector<Message> sent);

  /// Counted so far. The machine keeps in step, so a cycle takes its whole timetable even if few packets are sent.
  int64_t steps() const { return steps_; }
  int64_t hops() const { return hops_; }

 private:
  struct Hop {
    size_t channel = 0;
    Node from = 0;
    Node to = 0;
  };
  struct Stage {
    PlacedArray placed;
    std::vector<int> tenant;                  ///< The PE on each node.
    std::vector<std::vector<Hop>> timetable;  ///< By step.
  };

  size_t channel_of(size_t stage, const Message& message) const;

  const Design& design_;
  std::vector<Stage> stages_;
  int64_t steps_ = 0;
  int64_t hops_ = 0;
};

}  // namespace systole
