// Whole figures: a drawing with its title, its legend and its panels.
#pragma once

#include "backend/picture/canvas/svg.h"
#include "backend/picture/survey.h"

namespace systole::picture {

/// The array, a legend of its links and data, and a panel for each kind of PE.
Svg array_figure(const Survey& survey);

/// A title above a line of smaller text, which is broken to about that width.
Svg draw_heading(std::string_view title, std::string_view facts, double width);
/// A line of a legend: a sample around the origin, then a variable in its colour, then words.
Svg draw_legend_line(const Svg& sample, std::string_view variable, Colour colour, std::string_view words);

}  // namespace systole::picture
