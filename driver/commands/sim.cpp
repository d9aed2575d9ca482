// systole sim
#include <fmt/format.h>

#include "api/memory_summary.h"
#include "api/random_inputs.h"
#include "api/simulate.h"
#include "api/stopwatch.h"
#include "api/summary.h"
#include "driver/commands/commands.h"
#include "driver/commands/mapping_flags.h"
#include "driver/commands/native_flags.h"
#include "driver/progress.h"
#include "driver/terminal.h"
#include "runtime/data/file.h"

namespace systole {
namespace {

bool is_symbolic(const Job& job) { return job.arguments().has("--symbolic"); }

/// What --trace asks for. A symbolic run has nothing else to show, so it prints its table unasked.
std::optional<TraceOptions> trace_options(const Job& job, const std::string& path) {
  using Format = TraceOptions::Format;
  static const std::map<std::string, Format> formats{
      {".txt", Format::Table}, {".csv", Format::Csv}, {".vcd", Format::Vcd}, {".html", Format::Html}};
  if (!job.arguments().has("--trace") && !is_symbolic(job)) return std::nullopt;
  const auto known = formats.find(path == "-" ? ".txt" : data::ending_of(path));
  if (known == formats.end())
    throw Error(fmt::format("can't tell the format of the trace '{}'", path))
        .help("end the path in .txt, .csv, .vcd or .html, or give - to print a table");
  if (known->second == Format::Vcd && is_symbolic(job))
    throw Error("a VCD file holds numbers, and a --symbolic run has none").help("use --random SEED instead");
  const std::string name = std::filesystem::path(job.arguments().text("FILE").value_or("The array")).filename();
  TraceOptions trace{.format = known->second, .title = name + ", cycle by cycle"};
  if (path == "-" && is_terminal(stdout)) trace.columns = terminal_columns();
  return trace;
}

Design read_design(Job& job, const std::string& path) {
  for (const Flag& flag : mapping_flags())
    if (job.arguments().has(flag.name) && flag.name != "--network")
      throw Error(fmt::format("{} can't change the array of a schedule file", flag.name))
          .help("give it to 'systole compile --emit schedule', or simulate the source");
  Design design = load_schedule(path, job.wraps());
  for (const auto& [name, out] : job.arguments().assignments("--out")) {
    const std::optional<VariableId> variable = design.memory.find(name);
    if (variable && design.memory.variables[*variable].role == Variable::Role::Local)
      throw Error(fmt::format("the schedule file doesn't keep all of '{}'", name)).help("simulate the source instead");
  }
  job.adopt(interface_of(design));
  job.problem();
  if (is_symbolic(job)) return design;
  if (const std::optional<uint64_t> seed = job.problem_to_run().seed())
    job.adopt(with_random_inputs(design, job.problem().given(), *seed));
  return design;
}

Design design_to_run(Job& job) {
  const std::string file = job.arguments().text("FILE").value_or("");
  if (data::ending_of(file) == ".json") return read_design(job, file);
  return map_design(is_symbolic(job) ? small_problem(job) : job.problem_to_run(), array_options(job));
}

Json::Fields stats_of(const SimulationResult& result, double mapping_seconds) {
  Json::Fields stats = figure_fields(result.figures);
  stats.insert(stats.end(), {{"reads", Json::object({result.reads.begin(), result.reads.end()})},
                             {"writes", Json::object({result.writes.begin(), result.writes.end()})},
                             {"compile_seconds", mapping_seconds + result.compile_seconds},
                             {"run_seconds", result.run_seconds}});
  return stats;
}

std::string summary_of(const Design& design, const Figures& figures) {
  std::string text = fmt::format("PEs {}, cycles {} (load {}, steps {}, drain {}{}), operations {}, utilization {}\n",
                                 figures.pe_count, figures.cycles(), figures.load, figures.steps, figures.drain,
                                 design.bandwidth > 0 ? fmt::format(", stalls {}", figures.stalls) : "",
                                 figures.operations, describe_utilization(figures));
  if (!design.bounds_memory) return text;
  return fmt::format("{}DRAM {}; {}\n", text, describe_traffic(figures), describe_storage(figures));
}

Simulation simulate_with_progress(const Problem& problem, const Design& design, SimulationOptions options) {
  ProgressLine progress("cycles");
  options.progress = [&](int64_t done, int64_t total) { progress.show(done, total); };
  return simulate(problem, design, options);
}

void sim(Job& job) {
  if (is_symbolic(job) && job.arguments().has("--out"))
    throw Error("a --symbolic run computes no values for --out").help("leave out one of the two");
  threads_of(job);
  const std::string trace_path = job.arguments().text("--trace").value_or("-");
  std::optional<TraceOptions> trace = trace_options(job, trace_path);
  Stopwatch stopwatch;
  const Design design = design_to_run(job);
  const double mapping_seconds = stopwatch.lap();

  if (trace && trace->streams()) trace->stream = &job.files().open(trace_path);
  const std::optional<Network> network = network_of(job);
  const Simulation result = simulate_with_progress(job.problem(), design, {is_symbolic(job), network, trace});
  if (trace && !trace->streams()) job.write(trace_path, result.trace);

  Json::Fields stats = stats_of(result, mapping_seconds);
  if (network)
    stats.insert(stats.end(), {{"network_steps", result.network_steps}, {"network_hops", result.network_hops}});
  is_symbolic(job) ? job.write_stats(stats) : job.deliver(result.outputs, stats);
  print_aside(summary_of(design, result.figures));
  if (network)
    print_aside(
        fmt::format("on {}: network steps {}, hops {}\n", network->name, result.network_steps, result.network_hops));
}

Flags sim_flags() {
  return Flags{{.name = "FILE", .help = "The program, a .sys file, or a schedule file, .json", .required = true}} +
         result_flags() + mapping_flags() +
         Flags{
             {"--trace", "PATH", "Writes every PE's registers at every cycle: .txt, .csv, .vcd, .html, or - to print"},
             {"--symbolic", "", "Needs no data, and traces names in place of numbers"},
             {"--threads", "N", "As for 'run', though the simulator uses only one"},
             {"--strict-fp", "", "As for 'run', though the simulator never fuses"}};
}

}  // namespace

Command sim_command() {
  return {.name = "sim",
          .summary = "Runs a program's systolic array cycle by cycle",
          .examples = {"textbook.sys --size 2 --symbolic",
                       "textbook.sys --in 'a=[[1,2],[3,4]]' --in 'b=[[5,6],[7,8]]' --trace run.html",
                       "matmul_i8.sys --size 512 --random 1 --array 32x32 --stats stats.json"},
          .flags = sim_flags(),
          .run = sim};
}

}  // namespace systole
