#include "driver/help.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "driver/terminal.h"

namespace systole {
namespace {

using Row = std::pair<std::string, std::string>;

/// Terms on the left, and their descriptions wrapped to the terminal on the right.
std::string two_columns(const std::vector<Row>& rows) {
  size_t indent = 0;
  for (const auto& [term, description] : rows) indent = std::max(indent, term.size() + 3);
  const size_t width = std::max<size_t>(terminal_columns(), indent + 30);
  std::string text;
  for (const auto& [term, description] : rows) {
    std::string line = fmt::format("{:{}}", "  " + term, indent);
    std::istringstream words(description);
    for (std::string word; words >> word; line += " " + word)
      if (line.size() + word.size() >= width) text += std::exchange(line, std::string(indent, ' ')) + "\n";
    text += line + "\n";
  }
  return text;
}

}  // namespace

std::string term_of(const Flag& flag) { return flag.value.empty() ? flag.name : flag.name + " " + flag.value; }

std::string description_of(const Flag& flag) {
  return flag.choices.empty() ? flag.help : fmt::format("{} ({})", flag.help, fmt::join(flag.choices, ", "));
}

std::string usage_of(const Command& command, std::string_view prefix) {
  std::string usage = fmt::format("{}{}", prefix, command.name);
  for (const Flag& flag : command.flags) {
    if (flag.required) usage += " " + term_of(flag);
    if (!flag.required && flag.is_positional()) usage += fmt::format(" [{}{}]", flag.name, flag.repeats ? "..." : "");
  }
  const auto is_optional = [](const Flag& flag) { return !flag.required && !flag.is_positional(); };
  return std::ranges::any_of(command.flags, is_optional) ? usage + " [FLAGS]" : usage;
}

std::string list_commands(std::span<const Command> table, std::string_view prefix) {
  std::vector<Row> rows;
  for (const Command& command : table) rows.emplace_back(fmt::format("{}{}", prefix, command.name), command.summary);
  return two_columns(rows);
}

std::string help_for(const Command& command, std::string_view prefix) {
  std::vector<Row> rows;
  rows.reserve(command.flags.size());
  for (const Flag& flag : command.flags) rows.emplace_back(term_of(flag), description_of(flag));
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.summary, usage_of(command, prefix));
  if (!rows.empty()) text += "\n" + two_columns(rows);
  if (!command.examples.empty()) text += command.examples.size() > 1 ? "\nExamples:\n" : "\nExample:\n";
  for (const std::string& example : command.examples) text += fmt::format("  {}{} {}\n", prefix, command.name, example);
  return text;
}

}  // namespace systole
