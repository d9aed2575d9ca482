#include "backend/picture/canvas/dot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include "backend/picture/canvas/label.h"

namespace systole::picture {
namespace {

std::string quote(std::string_view text) {
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    std::string& escaped = lines.emplace_back();
    for (const char c : printable(line)) {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += c;
      if (c == '&') escaped += "amp;";  // Graphviz reads HTML entities in quoted text too.
    }
  }
  return fmt::format("\"{}\"", fmt::join(lines, "\\n"));
}

std::string bracketed(const Dot::Attributes& attributes) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : attributes) parts.push_back(fmt::format("{}={}", name, quote(value)));
  return parts.empty() ? "" : fmt::format(" [{}]", fmt::join(parts, ", "));
}

}  // namespace

void Dot::node(std::string_view id, Point centre, const Attributes& attributes) {
  Attributes pinned = attributes;
  pinned.emplace_back("pos", fmt::format("{},{}!", std::lround(centre.x), std::lround(-centre.y)));
  body_ += fmt::format("  {}{};\n", quote(id), bracketed(pinned));
}

void Dot::edge(std::string_view from, std::string_view to, const Attributes& attributes) {
  body_ += fmt::format("  {} {} {}{};\n", quote(from), directed_ ? "->" : "--", quote(to), bracketed(attributes));
}

std::string Dot::document(std::string_view title) const {
  // With `inputscale=72` positions are in points, as they are for `neato -n`.
  return fmt::format(
      "{} {} {{\n"
      "  graph [layout=neato, inputscale=72, outputorder=edgesfirst, pad=0.2];\n"
      "  node [fontname=Helvetica, fontsize=12];\n"
      "  edge [fontname=Helvetica, fontsize=10, arrowsize=0.6];\n"
      "{}}}\n",
      directed_ ? "digraph" : "graph", quote(title), body_);
}

}  // namespace systole::picture
