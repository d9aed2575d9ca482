// An array for Graphviz, at the positions that its SVG has.
#pragma once

#include "backend/picture/canvas/dot.h"
#include "backend/picture/survey.h"

namespace systole::picture {

/// Adds the array's title, PEs, links and queues, all below `top`. Returns where they end.
double add_array(Dot& dot, const Survey& survey, double top);

}  // namespace systole::picture
