// What traces call the stages of a pipelined PE.
#pragma once

#include "mapping/array/array.h"

namespace systole {

/// `stage 1: mul`, for each of PeState::pipeline.
std::vector<std::string> stage_labels(const Array& array);

}  // namespace systole
