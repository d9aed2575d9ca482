// What an array holds in one cycle: the stuff of traces.
#pragma once

#include "mapping/array/array.h"

namespace systole {

/// What one signal of one PE holds.
struct Content {
  std::optional<Scalar> value;  ///< None in a symbolic run.
  std::string name;             ///< The element that it is, `a₁₂`, or the starting value that it is, `0`.
  std::string formula;          ///< If an equation computes it here and now, its right side: `c₁₁₁ + a₁₂·b₂₁`.
  std::string_view equation;    ///< And that equation, in the Design.
  std::optional<LinkId> link;   ///< The link by which it has just arrived.

  /// The number if there is one, else the name.
  std::string text() const { return value ? to_string(*value) : name; }
};

struct PeState {
  bool busy = false;
  std::vector<std::optional<Content>> signals;  ///< By SignalId; none for an empty signal.
  /// Of a pipelined PE, in a run with names: for each stage, the elements that its operators are working on.
  std::vector<std::string> pipeline;
};

/// An element that crosses the array's edge in this cycle.
struct Crossing {
  size_t port = 0;  ///< In Array::feeds or Array::drains.
  size_t pe = 0;    ///< In Frame::pes.
  Vector element;
};

struct Frame {
  size_t stage = 0;          ///< In Design::arrays.
  int64_t cycle = 0;         ///< Of that stage.
  std::vector<PeState> pes;  ///< In the order of list_pes.
  std::vector<Crossing> feeds;
  std::vector<Crossing> drains;
};

}  // namespace systole
