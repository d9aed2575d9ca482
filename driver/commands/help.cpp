// systole help
#include "driver/help.h"

#include <fmt/format.h>

#include "driver/command_line.h"
#include "driver/commands/commands.h"
#include "driver/job.h"
#include "driver/manual.h"
#include "driver/terminal.h"

namespace systole {
namespace {

void help(Job& job) {
  if (const auto format = job.arguments().text("--format"))
    return print(format == "man" ? man_page(commands()) : bash_completion(commands()));
  std::vector<std::string> words = job.arguments().all("COMMAND");
  if (!words.empty()) {
    words.emplace_back("--help");
    return print(parse_command_line(commands(), words, "systole ").help);
  }
  print(fmt::format(R"(Systole compiles recurrence equations to systolic arrays and native code.

Usage: systole COMMAND [ARGUMENTS]

{}
'systole COMMAND --help' lists a command's flags, and 'systole --version' gives the version.

Example:
  systole run textbook.sys --in 'a=[[1,2],[3,4]]' --in 'b=[[5,6],[7,8]]'
)",
                    list_commands(commands(), "")));
}

}  // namespace

Command help_command() {
  return {.name = "help",
          .summary = "Lists the commands, or explains one",
          .examples = {"run"},
          .flags = {{.name = "COMMAND", .help = "The command to explain", .repeats = true},
                    {"--format", "FORMAT", "Prints the man page, or completion for a shell", {"man", "bash"}}},
          .run = help};
}

}  // namespace systole
