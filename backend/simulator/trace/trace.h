// The frames of a run, written for people and for other tools. docs/simulator.md describes each format.
#pragma once

#include <functional>
#include <ostream>

#include "backend/simulator/frame.h"

namespace systole {

/// A column for each PE, and in each cycle a row for each signal. What is wider than `columns` comes in several parts.
std::string timing_table(const Design& design, const std::vector<Frame>& frames, int columns);

/// A web page that animates the run, and needs no other file.
std::string trace_page(const Design& design, const std::vector<Frame>& frames, std::string_view title);

/// These write a header, and return an observer that writes each frame as it comes. VCD needs values but no names.
std::function<void(const Frame&)> csv_writer(const Design& design, std::ostream& stream);
std::function<void(const Frame&)> vcd_writer(const Design& design, std::ostream& stream);

}  // namespace systole
