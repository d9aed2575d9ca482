// What Tab offers in the REPL.
#pragma once

#include <set>
#include <span>

#include "driver/command.h"
#include "driver/repl/line_editor.h"

namespace systole {

/// In a command: commands, flags, their choices, the program's names and paths. Elsewhere: names and keywords.
Completions complete(std::span<const Command> table, const std::set<std::string>& names, const std::string& line);

}  // namespace systole
