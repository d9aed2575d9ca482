// The help that the table of commands gives.
#pragma once

#include <span>

#include "driver/command.h"

namespace systole {

/// One line for each command, written after the `prefix`.
std::string list_commands(std::span<const Command> table, std::string_view prefix);
/// A command's usage, flags and examples.
std::string help_for(const Command& command, std::string_view prefix);
/// `systole run FILE [FLAGS]`
std::string usage_of(const Command& command, std::string_view prefix);
/// `--size N`, and what the help says of it.
std::string term_of(const Flag& flag);
std::string description_of(const Flag& flag);

}  // namespace systole
