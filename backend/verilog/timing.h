// When a stage takes a step, when its streams move a beat, and when it is finished.
//
// The whole array takes a step or waits. If its PEs are pipelined, that is decided stall_latency cycles ahead, and
// the array and its edge follow: the inputs come through as many registers, and the outputs wait in queues.
#pragma once

#include "backend/verilog/stage.h"

namespace systole::verilog {

class Timing {
 public:
  /// Sets the stage's pace. `is_current` holds while the sequencer is at this stage.
  Timing(Scope& scope, Stage& stage, const Net& is_current);

  /// Of the logic that decides.
  const Pace& ahead() const { return ahead_; }
  /// What was decided, when it reaches the array. A bit of control is reset on its way.
  Net at_array(const Net& control, const std::string& name);

  /// Of a direct stream, at the array: a beat crosses in this step, and it is the last.
  struct Beat {
    Net crosses;
    Net is_last;
  };
  const Beat& beat_of(const Memory& memory) const { return beats_.at(&memory); }

  /// Says what else the array waits for, and what must be done before the stage is finished.
  void close(const Net& waits, const Net& is_settled);

 private:
  void write_cycle();
  void write_stream(const Memory& memory);
  void write_ending(const Memory& memory);
  void write_done(const Net& ends);
  void write_alarm(Alarm::Id id, const Net& opens, const Net& closes);
  Net last_cycle() const;
  /// If problems overlap: for each bit of `alive_`, that its problem is at that cycle.
  Nets problems_at(const Affine& cycle) const;
  Net is_at(const Affine& cycle) const;
  Net is_free(const Memory* except) const;

  Scope& scope_;
  Stage& stage_;
  Chip& chip_;
  Net is_current_;
  Net reset_;
  Pace ahead_;
  Net over_;
  Net cycle_;
  Net alive_;  ///< If problems overlap, bit q says that one began q periods ago.
  Net wraps_;
  Nets sizes_before_;  ///< Those of the period before this one.
  std::vector<std::pair<const Memory*, Net>> waits_;
  std::map<const Memory*, Beat> beats_;
};

}  // namespace systole::verilog
