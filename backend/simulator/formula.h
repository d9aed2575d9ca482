// What a PE computes in one cycle, as text.
#pragma once

#include "backend/simulator/frame.h"

namespace systole::simulator {

/// The expression of a case with the names of its operands put in, and with only the branches that the guards select
/// at those coordinates: `c₁₁₁ + a₁₂·b₂₁`.
std::string formula_of(const Design& design, const ExprPtr& expr, const PeState& pe, const Vector& coordinates);

}  // namespace systole::simulator
