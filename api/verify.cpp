#include "api/verify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "api/difference.h"
#include "api/non_finite.h"
#include "api/random_inputs.h"
#include "api/run.h"
#include "backend/picture/captions.h"
#include "backend/simulator/network_carrier.h"
#include "backend/verilog/verilog.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using picture::counted;
using Trial = Verification::Trial;

/// Icarus Verilog takes as long to compile and load a PE as to run it for about this many cycles.
constexpr int64_t startup_cycles = 100;

/// The trial with what the interpreter makes of that problem.
Trial interpreted(Trial trial, const Problem& problem) {
  for (const bool is_cautious : {true, false}) {
    try {
      trial.expected = interpret(problem, {is_cautious});
      break;
    } catch (const RunStopped& stop) {
      trial.stop = stop;
    }
  }
  return trial;
}

Trial trial_of(const Problem& problem, Tensors inputs) {
  const Problem filled =
      problem.with_data(problem.sizes(), problem.letters().with_known_letters(std::move(inputs), problem.given()));
  // A letter that a table lacks is a mistake in the data, and nothing for the back ends to agree on.
  filled.inputs();
  return interpreted({filled}, filled);
}

/// Where random inputs stop the run, which is a trial too, tamer ones are tried until there are values to compare.
std::vector<Trial> make_trials(const Problem& problem, int64_t count) {
  constexpr std::array spreads = {Spread::Usual, Spread::Few, Spread::Extreme};
  problem.require_room();
  if (problem.given().size() == problem.system().inputs().size()) return {trial_of(problem, problem.given())};
  std::vector<Trial> trials;
  for (int64_t number = 0; number < count; ++number) {
    const uint64_t seed = problem.seed().value_or(1) + number;
    const Spread first = spreads[number % spreads.size()];
    for (const Spread spread : {first, Spread::Usual, Spread::Few, Spread::Small, Spread::Ones}) {
      Trial trial =
          trial_of(problem, with_random_inputs(problem.system(), problem.sizes(), problem.given(), seed, spread));
      const bool finishes = !trial.stop;
      if (finishes || std::ssize(trials) <= 2 * number) trials.push_back(std::move(trial));
      if (finishes) break;
    }
  }
  return trials;
}

/// How a back end's run differs from the interpreter's, if it does.
std::optional<std::string> disagreement(const Trial& trial, const std::function<Tensors(const Problem&)>& run) {
  Tensors found;
  try {
    found = run(trial.problem);
  } catch (const RunStopped& stop) {
    if (trial.stop) return std::nullopt;
    return fmt::format("it stops, where the interpreter doesn't: {}", stop.diagnostics().front().message);
  }
  if (!trial.expected) return fmt::format("it goes on, where {}", trial.stop->diagnostics().front().message);
  const auto difference = first_difference(trial.problem.system(), trial.problem.sizes(), *trial.expected, found);
  if (!difference) return std::nullopt;
  return fmt::format("{} is {}, where the interpreter has {}", difference->element, to_string(difference->found),
                     to_string(difference->expected));
}

}  // namespace

Verification::Verification(const Problem& problem, VerifyOptions options)
    : program_(problem.program()), options_(std::move(options)), trials_(make_trials(problem, options_.trials)) {}

int64_t Verification::stops() const {
  return std::ranges::count_if(trials_, [](const Trial& trial) { return !trial.expected; });
}

Verification::Census Verification::census(const std::string& output) const {
  Census census;
  for (const Trial& trial : trials_) {
    if (!trial.expected) continue;
    const NonFinite found = non_finite_in(trial.expected->at(output));
    census.values += trial.expected->at(output).size();
    census.nans += found.nans.count;
    census.infinities += found.infinities.count;
  }
  return census;
}

Verdict Verification::check_native() const {
  const NativeProgram code = compile(program_, {.strict_fp = true, .cpu = options_.cpu});
  return compare("", [&](const Problem& problem) { return run(code, problem, options_.threads).outputs; });
}

Verdict Verification::check_simulator(const Design& hardware) const {
  const Design design = design_for(trials_.front().problem, hardware);
  std::vector<std::string> arrays;
  arrays.reserve(design.arrays.size());
  for (const Array& array : design.arrays)
    arrays.push_back(counted(array.figures.pe_count, "PE") + " in " + counted(array.figures.cycles(), "cycle"));
  SimulatorOptions options{.cpu = options_.cpu};
  if (options_.network) options.carrier = NetworkCarrier(*options_.network, design);
  return compare(
      fmt::to_string(fmt::join(arrays, ", then ")),
      [&](const Problem& problem) { return simulate(design, problem.inputs(), options).outputs; }, design.reordered);
}

Verdict Verification::check_verilog(const Design& design) const {
  try {
    require_hardware(program_.system());
  } catch (const Error& error) {
    return {Verdict::Kind::Skipped, error.diagnostics().front().message};
  }
  int64_t cycles = 0;
  double work = 0;
  const Design simulated = design_for(trials_.front().problem, design);
  for (const Array& array : simulated.arrays) {
    cycles += array.figures.running_cycles();
    work += static_cast<double>(array.figures.pe_count) *
            static_cast<double>(array.figures.running_cycles() + startup_cycles);
  }
  const RtlSimulator simulator =
      options_.rtl.value_or(is_installed(RtlSimulator::Icarus) ? RtlSimulator::Icarus : RtlSimulator::Verilator);
  if (!options_.rtl && !is_installed(simulator))
    return {Verdict::Kind::Skipped, "neither Icarus Verilog nor Verilator is installed"};
  if (!options_.rtl && simulator == RtlSimulator::Icarus &&
      work * simulation_effort(program_.system()) > limits::verified_pe_cycles)
    return {Verdict::Kind::TooSlow, "Icarus Verilog would be slow at this size"};

  const RtlBench bench(program_.system(), design, trials_.front().problem.sizes(), simulator);
  return compare(
      fmt::format("under {}", name_of(simulator)),
      [&](const Problem& problem) {
        RtlResult result = bench.run(problem.inputs());
        if (result.cycles != cycles && design.open_sizes.empty() && !design.bounds_memory)
          throw Bug(fmt::format("the Verilog takes {} cycles, but the array has {}", result.cycles, cycles));
        return result.outputs;
      },
      design.reordered);
}

Verdict Verification::compare(std::string detail, const std::function<Tensors(const Problem&)>& run,
                              const std::shared_ptr<const System>& reordered) const {
  std::vector<Trial>& again = reordered_[reordered];
  for (size_t at = 0; at < trials_.size(); ++at) {
    const Problem& problem = trials_[at].problem;
    if (reordered && at == again.size())
      again.push_back(interpreted({problem}, Problem(Program::of(*reordered), problem.sizes(), problem.inputs())));
    if (const std::optional<std::string> how = disagreement(reordered ? again[at] : trials_[at], run))
      return {Verdict::Kind::Differs, fmt::format("on set {}: {}", at + 1, *how)};
  }
  return {Verdict::Kind::Agrees, reordered ? detail + ", with sums in the array's order" : std::move(detail)};
}

}  // namespace systole
