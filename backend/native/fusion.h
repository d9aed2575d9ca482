// Which groups are better run as one.
#pragma once

#include "backend/native/plan.h"

namespace systole::native {

/// Whether `reader` keeps in step with the recurrence `source`: all that the two read of each other and themselves is
/// at the same point, or a few steps back along one subscript. Together they pass values on in registers.
bool keeps_in_step(const System& system, const Group& source, const Group& reader);

}  // namespace systole::native
