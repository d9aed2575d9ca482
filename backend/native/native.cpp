#include "backend/native/native.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "backend/native/general/general.h"
#include "backend/native/generate.h"
#include "ir/failures.h"
#include "ir/transform/unrolling.h"
#include "runtime/fork_lock.h"
#include "runtime/interrupt.h"
#include "runtime/native/job.h"

namespace systole {
namespace native {
namespace {

/// A system's two functions in this process's memory.
class Executable {
 public:
  Executable(const IntegerTier& tier, const CodeOptions& options) {
    CodeModule module("system", options.target);
    explanation = generate(module, tier, 0, options);
    module.optimize();
    code_.emplace(module, LoadedCode::HostFunctions{
                              {"systole_await", reinterpret_cast<void*>(systole_await)},
                              {"systole_fail", reinterpret_cast<void*>(systole_fail)},
                              {"systole_parallel_for", reinterpret_cast<void*>(systole_parallel_for)},
                              {"systole_solve_ranges", reinterpret_cast<void*>(systole_solve_ranges)},
                              {"systole_stopped", reinterpret_cast<void*>(systole_stopped)},
                          });
    workspace = code_->function<WorkspaceFunction>(workspace_name(0));
    compute = code_->function<ComputeFunction>(compute_name(0));
  }

  Explanation explanation;
  WorkspaceFunction* workspace = nullptr;
  ComputeFunction* compute = nullptr;

 private:
  std::optional<LoadedCode> code_;
};

int threads_or_default(int threads) { return threads > 0 ? std::min(threads, limits::threads) : default_threads(); }

/// The error for a job that a checking kernel stopped.
RunStopped failure_of(const Job& job, const System& system, const Sizes& sizes) {
  const auto& evidence = job.evidence;
  const auto equation = std::ranges::find(system.equations, evidence[FailureRecord::EquationBegin],
                                          [](const Equation& it) { return int64_t{it.span.begin}; });
  ensure(equation != system.equations.end(), "a failure names its equation");
  const int64_t* numbers = &evidence[FailureRecord::Numbers];
  std::vector<int64_t> point(system.indices.size());
  for (const IndexId index : equation->indices) point[index] = *numbers++;
  std::vector<int64_t> subscripts;
  subscripts.reserve(equation->subscripts.size());
  for (const Affine& subscript : equation->subscripts) subscripts.push_back(subscript.evaluate(sizes, point));
  const Span span{static_cast<uint32_t>(evidence[FailureRecord::NodeBegin]),
                  static_cast<uint32_t>(evidence[FailureRecord::NodeEnd])};
  const FailureSite site{system, equation->variable, subscripts, span};
  const int64_t subject = evidence[FailureRecord::Subject];
  if (job.status == JobStatus::OutsideTable)
    return outside_table_error(site, subject, {numbers, static_cast<size_t>(system.variables[subject].rank)});
  if (subject != FailureRecord::DoesNotFit)
    return subject == FailureRecord::ZeroDivisor ? zero_divisor_error(site) : past_64_bits_error(site);
  const Wide value = Wide{numbers[3]} << 64 | static_cast<uint64_t>(numbers[2]);
  return overflow_error(site, {static_cast<Type::Kind>(numbers[0]), static_cast<int>(numbers[1])}, value);
}

}  // namespace
}  // namespace native

using native::Checking;
using native::JobStatus;

struct NativeProgram::State {
  System system;
  Target target;
  NativeOptions options;
  Checking checking;
  std::vector<IntegerTier> tiers =
      integer_tiers(checking == Checking::Element ? system : unrolled_for_native_code(system));
  Explanation explanation;
  std::mutex compiling;
  std::map<size_t, native::Executable> executables;

