#include "driver/commands/hardware_flags.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "runtime/limits.h"

namespace systole {
namespace {

constexpr int64_t longest_latency = 256;

/// Reductions and the functions of the C library are no operators of a PE.
bool has_latency(const Operation& it) { return !it.is(Operation::Locates) && (it.cost != Operation::LibraryCall); }

Op operator_named(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Operation& it : operations()) {
    if (!has_latency(it)) continue;
    if (it.name == name) return it.op;
    names.push_back(it.name);
  }
  throw Error(fmt::format("--latency names '{}', which is no operator", name))
      .note(fmt::format("the operators are {}", fmt::join(names, ", ")));
}

}  // namespace

Flags hardware_flags() {
  return {{"--pipeline", "", "Cuts each PE into stages, for a faster clock"},
          {"--latency", "LIST", "Does so with these cycles for some operators, such as mul=3,add=1"},
          {.name = "--max",
           .value = "NAME=BOUND",
           .help = "Leaves sizes for the hardware to take at run time, up to BOUND or inf",
           .repeats = true}};
}

std::optional<Latencies> latencies_of(const Job& job) {
  const std::optional<std::string> list = job.arguments().text("--latency");
  if (!list) return job.arguments().has("--pipeline") ? std::optional(Latencies()) : std::nullopt;
  Latencies latencies;
  for (const llvm::StringRef item : llvm::split(*list, ',')) {
    const auto [name, cycles] = parse_assignment("each entry of --latency", item);
    if (!latencies.emplace(operator_named(name), parse_integer("the latency of " + name, cycles, 0, longest_latency))
             .second)
      throw Error(fmt::format("--latency names '{}' twice", name));
  }
  return latencies;
}

std::vector<OpenSize> open_sizes_of(const Job& job, const System& system) {
  std::vector<OpenSize> open;
  for (const auto& [name, bound] : job.arguments().listed_assignments("--max")) {
    const auto param = std::ranges::find(system.params, name, &Param::name);
    if (param == system.params.end()) {
      std::vector<std::string> names;
      for (const Param& known : system.params) names.push_back(known.name);
      throw Error(fmt::format("--max names '{}', which is no param", name))
          .note(names.empty() ? "the program has none" : fmt::format("the params are {}", fmt::join(names, ", ")));
    }
    open.push_back({static_cast<int>(param - system.params.begin())});
    if (bound != "inf")
      open.back().bound =
          parse_integer(fmt::format("the bound of {}, unless it is inf,", name), bound, 1, limits::size);
  }
  std::ranges::sort(open, {}, &OpenSize::param);
  return open;
}

std::string to_string(const Latencies& latencies) {
  std::vector<std::string> entries;
  for (const auto& [op, cycles] : latencies) entries.push_back(fmt::format("{}={}", operation(op).name, cycles));
  return fmt::to_string(fmt::join(entries, ","));
}

}  // namespace systole
