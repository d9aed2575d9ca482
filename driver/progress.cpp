#include "driver/progress.h"

#include <fmt/format.h>

#include "driver/terminal.h"

namespace systole {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr double seconds_between_updates = 0.2;

}  // namespace

ProgressLine::ProgressLine(std::string units) : units_(std::move(units)), on_terminal_(is_terminal(stderr)) {}

ProgressLine::~ProgressLine() {
  if (shown_) print_aside(erase_line);
}

void ProgressLine::show(int64_t done, int64_t total) {
  if (!on_terminal_) return;
  seconds_ += stopwatch_.lap();
  if (seconds_ < next_update_) return;
  next_update_ = seconds_ + seconds_between_updates;
  const double share = static_cast<double>(done) / total;
  print_aside(fmt::format("{}{:.0f}% of {} {}, about {:.0f} s to go", erase_line, 100 * share, total, units_,
                          seconds_ * (1 - share) / share));
  shown_ = true;
}

}  // namespace systole
