// The table of commands for other programs to read.
#pragma once

#include <span>

#include "driver/command.h"

namespace systole {

/// systole(1), in roff.
std::string man_page(std::span<const Command> table);

/// A script that makes Bash complete commands, flags, choices and paths.
std::string bash_completion(std::span<const Command> table);

}  // namespace systole
