// What `map` says about a design in words and tables.
#pragma once

#include "mapping/mapper.h"

namespace systole {

/// For each stage its figures, mapping, links, PE program and input skew; then the buffers. Its length and its cost
/// don't grow with the sizes. The skew table is cut to fit that many columns.
std::string summarize(const ExplainedDesign& explained, int columns);

/// `stays`, or `moves by (0,1)`.
std::string describe_direction(const Vector& direction);
/// `33%`
std::string percentage(double share);

}  // namespace systole