  /// A tier is compiled when a run first gets to it.
  const native::Executable& executable(size_t tier) {
    const std::shared_lock no_fork(fork_lock);
    const std::scoped_lock lock(compiling);
    return executables.try_emplace(tier, tiers[tier], native::CodeOptions{target, options.strict_fp, checking})
        .first->second;
  }
};

NativeProgram::NativeProgram(const System& system, const NativeOptions& options) {
  // A virtual machine may hide some of what the model of that name has.
  Target target = options.cpu == host_target().cpu ? host_target() : target_named(options.cpu);
  if (!runs_on_host(target)) {
    throw Error(fmt::format("code for '{}' can't run on this machine, a '{}'", target.cpu, host_target().cpu))
        .help("'compile' writes code for any processor");
  }
  state_.reset(new State{system, std::move(target), options, options.is_plain ? Checking::Element : Checking::Status});
  state_->explanation = state_->executable(0).explanation;
  state_->explanation.integers = native::describe_tiers(state_->tiers);
}

NativeProgram::~NativeProgram() = default;
NativeProgram::NativeProgram(NativeProgram&&) noexcept = default;
NativeProgram& NativeProgram::operator=(NativeProgram&&) noexcept = default;

const NativeOptions& NativeProgram::options() const { return state_->options; }

const Explanation& NativeProgram::explanation() const { return state_->explanation; }

int64_t NativeProgram::workspace_bytes(const Sizes& sizes, int threads) const {
  return state_->executable(0).workspace(sizes.data(), native::threads_or_default(threads));
}

RunResult NativeProgram::run(const Sizes& sizes, const Tensors& inputs, const RunOptions& options) const {
  const System& system = state_->system;
  Tensors outputs;
  std::vector<void*> arrays;
  for (const VariableId id : native::arrays_of(system)) {
    const Variable& variable = system.variables[id];
    const Shape shape = variable.shape(sizes);
    Tensor tensor = variable.is_given() ? inputs.at(variable.name) : Tensor(variable.type, shape);
    ensure(tensor.type() == variable.type && tensor.shape() == shape, "an input has its declared type and shape");
    arrays.push_back(tensor.data());
    if (!variable.is_given()) outputs.emplace(variable.name, std::move(tensor));
  }
  RunResult result = run_in_place(sizes, arrays, options);
  result.outputs = std::move(outputs);
  return result;
}

RunResult NativeProgram::run_in_place(const Sizes& sizes, std::span<void* const> arrays,
                                      const RunOptions& options) const {
  const System& system = state_->system;
  ensure(sizes.size() == system.params.size() && system.allowed.holds(sizes), "the sizes of a run are allowed");
  RunResult result;
  native::Job job{.threads = native::threads_or_default(options.threads), .interrupt = options.interrupt};
  const auto run_with = [&](const native::Executable& executable) {
    const auto start = std::chrono::steady_clock::now();
    const JobStatus status = run_job(job, {executable.workspace, executable.compute}, sizes.data(), arrays.data());
    result.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return status;
  };

  JobStatus status = run_with(state_->executable(0));
  for (size_t tier = 1; tier < state_->tiers.size() && is_for_next_tier(status); ++tier)
    status = run_with(state_->executable(tier));
  result.threads = static_cast<int>(job.threads_used);

  // Fast code only notes that something failed. Slower code finds out what.
  if (is_for_next_tier(status)) {
    const std::shared_lock no_fork(fork_lock);
    const IntegerTier plain{.system = with_exact_integers(system, std::nullopt, LastOperation::Widened)};
    status = run_with({plain, {state_->target, state_->options.strict_fp, Checking::Element}});
    ensure(status != JobStatus::Ok, "what fails in one shape fails in all");
  }
  if (status == JobStatus::Ok) return result;
  if (status == JobStatus::Interrupted) throw Interrupted();
  if (status == JobStatus::NoMemory) throw Error("there isn't enough memory for the values that are live at once");
  throw native::failure_of(job, system, sizes);
}

std::string to_string(const Explanation& explanation) {
  std::string text = fmt::format("target: {}\n", explanation.target);
  for (const Explanation::Group& group : explanation.groups) {
    text += fmt::format("{}: {} shape\n", fmt::join(group.variables, ", "), group.shape);
    for (const std::string& detail : group.details) text += fmt::format("  {}\n", detail);
  }
  if (!explanation.integers.empty()) text += fmt::format("integers: {}\n", explanation.integers);
  return text;
}

}  // namespace systole
