#include "driver/job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/non_finite.h"
#include "driver/read_files.h"
#include "driver/terminal.h"
#include "runtime/data/write.h"
#include "runtime/interrupt.h"
#include "runtime/limits.h"

namespace systole {
namespace {

/// A small literal of the input's rank, to show in a help.
std::string sample_of(const Variable& input) {
  if (input.rank == 0) return "1";
  if (input.rank == 2) return "[[1,2],[3,4]]";
  return std::string(input.rank, '[') + "1,2" + std::string(input.rank, ']');
}

Tensors hosts_inputs(const Workspace& workspace) { return workspace.host ? workspace.host->inputs : Tensors(); }

}  // namespace

Flags source_flags() {
  return {{.name = "FILE", .help = "The program, a .sys file", .required = true},
          {.name = "-D", .value = "NAME=VALUE", .help = "Sets a param or const", .repeats = true},
          {"--check-overflow", "", "Gives integers their exact values, or stops; this is the default"},
          {"--no-check-overflow", "", "Lets each integer operation wrap in its type, and a zero divisor give 0"}};
}

Flags size_flags() {
  return source_flags() + Flags{{"--size", "N", "Sets every param that -D and the inputs' shapes leave unset"},
                                {.name = "--in",
                                 .value = "NAME=PATH",
                                 .help = "Gives an input: a data file, or a literal such as [[1,2],[3,4]] or \"text\"",
                                 .repeats = true}};
}

Flags input_flags() { return size_flags() + Flags{{"--random", "SEED", "Fills the inputs not given"}}; }

Flags result_flags() {
  return input_flags() + Flags{{.name = "--out",
                                .value = "NAME=PATH",
                                .help = "Writes an output or any other variable; an output not named is printed",
                                .repeats = true},
                               {"--stats", "PATH", "Writes times and counts as JSON"}};
}

Job::Job(Arguments arguments, Workspace& workspace) : arguments_(std::move(arguments)), workspace_(workspace) {}

const Source& Job::source() {
  const bool is_in_file = arguments_.has("FILE") && !workspace_.host;
  if (!source_) source_ = is_in_file ? read_source(*arguments_.text("FILE")) : workspace_.source;
  if (!source_) throw Error("there are no equations yet").help("type some, or read a file with ':load FILE'");
  return *source_;
}

Defines Job::defines() const {
  Defines defines = arguments_.assignments("-D");
  defines.insert(workspace_.defines.begin(), workspace_.defines.end());
  return defines;
}

const Program& Job::program(bool warns) {
  if (problem_) return problem_->program();
  if (program_) return *program_;
  adopt(*workspace_.cache.get(fmt::format("{} {} {} {}", wraps(), defines(), source().name, source().text), [&] {
    Program program(source(), {defines(), wraps()});
    if (warns) std::ranges::for_each(program.system().warnings, report);
    return program;
  }));
  return *program_;
}

bool Job::wraps() const {
  if (arguments_.has("--check-overflow") && arguments_.has("--no-check-overflow"))
    throw Error("--check-overflow and --no-check-overflow contradict each other").help("leave out one of the two");
  return arguments_.has("--no-check-overflow");
}

void Job::adopt(Program program) {
  for (const auto& [name, value] : arguments_.assignments("-D")) program.require_param_or_const(name);
  program_ = std::move(program);
}

ProblemOptions Job::problem_options() {
  ProblemOptions options{
      .sizes = {.rest = arguments_.integer("--size", 1, limits::size), .values_name = "-D", .rest_name = "--size"},
      .seed = arguments_.integer("--random", 0)};
  for (const auto& [name, value] : defines())
    if (std::ranges::count(system().params, name, &Param::name) > 0)
      options.sizes.values[name] = parse_integer("the size " + name, value, 1, limits::size);
  for (const auto& [name, path] : arguments_.assignments("--out")) options.kept.push_back(name);
  return options;
}

const Problem& Job::problem(const Sizes& preferred) {
  if (problem_) return *problem_;
  check_outputs();
  ProblemOptions options = problem_options();
  options.sizes.preferred = preferred;
  // With no data, a size that the hardware takes at run time needs no value: it is its bound, or a smaller preferred
  // one.
  for (const auto& [name, text] : arguments_.listed_assignments("--max")) {
    if (has_inputs() || options.sizes.rest || std::ranges::count(system().params, name, &Param::name) == 0) continue;
    const int64_t bound = text == "inf" ? 1 << 20 : parse_integer("the bound of " + name, text, 1, limits::size);
    if (preferred.empty() || bound < std::ranges::max(preferred)) options.sizes.values.try_emplace(name, bound);
  }
  options.letters = data().letters;
  return problem_.emplace(make_problem(program(), given_inputs(), options));
}

std::map<std::string, std::string> Job::input_sources() {
  const std::vector<std::string> known = program().input_names();
  std::map<std::string, std::string> sources = arguments_.assignments("--in");
  for (const auto& [name, source] : sources) program().input(name);
  // The REPL may hold inputs of another program.
  for (const auto& [name, source] : workspace_.inputs)
    if (std::ranges::count(known, name) > 0) sources.emplace(name, source);
  return sources;
}

bool Job::has_inputs() {
  return arguments_.has("--random") || !input_sources().empty() || !hosts_inputs(workspace_).empty();
}

const Job::Data& Job::data() {
  if (data_) return *data_;
  Data data{.tensors = hosts_inputs(workspace_)};
  for (const auto& [name, source] : input_sources()) {
    std::vector<Diagnostic> warnings;
    InputData input = open_input(source, slot_of(program().input(name)), warnings);
    data.tensors.emplace(name, std::move(input.tensor));
    if (input.letters) data.letters.emplace(name, std::move(*input.letters));
    if (input.records) data.records.emplace(name, std::move(*input.records));
    for (const Diagnostic& warning : warnings) report(warning);
  }
  return data_.emplace(std::move(data));
}

const Tensors& Job::given_inputs() {
  if (!data().records.empty())
    throw data().records.begin()->second.refusal().help(
        fmt::format("or use '{}run', which takes each in turn", workspace_.in_repl ? ":" : "systole "));
  return data().tensors;
}

void Job::check_sources() {
  std::vector<std::string> missing = program().input_names();
  std::erase_if(missing, [given = input_sources()](const std::string& name) { return given.contains(name); });
  for (const auto& [name, tensor] : hosts_inputs(workspace_)) std::erase(missing, name);
  if (!missing.empty() && !arguments_.has("--random")) {
    const std::string& first = missing.front();
    const char* way = workspace_.host      ? "give the keyword {0}=DATA or random=SEED"
                      : workspace_.in_repl ? "type :in {0}=PATH, :in {0}={1} or :set --random SEED"
                                           : "give --in {0}=PATH, --in '{0}={1}' or --random SEED";
    const std::string& name = workspace_.host ? workspace_.host->keywords.at(first) : first;
    throw missing_inputs(missing).help(fmt::format(fmt::runtime(way), name, sample_of(program().input(first))));
  }
  if (const auto path = arguments_.text("--stats")) OutputFiles().stage(*path);
}

void Job::check_outputs() {
  for (const auto& [name, path] : arguments_.assignments("--out"))
    check_output(path, slot_of(program().variable(name)));
}

const Problem& Job::problem_to_run() {
  check_sources();
  problem().require_room();
  return problem();
}

void Job::deliver(const Tensors& outputs, const Json::Fields& stats, std::optional<bool> given_infinity) {
  const std::map<std::string, std::string> paths = arguments_.assignments("--out");
  for (const auto& [name, path] : paths) {
    const Variable& variable = program().variable(name);
    if (variable.role == Variable::Role::Output && !outputs.contains(name)) continue;
    const Tensors& holder = variable.role == Variable::Role::Input ? problem().inputs() : outputs;
    write_output(files_, path, slot_of(variable), variable.values ? *variable.values : holder.at(name));
  }
  write_stats(stats);
  const auto expects_infinity = [&] {
    if (!given_infinity) given_infinity = is_given_infinity(system(), problem().inputs());
    return *given_infinity;
  };
  for (const VariableId output : system().outputs()) {
    const Variable& variable = system().variables[output];
    if (!outputs.contains(variable.name)) continue;
    const Tensor& tensor = outputs.at(variable.name);
    if (workspace_.host)
      workspace_.host->outputs.emplace(variable.name, tensor);
    else if (!paths.contains(variable.name))
      show(fmt::format("{} ={}{}", variable.name, variable.rank > 1 ? '\n' : ' ', display(tensor)));
    std::ranges::for_each(non_finite_warnings(variable, tensor, expects_infinity), report);
  }
}

void Job::write_stats(const Json::Fields& stats) {
  if (workspace_.host) workspace_.host->stats = Json::object(stats).text();
  if (const auto path = arguments_.text("--stats")) files_.write(*path, Json::object(stats).text() + "\n");
}

void Job::show(std::string_view text) const {
  const bool is_piped =
      arguments_.text("--stats") == "-" ||
      std::ranges::any_of(arguments_.assignments("--out"), [](const auto& out) { return out.second == "-"; });
  is_piped ? print_aside(text) : print(text);
}

void Job::write(const std::optional<std::string>& path, std::string_view text) {
  if (!path || path == "-") return print(text);
  files_.write(*path, text);
}

void execute(const Command& command, Arguments arguments, Workspace& workspace) {
  protect_read_files(command, arguments, workspace);
  Job job(std::move(arguments), workspace);
  command.run(job);
  check_interrupt();
  job.files().commit();
}

}  // namespace systole
