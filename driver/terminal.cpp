#include "driver/terminal.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "ir/analysis/polyhedra.h"
#include "runtime/data/file.h"
#include "runtime/interrupt.h"

namespace systole {
namespace {

/// The main thread's, which the handler can't look up for itself.
isl_ctx* polyhedral_work = nullptr;

/// Set while this thread's printing goes there.
thread_local Transcript* transcript = nullptr;

void on_interrupt(int /*signal*/) {
  static std::atomic<int> unanswered = 0;
  unanswered = interrupt_requested.exchange(true) ? unanswered + 1 : 1;
  isl_ctx_abort(polyhedral_work);
  // On this signal, files that are half written are removed before the process ends.
  if (unanswered == 3) std::raise(SIGTERM);
}

ExitStatus interrupted() {
  print_aside("\ninterrupted\n");
  return ExitStatus::Interrupted;
}

ExitStatus mistake(const Error& error) {
  for (const Diagnostic& diagnostic : error.diagnostics()) report(diagnostic);
  return ExitStatus::Mistake;
}

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_terminal(std::FILE* stream) { return transcript == nullptr && isatty(fileno(stream)) != 0; }

bool wants_colour(std::FILE* stream) {
  return is_terminal(stream) && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

int terminal_columns() {
  winsize size{};
  return is_terminal(stdout) && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

void print(std::string_view text) {
  if (transcript != nullptr) {
    transcript->output += text;
    return;
  }
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw data::ClosedPipe();
  throw data::file_error("write", "standard output");
}

void print_aside(std::string_view text) {
  if (transcript == nullptr) std::fwrite(text.data(), 1, text.size(), stderr);
}

void report(const Diagnostic& diagnostic) {
  if (transcript != nullptr) transcript->diagnostics.push_back(diagnostic);
  print_aside(render(diagnostic, wants_colour(stderr)));
}

void warn(std::string message) { report({.severity = Diagnostic::Severity::Warning, .message = std::move(message)}); }

Transcript transcribe(const std::function<void()>& action) {
  Transcript kept;
  const llvm::SaveAndRestore<Transcript*> redirection(transcript, &kept);
  action();
  return kept;
}

void handle_signals() {
  polyhedral_work = isl_context().get();
  isl_ctx_ref(polyhedral_work);  // The handler outlives the thread.
  // Without SA_RESTART, so that a read that waits for the terminal returns.
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void forget_interrupt() {
  interrupt_requested = false;
  isl_ctx_resume(polyhedral_work);
  isl_ctx_reset_error(polyhedral_work);
}

std::optional<Error> mistake_in(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return Error("not enough memory");
  if (dynamic_cast<const std::overflow_error*>(&failure) != nullptr)
    return Error("the sizes are too large: a count or subscript passes the limit of 64 bits");
  return std::nullopt;
}

Error internal_error(const std::exception& bug) {
  return Error(fmt::format("internal error: {}", bug.what())).note("this is a bug in Systole, not in your input");
}

// A read, a run or a call of isl that Ctrl-C cut short fails in its own words, which are of no interest.
ExitStatus run_and_report(const std::function<void()>& action) {
  try {
    action();
    return ExitStatus::Success;
  } catch (const Interrupted&) {
    return interrupted();
  } catch (const data::ClosedPipe&) {
    return ExitStatus::ClosedPipe;
  } catch (const std::exception& failure) {
    if (interrupt_requested) return interrupted();
    if (const std::optional<Error> error = mistake_in(failure)) return mistake(*error);
    mistake(internal_error(failure));
    return ExitStatus::Bug;
  }
}

}  // namespace systole
