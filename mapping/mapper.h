// From a System to its systolic arrays. docs/mapping.md explains the method and its terms.
//
//   variants    the equations as written, and as the rewrites leave them; the best arrays win
//   localize/   equations -> PreparedSystem -> Stages -> a uniform Graph for each stage         for all sizes
//   search/     a Graph -> Candidates: the legal pairs of a schedule and an allocation          for all sizes
//   fold/       a Candidate -> an ArrayPlan, which can be ranked -> an Array                    at given sizes
#pragma once

#include <functional>

#include "mapping/options.h"

namespace systole {

/// The best arrays that the options allow. Throws an Error that says why if there are none.
Design derive_design(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// The same for a chip, to which arrays of the same cycles and PEs are equal whatever their steps. Of those it takes
/// one whose streams run forwards.
Design derive_hardware(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// An array's counts as polynomials in the params, such as `3n-2`; empty where there is none.
struct Formulas {
  std::string pes;
  std::string steps;
};

struct ExplainedDesign {
  Design design;
  std::vector<Formulas> formulas;  ///< For each array.
};

/// The same design, with its formulas.
ExplainedDesign derive_with_formulas(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// Each stage of the same design as the uniform recurrences that its array runs.
std::string describe_graphs(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// The program as the same design's rewrites leave it, as valid source.
std::string describe_rewritten(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// One legal array for a stage, in brief.
struct ArrayChoice {
  /// How the values of one variable travel.
  struct Movement {
    std::string variable;
    Vector direction;  ///< Zero if they stay.
    int64_t delay = 1;

    bool operator==(const Movement&) const = default;
  };

  /// What the array costs on a given network, as in Embedding.
  struct OnNetwork {
    std::string name;
    int dilation = 0;
    int congestion = 0;
    int slowdown = 1;
  };

  std::string stage;  ///< The stage's first variable.
  Topology topology = Topology::Linear;
  Mapping mapping;  ///< With no `point`.
  Figures figures;
  std::vector<Movement> movements;
  MappingOptions options;  ///< The options that select this array.
  std::optional<OnNetwork> network;
  std::string label;       ///< The user's variable that `stage` is, or helps to compute.
  int64_t edge_bytes = 0;  ///< That its feeds and drains move.
  /// No other array for the stage is as good in cycles, PEs, traffic and storage, and better in one. `explore` sets it.
  bool is_on_front = false;

  int64_t storage_bytes() const { return figures.register_bytes + figures.sram_bytes; }
  double network_steps() const { return static_cast<double>(figures.cycles()) * network->slowdown; }
};

/// Every legal array that the options allow, stage by stage, the best first.
std::vector<ArrayChoice> explore_arrays(const System& system, const Sizes& sizes, const MappingOptions& options = {});

/// Shows each of those in turn, with a function that builds its Array.
using ChoiceVisitor = std::function<void(const ArrayChoice& choice, const std::function<Array()>& assemble)>;
void visit_arrays(const System& system, const Sizes& sizes, const MappingOptions& options, const ChoiceVisitor& visit);

}  // namespace systole
