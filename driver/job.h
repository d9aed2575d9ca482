// One run of a command: its flags as a Program and a Problem, and where its results go.
#pragma once

#include "api/problem.h"
#include "driver/command.h"
#include "driver/workspace.h"
#include "ir/print.h"
#include "mapping/array/json.h"
#include "runtime/data/output_files.h"
#include "runtime/data/read.h"

namespace systole {

/// The flags that a Job reads. Each group holds the one before it.
Flags source_flags();  ///< FILE, -D and --no-check-overflow
Flags size_flags();    ///< --size and --in
Flags input_flags();   ///< --random
Flags result_flags();  ///< --out and --stats

/// Everything is worked out when it is first asked for, and every mistake is thrown as an Error.
class Job {
 public:
  /// What the inputs given hold, by name.
  struct Data {
    Tensors tensors;
    LetterTables letters;
    std::map<std::string, Records> records;  ///< Of those for which `tensors` has the first of several.
  };

  Job(Arguments arguments, Workspace& workspace);

  const Arguments& arguments() const { return arguments_; }
  Workspace& workspace() { return workspace_; }

  /// The text of FILE, or what was typed into the REPL.
  const Source& source();
  /// The source, proved. The first call reports its warnings, if it `warns`. Once there is a problem, that one's
  /// program.
  const Program& program(bool warns = true);
  const System& system() { return program().system(); }
  /// Whether --no-check-overflow is given, which `program` has then followed.
  bool wraps() const;
  /// Takes a program from elsewhere, such as a schedule file, in place of the source's.
  void adopt(Program program);
  /// Takes these inputs in place of those that the flags give.
  void adopt(Tensors inputs) { problem_ = problem().with_data(problem().sizes(), std::move(inputs)); }

  /// What -D and the REPL's :set give.
  Defines defines() const;
  /// From -D, --size, --random and --out.
  ProblemOptions problem_options();
  /// With the inputs given. Open params take the allowed values nearest to these, in turn. The first call decides.
  const Problem& problem(const Sizes& preferred = {});

  /// Whether --in or --random gives any data.
  bool has_inputs();
  /// The problem, once it is known to have data for every input, paths that can be written, and room in memory.
  const Problem& problem_to_run();
  /// Two parts of that, which read no data.
  void check_sources();
  void check_outputs();
  /// The path or literal of each input given, and what they hold.
  std::map<std::string, std::string> input_sources();
  const Data& data();
  /// Throws an Error if one has several records, as `problem` does.
  const Tensors& given_inputs();

  /// Writes the outputs that --out names and shows the others, warns of NaNs and infinities, and writes --stats.
  /// An output that is left out has been written already. A caller that read the inputs itself says if one is infinite.
  void deliver(const Tensors& outputs, const Json::Fields& stats, std::optional<bool> given_infinity = std::nullopt);
  /// Writes --stats, if it is given.
  void write_stats(const Json::Fields& stats);
  /// Prints text for the user to read: on standard error if --out or --stats sends data to standard output.
  void show(std::string_view text) const;
  /// Adds a file, or prints the text if there is no path.
  void write(const std::optional<std::string>& path, std::string_view text);
  /// The files that the command writes. They appear together, once it has succeeded.
  OutputFiles& files() { return files_; }

  /// A pointer to what `make` returns. The REPL reuses it while the system and the key are unchanged.
  auto cached(const std::string& key, const auto& make) {
    return workspace_.cache.get(source().text + to_string(system()) + key, make);
  }

 private:
  Arguments arguments_;
  Workspace& workspace_;
  OutputFiles files_;
  std::optional<Source> source_;
  std::optional<Program> program_;
  std::optional<Data> data_;
  std::optional<Problem> problem_;
};

/// Runs the command, and then puts its files in place.
void execute(const Command& command, Arguments arguments, Workspace& workspace);

}  // namespace systole
