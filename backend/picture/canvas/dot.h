// A graph in Graphviz's DOT language, with every node pinned where it was drawn. All text is escaped here.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/picture/canvas/geometry.h"

namespace systole::picture {

class Dot {
 public:
  /// Graphviz's attributes, by name: `{{"shape", "box"}, {"label", name}}`. A line end in a value breaks the line.
  using Attributes = std::vector<std::pair<std::string_view, std::string>>;

  /// Positions are in points, and the sizes of nodes in inches.
  static constexpr double points_in_inch = 72;

  explicit Dot(bool directed = true) : directed_(directed) {}

  void node(std::string_view id, Point centre, const Attributes& attributes = {});
  void edge(std::string_view from, std::string_view to, const Attributes& attributes = {});

  /// The whole file. It asks for the neato engine, so `dot` keeps the positions too.
  std::string document(std::string_view title) const;

 private:
  bool directed_;
  std::string body_;
};

}  // namespace systole::picture
