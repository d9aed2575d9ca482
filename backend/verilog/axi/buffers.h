// The on-chip buffers between a stage's ports and external memory, and the logic that makes the array wait for them.
#pragma once

#include "backend/verilog/axi/transfers.h"
#include "backend/verilog/stage.h"

namespace systole::verilog {

class StageBuffers {
 public:
  /// `ahead` is the pace of the logic that decides on the array's steps.
  StageBuffers(Scope& scope, Stage& stage, Pace ahead, Net is_current)
      : scope_(scope), stage_(stage), ahead_(std::move(ahead)), is_current_(std::move(is_current)) {}

  /// With the feeds that they serve.
  void write_loads();
  /// With the drains.
  void write_stores();

  /// The array is about to open a window that has no bank yet.
  const Net& waits() const { return waits_; }
  /// All that the stage stores is in external memory.
  const Net& is_settled() const { return is_settled_; }

 private:
  /// The ports are about to use a piece for the first time, and have just used a window for the last.
  struct WindowEvents {
    Net is_opening;
    Net opens;
    Net frees;
  };

  WindowEvents write_events(const Channel& channel);
  void write_load(const Channel& channel);
  void write_store(const Channel& channel);
  void write_ports(const Channel& channel);

  Scope& scope_;
  Stage& stage_;
  Pace ahead_;
  Net is_current_;
  Net waits_ = 0;
  Net is_settled_ = 1;
};

/// Stores the elements of outputs that no array computes, while `run` holds. Gives a net that holds once it has.
Net write_fills(Scope& top, Chip& chip, const Net& run);

}  // namespace systole::verilog
