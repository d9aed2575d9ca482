// An array's feeds and drains, sorted as the textbooks show them: in queues at its edges, or inside its PEs.
#pragma once

#include "backend/picture/survey.h"

namespace systole::picture {

/// An element that enters or leaves.
struct Token {
  std::string label;
  int64_t cycle = 0;
};

/// The elements of one variable that enter, or leave, through one side of the array.
struct Stream {
  std::string name;      ///< Of the variable in memory.
  std::string variable;  ///< That carries them in the array.
  bool enters = true;
  /// The way that they travel. Zero on a linear array means down across it.
  Vector direction;
  std::optional<LinkId> link;                  ///< That runs in that direction, if they follow one.
  std::map<size_t, std::vector<Token>> lanes;  ///< By PE, each in order of time.
  bool complete = true;                        ///< Of a long run only the beginning is listed.

  int64_t first_cycle() const;
};

/// A value that stays in a PE: an element such as `c₁₂`, the first of several (`c₁₂…`), or just a variable.
struct Resident {
  std::string label;
  std::string variable;
};

struct EdgeData {
  std::vector<Stream> streams;
  std::vector<std::vector<Resident>> residents;  ///< For each PE.
};

/// Its cost is bounded, however long the array runs.
EdgeData edge_data_of(const Survey& survey);

}  // namespace systole::picture
