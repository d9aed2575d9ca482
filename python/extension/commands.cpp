#include "python/extension/commands.h"

#include "api/summary.h"
#include "driver/command_line.h"
#include "driver/commands/mapping_flags.h"
#include "driver/terminal.h"
#include "mapping/array/memory_figures.h"
#include "python/extension/arrays.h"
#include "python/extension/work.h"

namespace systole::python {
namespace {

void print_figures(Job& job) {
  const Problem& problem = small_problem(job);
  Json::Fields fields = figure_fields(total_figures(design_of(job)));
  fields.emplace_back("params", params_json(problem.system(), problem.sizes()));
  print(Json::object(fields).text());
}

/// The program's own were given when it was made.
std::vector<Diagnostic> new_warnings(std::vector<Diagnostic> warnings, const Program* program) {
  if (program == nullptr) return warnings;
  for (const Diagnostic& known : program->system().warnings)
    std::erase_if(warnings, [&](const Diagnostic& warning) { return render(warning) == render(known); });
  return warnings;
}

}  // namespace

Object run_command(const CommandCall& call) {
  std::map<std::string, Slot> slots;
  std::map<std::string, Argument> arguments;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(call.inputs, &at, &key, &value);) {
    const std::string name = text_of(key);
    arguments.try_emplace(name, value, slots[name] = slot_of(call.program->input(name)));
  }

  Workspace::Host host;
  if (call.program != nullptr)
    for (const std::string& name : call.program->input_names()) host.keywords.emplace(name, keyword_of(name));

  Transcript transcript;
  Workspace workspace;
  compiler_work([&] {
    workspace = {.host = std::move(host)};
    if (call.program != nullptr) workspace.source = *call.program->system().source;
    for (const auto& [name, argument] : arguments) workspace.host->inputs.emplace(name, argument.tensor());
    transcript = transcribe([&] {
      const Invocation invocation = parse_command_line(commands(), call.words, "systole ");
      if (invocation.command == nullptr) throw Error("a keyword or a value asks for the command's --help");
      Command command = *invocation.command;
      if (call.only_figures) command.run = print_figures;
      execute(command, invocation.arguments, workspace);
    });
    workspace.cache = {};
  });

  if (!call.is_quiet) warn_of(new_warnings(transcript.diagnostics, call.program));
  const Object outputs(PyDict_New());
  for (const auto& [name, tensor] : workspace.host->outputs)
    if (PyDict_SetItem(outputs.get(), str_of(name).get(), array_of(tensor).get()) != 0) throw Raised();
  return tuple_of({str_of(transcript.output), str_of(workspace.host->stats), outputs});
}

std::string describe_flags(const std::string& command) {
  const Command* found = find_command(commands(), {&command, 1});
  ensure(found != nullptr, "the package names a command");
  Json::Fields flags;
  for (const Flag& flag : found->flags)
    flags.emplace_back(
        flag.name,
        Json::object(
            {{"value", flag.value}, {"help", flag.help}, {"choices", flag.choices}, {"repeats", flag.repeats}}));
  return Json::object(flags).text();
}

}  // namespace systole::python
