#include "runtime/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/data/text.h"

namespace systole {
namespace {

constexpr int widest_excerpt = 120;

std::string painted(std::string_view text, std::string_view code, bool colour) {
  return colour ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

/// The characters of UTF-8 text. Control characters become blanks, so that they neither move the caret nor drive the
/// terminal.
std::vector<std::string> characters(std::string_view text) {
  std::vector<std::string> result;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    if (!data::starts_character(byte) && !result.empty())
      result.back() += byte;
    else
      result.emplace_back(1, code < ' ' || code == 0x7F ? ' ' : byte);
  }
  return result;
}

/// The place's line, cut to a window if it is long, with a caret under it.
std::string excerpt(const Place& place, bool colour) {
  if (place.text.empty() || place.column == 0) return "";
  const std::vector<std::string> line = characters(place.text);
  const int length = static_cast<int>(line.size());
  const int caret = std::min(place.column - 1, length);
  const int first = length <= widest_excerpt ? 0 : std::max(0, caret - widest_excerpt / 2);
  const int last = std::min(length, first + widest_excerpt);
  const std::string_view before = first > 0 ? "..." : "";
  const std::string underline = "^" + std::string(std::max(0, std::min(place.width, last - caret) - 1), '~');
  return fmt::format("{:5} | {}{}{}\n      | {}{}\n", place.line, before,
                     fmt::join(line.begin() + first, line.begin() + last, ""), last < length ? "..." : "",
                     std::string(before.size() + caret - first, ' '), painted(underline, "1;32", colour));
}

std::string entry(const std::optional<Place>& place, std::string_view label, std::string_view message, bool colour) {
  if (!place) return fmt::format("{} {}\n", label, message);
  std::string position = place->file + ":";
  if (place->line > 0) position += fmt::format("{}:", place->line);
  if (place->column > 0) position += fmt::format("{}:", place->column);
  return fmt::format("{} {} {}\n{}", painted(position, "1", colour), label, message, excerpt(*place, colour));
}

}  // namespace

std::string render(const Diagnostic& diagnostic, bool colour) {
  const std::string label = diagnostic.severity == Diagnostic::Severity::Error ? painted("error:", "1;31", colour)
                                                                               : painted("warning:", "1;35", colour);
  std::string text = entry(diagnostic.place, label, painted(diagnostic.message, "1", colour), colour);
  for (const auto& note : diagnostic.notes)
    text += entry(note.place, painted("note:", "1;36", colour), note.message, colour);
  for (const auto& help : diagnostic.helps) text += entry(std::nullopt, painted("help:", "1;32", colour), help, colour);
  return text;
}

Error::Error(std::string message) : Error(std::vector{Diagnostic{.message = std::move(message)}}) {}

Error::Error(std::vector<Diagnostic> diagnostics) : diagnostics_(std::move(diagnostics)) {
  for (const Diagnostic& diagnostic : diagnostics_) rendered_ += render(diagnostic);
}

Error Error::at(Place place) && {
  diagnostics_.back().place = std::move(place);
  return Error(std::move(diagnostics_));
}

Error Error::note(std::string message, std::optional<Place> place) && {
  diagnostics_.back().notes.push_back({std::move(message), std::move(place)});
  return Error(std::move(diagnostics_));
}

Error Error::help(std::string message) && {
  diagnostics_.back().helps.push_back(std::move(message));
  return Error(std::move(diagnostics_));
}

}  // namespace systole
