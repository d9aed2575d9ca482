// The flags of a command that writes one document in a choice of formats.
#pragma once

#include "driver/job.h"

namespace systole {

/// --format, with the default first among its choices, and -o.
Flags format_flags(const std::vector<std::string>& formats);

/// From --format, else from the ending of -o PATH, else the first. Throws an Error for the ending of another format.
std::string format_of(const Job& job, const std::vector<std::string>& formats);

}  // namespace systole
