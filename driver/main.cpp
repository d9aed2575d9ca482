// The systole program.
#include <csignal>

#include "driver/command_line.h"
#include "driver/job.h"
#include "driver/terminal.h"

namespace systole {
namespace {

void dispatch(std::vector<std::string> words) {
  if (words.empty()) words = {is_terminal(stdin) ? "repl" : "help"};
  if (words[0] == "--help" || words[0] == "-h") words[0] = "help";
  if (words[0] == "--version") return print("systole " SYSTOLE_VERSION "\n");
  const Invocation invocation = parse_command_line(commands(), words, "systole ");
  if (invocation.command == nullptr) return print(invocation.help);
  Workspace workspace;
  execute(*invocation.command, invocation.arguments, workspace);
}

}  // namespace
}  // namespace systole

int main(int argc, char** argv) {
  using systole::ExitStatus;
  systole::handle_signals();
  const ExitStatus status = systole::run_and_report([&] { systole::dispatch({argv + 1, argv + argc}); });
  // Dying of the signal tells a shell's loop to stop as well.
  if (status == ExitStatus::Interrupted) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  return static_cast<int>(status);
}
