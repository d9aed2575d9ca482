// Holding the back ends against the interpreter, bit for bit.
#pragma once

#include "api/arrays.h"
#include "backend/verilog/rtl_run.h"

namespace systole {

struct VerifyOptions {
  int64_t trials = 3;  ///< Sets of random inputs, unless the problem gives them all. Its seed is 1 if it has none.
  std::string cpu;     ///< As in NativeOptions.
  int threads = 0;
  std::optional<Network> network;   ///< That the design is placed on.
  std::optional<RtlSimulator> rtl;  ///< By default the first that is installed, if the design is small enough for it.
};

struct Verdict {
  enum class Kind {
    Agrees,   ///< On every set of inputs, also in which of them stop the run. `detail` says what ran.
    Differs,  ///< `detail` says on which set, and how.
    Skipped,  ///< `detail` says why.
    TooSlow,  ///< Skipped, though VerifyOptions::rtl can have it run.
  };

  Kind kind;
  std::string detail;
};

class Verification {
 public:
  /// One set of inputs, and what the interpreter makes of it.
  struct Trial {
    Problem problem;
    std::optional<Tensors> expected;  ///< None if the run must stop.
    std::optional<Error> stop;        ///< Why it must or, if there are outputs too, why it may.
  };

  /// An output's values in all the trials. Back ends agree on NaNs and infinities whatever they computed before.
  struct Census {
    int64_t values = 0;
    int64_t nans = 0;
    int64_t infinities = 0;
  };

  /// Makes the inputs and runs the interpreter.
  explicit Verification(const Problem& problem, VerifyOptions options = {});

  const std::vector<Trial>& trials() const { return trials_; }
  /// The trials that must stop the run. If all must, no value is compared.
  int64_t stops() const;
  Census census(const std::string& output) const;

  Verdict check_native() const;
  /// These take a hardware_design.
  Verdict check_simulator(const Design& hardware) const;
  Verdict check_verilog(const Design& design) const;

 private:
  /// With `reordered`, the interpreter runs that system in place of the program's.
  Verdict compare(std::string detail, const std::function<Tensors(const Problem&)>& run,
                  const std::shared_ptr<const System>& reordered = nullptr) const;

  Program program_;
  VerifyOptions options_;
  std::vector<Trial> trials_;
  /// The same trials, as each reordered system runs them.
  mutable std::map<std::shared_ptr<const System>, std::vector<Trial>> reordered_;
};

}  // namespace systole
