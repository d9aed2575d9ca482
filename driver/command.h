// The table of commands. The command line, the REPL, the help, the man page and shell completion all read it.
#pragma once

#include <functional>

#include "driver/flags.h"

namespace systole {

class Job;

struct Command {
  std::string name;                   ///< One word, or two: `net route`.
  std::string summary;                ///< One sentence, with no full stop.
  std::vector<std::string> examples;  ///< What follows the command's name.
  Flags flags;
  std::function<void(Job&)> run;  ///< Fails by throwing an Error.
};

/// Every command, in the order of the help.
const std::vector<Command>& commands();

}  // namespace systole
