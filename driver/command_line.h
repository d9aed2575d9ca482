// From the words that a user typed to a command and its arguments.
#pragma once

#include <span>

#include "driver/command.h"

namespace systole {

struct Invocation {
  const Command* command = nullptr;
  Arguments arguments;
  std::string help;  ///< If the words ask for help, its text, and there is no command to run.
};

/// The command whose name the words begin with, or null.
const Command* find_command(std::span<const Command> table, std::span<const std::string> words);

/// Throws an Error for an unknown command or flag, a missing argument, or a value that isn't among a flag's choices.
/// Messages write commands after the `prefix`: `systole ` or `:`.
Invocation parse_command_line(std::span<const Command> table, std::span<const std::string> words,
                              std::string_view prefix);

}  // namespace systole
