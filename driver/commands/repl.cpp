// systole repl
#include "driver/repl/repl.h"

#include <fmt/format.h>

#include <iostream>
#include <utility>

#include "driver/commands/commands.h"
#include "driver/job.h"
#include "driver/repl/completion.h"
#include "driver/terminal.h"
#include "runtime/data/text.h"
#include "runtime/interrupt.h"

namespace systole {
namespace {

/// Gathers lines into whole statements and commands, hands them to the REPL, and reports what goes wrong.
class Conversation {
 public:
  explicit Conversation(bool interactive) : interactive_(interactive), repl_(interactive) {}

  Repl& repl() { return repl_; }
  bool is_waiting() const { return !pending_.empty(); }
  int failures(ExitStatus kind) { return failures_[kind]; }

  void attempt(const std::function<void()>& action) {
    const ExitStatus status = run_and_report(action);
    ++failures_[status];
    if (status == ExitStatus::ClosedPipe || (status == ExitStatus::Interrupted && !interactive_)) repl_.quit();
    if (interactive_) forget_interrupt();
  }

  void take(const std::string& line) {
    // A command is never swallowed by a bracket that was left open.
    if (is_waiting() && repl_.is_command(line)) flush();
    if (!is_waiting()) first_line_ = lines_;
    ++lines_;
    pending_ += is_waiting() ? "\n" + line : line;
    if (!Repl::is_unfinished(pending_)) flush();
  }

  void flush() {
    const Source typed{interactive_ ? "<typed>" : "<stdin>", std::exchange(pending_, "")};
    attempt([&] {
      try {
        repl_.enter(typed);
      } catch (const Error& error) {
        throw interactive_ ? error : in_script(error, typed.name);
      }
    });
  }

  void abandon() { pending_.clear(); }

 private:
  /// The error with its places counted from the start of the script.
  Error in_script(const Error& error, const std::string& script) const {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) {
      if (!diagnostic.place) diagnostic.place = Place{.file = script, .line = 1};
      if (diagnostic.place->file == script) diagnostic.place->line += first_line_;
    }
    return Error(diagnostics);
  }

  bool interactive_;
  Repl repl_;
  std::string pending_;
  int lines_ = 0;
  int first_line_ = 0;  ///< Of the pending text, from 0.
  std::map<ExitStatus, int> failures_;
};

void converse(Conversation& conversation) {
  Repl& repl = conversation.repl();
  LineEditor editor([&](const std::string& line) { return complete(repl.table(), repl.state().draft.names(), line); });
  while (!repl.has_quit()) {
    try {
      const std::optional<std::string> line = editor.read(conversation.is_waiting() ? "     ..." : "systole>");
      if (!line) return print("\n");
      conversation.take(*line);
    } catch (const Interrupted&) {
      forget_interrupt();
      conversation.abandon();
      print("\n");
    }
  }
}

void run_script(Conversation& conversation) {
  for (std::string line; !conversation.repl().has_quit() && std::getline(std::cin, line);) {
    if (line.starts_with(data::byte_order_mark)) line.erase(0, data::byte_order_mark.size());
    if (line.ends_with('\r')) line.pop_back();
    conversation.take(line);
  }
  if (conversation.is_waiting()) conversation.flush();
  check_interrupt();
  ensure(conversation.failures(ExitStatus::Bug) == 0, "a line of the script met a bug");
  if (const int mistakes = conversation.failures(ExitStatus::Mistake); mistakes > 0)
    throw Error(fmt::format("{} of the script's lines failed", mistakes));
}

void repl(Job& job) {
  const bool interactive = is_terminal(stdin);
  Conversation conversation(interactive);
  if (interactive) print("Systole " SYSTOLE_VERSION ". Type equations, or :help.\n");
  const auto start_with = [&](const std::vector<std::string>& words) {
    conversation.attempt([&] { conversation.repl().run(words); });
  };
  if (const auto path = job.arguments().text("FILE")) start_with({"load", *path});
  for (const std::string& define : job.arguments().all("-D")) start_with({"set", define});
  for (const std::string& input : job.arguments().all("--in")) start_with({"in", input});
  for (const char* flag : {"--size", "--random"})
    if (const auto value = job.arguments().text(flag)) start_with({"set", flag, *value});
  interactive ? converse(conversation) : run_script(conversation);
}

}  // namespace

Command repl_command() {
  return {.name = "repl",
          .summary = "Reads equations and commands from a terminal or a script",
          .examples = {"lu.sys --size 4 --random 1", "< script.txt"},
          .flags = Flags{{"FILE", "", "A program to start with"}} + input_flags(),
          .run = repl};
}

}  // namespace systole
