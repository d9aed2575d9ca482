// The external memory of one stage, and the buffers between it and the ports.
#pragma once

#include "backend/simulator/bank_ring.h"
#include "backend/simulator/state.h"

namespace systole::simulator {

class ExternalMemory {
 public:
  /// `memory` is as for Machine: it is the external memory, and also holds the resident variables.
  ExternalMemory(const Floorplan& plan, std::vector<Tensor>* memory);

  /// Lets clock cycles pass until the array may run a cycle, or until all is stored after its last.
  void wait_for(int64_t cycle);
  /// These move the words of the ports that have buffers. A word that has no place in its buffer is an Error.
  void feed(State& state, int64_t cycle);
  void drain(State& state, int64_t cycle);
  /// The memory's work in the clock cycle in which the array runs that one.
  void work(int64_t cycle) { serve(cycle, bandwidth_); }

  /// Sets the stalls, the traffic and the SRAM.
  void report(Figures& figures) const;

 private:
  struct Channel {
    const PortBuffer& buffer;
    mapping::TransferQueue queue;
    BankRing banks;
    std::optional<mapping::WindowWalk> unopened;  ///< Of a store: the windows that have no bank yet.
    bool has_started = false;                     ///< Its first transfer has.
    int64_t moved = 0;                            ///< Of that one's cost.
  };

  Channel* most_urgent(int64_t cycle);
  void serve(int64_t cycle, int64_t bytes);
  void finish_transfer(Channel& channel);
  void move_words(Channel& channel, State& state, int64_t cycle);

  const Floorplan& plan_;
  int64_t bandwidth_;
  std::deque<Channel> channels_;
  std::vector<int64_t> starts_;  ///< Of each site's odometer.
  int64_t next_ready_ = 0;       ///< No transfer is ready before this cycle.
  Figures counted_;
};

}  // namespace systole::simulator
