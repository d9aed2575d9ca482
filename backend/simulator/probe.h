// Reads the frames of a running array.
#pragma once

#include <deque>

#include "backend/simulator/simulator.h"
#include "backend/simulator/state.h"
#include "mapping/array/pipeline.h"

namespace systole::simulator {

/// The names of the elements that earlier cycles and stages have drained, by variable and subscripts.
using DrainedNames = std::map<std::pair<VariableId, Vector>, std::string>;

/// Makes a Frame of each cycle. Names travel as the values do, wherever the masks say that they went.
class Probe {
 public:
  struct Options {
    bool values = true;
    bool names = true;
  };

  /// The plan must keep all values, if they are wanted.
  Probe(const Floorplan& plan, const State& state, DrainedNames& drained, Options options);

  /// The cycle that has just been run. It must be called for each in turn.
  Frame frame(size_t stage, int64_t cycle);

 private:
  PeState read_pe(int64_t site, int64_t cycle) const;
  std::vector<Crossing> crossings(const std::vector<Port>& ports, const std::vector<PortPlanes>& planes,
                                  int64_t cycle) const;
  size_t pe_at(int64_t site) const;
  void name_feeds(Frame& frame) const;
  void name_arrivals(Frame& frame, size_t pe) const;
  void name_wires(PeState& pe, int64_t site, int64_t cycle) const;
  void fill_pipeline(PeState& pe, std::deque<std::vector<std::string>>& entered) const;
  void remember(const Frame& frame);

  const Floorplan& plan_;
  const Array& array_;
  const State& state_;
  DrainedNames& drained_;
  Options options_;
  std::vector<int64_t> sites_;  ///< Of the PEs.
  std::vector<size_t> turns_;   ///< The PEs, each after those that reach it with no delay.
  /// For each signal its names at every site in the last few cycles, the latest first.
  std::vector<std::deque<std::vector<std::string>>> past_;
  std::vector<mapping::PipelineUnit> units_;
  /// For each PE and each of the last few points, the latest first: what it puts in each stage.
  std::vector<std::deque<std::vector<std::string>>> entered_;
};

}  // namespace systole::simulator
