#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/picture/captions.h"
#include "backend/picture/figure.h"
#include "backend/picture/graph.h"

namespace systole::picture {
namespace {

using Node = PointGraph::Node;

constexpr Font cycle_font{.size = 12};
constexpr Font index_font{.size = 15, .colour = faint_ink, .face = Font::Face::Maths, .anchor = Font::Anchor::End};
constexpr Style hyperplane_style{.stroke = faint_ink, .dashed = true};
constexpr std::string_view highlight = "#ffe08a";

/// Where the points stand. Three axes are drawn as floors, one below the other. Each floor is slanted, and so wide
/// that the edges between floors pass between its points.
class Lattice {
 public:
  explicit Lattice(const PointGraph& graph) {
    const size_t rank = graph.axes.size();
    low_ = high_ = graph.nodes.empty() ? Vector(rank) : graph.nodes.front().point;
    for (const Node& node : graph.nodes) {
      radius_ = std::max(radius_, text_size(fmt::to_string(node.cycle), cycle_font).x / 2 + 4);
      for (size_t axis = 0; axis < rank; ++axis) {
        low_[axis] = std::min(low_[axis], node.point[axis]);
        high_[axis] = std::max(high_[axis], node.point[axis]);
      }
    }
    const double pitch = 2 * radius_ + 44;
    if (rank == 1) axes_ = {{pitch, 0}};
    if (rank == 2) axes_ = {{0, pitch}, {pitch, 0}};
    if (rank < 3) return;
    const double rows = high_[0] - low_[0] + 1;
    const Point down{-std::max(radius_ + 7, 120 / std::max(rows, 3.0)), 2 * radius_ + (rows > 4 ? 10 : 18)};
    axes_ = {down, {-down.x * std::max(rows, 3.0), 0}, {0, rows * down.y + 26}};
  }

  Point at(const Vector& point) const { return step(sum(point, low_, -1)); }
  Point step(const Vector& vector) const {
    Point total;
    for (size_t axis = 0; axis < axes_.size(); ++axis) total = total + vector[axis] * axes_[axis];
    return total;
  }
  Point axis(size_t axis) const { return axes_[axis]; }
  const Vector& low() const { return low_; }
  const Vector& high() const { return high_; }
  double radius() const { return radius_; }

 private:
  Vector low_;
  Vector high_;
  std::vector<Point> axes_;
  double radius_ = 12;
};

std::string tooltip_of(const PointGraph& graph, const Node& node) {
  return fmt::format("({}) = {} in PE {} at cycle {}", fmt::join(graph.axes, ", "), tuple_text(node.point),
                     tuple_text(node.pe), node.cycle);
}

/// The corners of the smallest convex polygon around the points.
std::vector<Point> hull_of(std::vector<Point> points) {
  std::ranges::sort(points, {}, [](Point point) { return std::pair(point.x, point.y); });
  std::vector<Point> hull;
  for (int half = 0; half < 2; ++half) {
    const size_t start = hull.size();
    for (const Point point : points) {
      while (hull.size() > start + 1 && dot(across(hull.back() - hull[hull.size() - 2]), point - hull.back()) <= 0)
        hull.pop_back();
      hull.push_back(point);
    }
    std::ranges::reverse(points);
  }
  return hull;
}

class GraphPainter {
 public:
  GraphPainter(const Design& design, const PointGraph& graph) : design_(design), graph_(graph), lattice_(graph) {
    std::map<std::pair<int64_t, int64_t>, size_t> counts;
    size_t most = 0;
    for (const Node& node : graph.nodes)
      if (const size_t count = ++counts[time_of(node)]; count > most) {
        most = count;
        busiest_ = time_of(node);
      }
  }

  Svg run() {
    if (graph_.nodes.empty()) return {};
    draw_floors();
    draw_hyperplanes();
    draw_edges();
    draw_nodes();
    draw_indices();
    svg_.add_beside(draw_legend(), 40);
    return std::move(svg_);
  }

 private:
  /// Points of two tiles may share a cycle but not a hyperplane.
  static std::pair<int64_t, int64_t> time_of(const Node& node) { return {node.cycle, node.plane}; }
  bool has_floors() const { return graph_.axes.size() == 3; }

  void draw_floors() {
    if (!has_floors()) return;
    const auto &low = lattice_.low(), &high = lattice_.high();
    const Point down = 0.5 * lattice_.axis(0);
    const Point right{lattice_.radius() + 14, 0};
    for (int64_t floor = low[2]; floor <= high[2]; ++floor)
      svg_.polygon(
          {lattice_.at({low[0], low[1], floor}) - down - right, lattice_.at({low[0], high[1], floor}) - down + right,
           lattice_.at({high[0], high[1], floor}) + down + right, lattice_.at({high[0], low[1], floor}) + down - right},
          {.stroke = "none", .fill = "#f1f3f6"});
  }

  /// A dashed line on each floor for each cycle, and the whole hyperplane of the busiest one.
  void draw_hyperplanes() {
    std::map<std::pair<std::pair<int64_t, int64_t>, int64_t>, Segment> lines;
    std::vector<Point> busiest;
    for (const Node& node : graph_.nodes) {
      const Point at = lattice_.at(node.point);
      lines.try_emplace({time_of(node), has_floors() ? node.point[2] : 0}, Segment{at, at}).first->second.to = at;
      if (time_of(node) == busiest_) busiest.push_back(at);
    }
    svg_.polygon(hull_of(busiest), {.stroke = highlight, .fill = highlight, .width = 8, .opacity = 0.45});

    Point heading;
    for (const auto& [time, line] : lines)
      if (length(heading) == 0) heading = line.heading();
    const Point beyond = (lattice_.radius() + 12) * heading;
    for (const auto& [time, line] : lines) svg_.line({line.from - beyond, line.to + beyond}, hyperplane_style);
  }

  void draw_edges() {
    std::map<Vector, std::vector<const PointGraph::Dependence*>> bundles;
    for (const auto& [dependence, edges] : graph_.edges) bundles[dependence.vector].push_back(&dependence);
    for (const auto& [vector, bundle] : bundles)
      for (size_t track = 0; track < bundle.size(); ++track) {
        const Point heading = unit(lattice_.step(vector));
        const Point aside = (track - (bundle.size() - 1) / 2.0) * std::min(7.0, 20.0 / bundle.size()) * across(heading);
        const Point inside = lattice_.radius() * heading;
        const Style style{.stroke = colour_of(design_, bundle[track]->variable).strong, .width = 1.3};
        for (const auto& [tail, head] : graph_.edges.at(*bundle[track]))
          svg_.arrow({lattice_.at(graph_.nodes[tail].point) + inside + aside,
                      lattice_.at(graph_.nodes[head].point) - inside + aside},
                     style);
      }
  }

  void draw_point(Svg& svg, Point at, int64_t cycle, bool highlighted) const {
    svg.circle(at, lattice_.radius(), {.fill = highlighted ? highlight : paper, .width = 1.2});
    svg.text(at, fmt::to_string(cycle), cycle_font);
  }

  void draw_nodes() {
    for (const Node& node : graph_.nodes) {
      svg_.begin_group({.classes = "point", .tooltip = tooltip_of(graph_, node)});
      draw_point(svg_, lattice_.at(node.point), node.cycle, time_of(node) == busiest_);
      svg_.end_group();
    }
  }

  /// The values of each index, along the top and the left of the first floor, and of the third at each floor's right.
  void draw_indices() {
    const double clear = lattice_.radius() + 22;
    const size_t across = graph_.axes.size() > 1 ? 1 : 0;
    for (size_t axis = 0; axis < graph_.axes.size(); ++axis)
      for (Vector point = lattice_.low(); point[axis] <= lattice_.high()[axis]; ++point[axis]) {
        Font font = index_font;
        Point at = lattice_.at(point) - Point{clear, 0};
        if (axis == across) {
          font.anchor = Font::Anchor::Middle;
          at = lattice_.at(point) - Point{0, clear};
        } else if (axis == 2) {
          font.anchor = Font::Anchor::Start;
          at = lattice_.at({point[0], lattice_.high()[1], point[2]}) + Point{clear + 12, 0};
        }
        const bool named = axis != across || point[axis] == lattice_.low()[axis];
        svg_.text(at, fmt::format("{}{}", named ? graph_.axes[axis] + " = " : "", point[axis]), font);
      }
  }

  Svg draw_legend() const {
    std::vector<Svg> lines;
    for (const auto& [dependence, edges] : graph_.edges) {
      const Colour colour = colour_of(design_, dependence.variable);
      const Point half = 13 * unit(lattice_.step(dependence.vector));
      Svg sample;
      sample.arrow({-1 * half, half}, {.stroke = colour.strong, .width = 1.3});
      lines.push_back(draw_legend_line(sample, dependence.variable, colour, "along " + tuple_text(dependence.vector)));
    }
    Svg dashes;
    dashes.line({{-15, 0}, {15, 0}}, hyperplane_style);
    lines.push_back(draw_legend_line(dashes, "", {}, "joins points of one cycle"));
    Svg point;
    draw_point(point, {}, busiest_.first, true);
    lines.push_back(draw_legend_line(point, "", {}, fmt::format("the hyperplane of cycle {}", busiest_.first)));

    Svg legend;
    for (size_t line = 0; line < lines.size(); ++line) legend.add(lines[line], {0, 32.0 * line});
    return legend;
  }

  const Design& design_;
  const PointGraph& graph_;
  Lattice lattice_;
  std::pair<int64_t, int64_t> busiest_;
  Svg svg_;
};

}  // namespace

Svg graph_figure(const Design& design, const PointGraph& graph) {
  const Svg body = GraphPainter(design, graph).run();
  Svg figure = draw_heading(graph.title, graph.facts, body.bounds().size().x);
  figure.add_below(body, 24);
  return figure;
}

double add_graph(Dot& dot, const Design& design, const PointGraph& graph, double top) {
  const Lattice lattice(graph);
  const std::string name = fmt::format("g{}", std::lround(top));
  const auto id_of = [&](size_t node) { return fmt::format("{} {}", name, fmt::join(graph.nodes[node].point, ",")); };
  Box bounds{{0, top}, {0, top}};
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    const Point at = lattice.at(graph.nodes[node].point) + Point{0, top + 50};
    bounds.include(at);
    dot.node(id_of(node), at,
             {{"label", fmt::to_string(graph.nodes[node].cycle)},
              {"tooltip", tooltip_of(graph, graph.nodes[node])},
              {"shape", "circle"},
              {"fixedsize", "shape"},
              {"width", fmt::format("{:.2f}", 2 * lattice.radius() / Dot::points_in_inch)}});
  }
  dot.node(name + " title", {bounds.centre().x, top}, {{"shape", "plain"}, {"fontsize", "16"}, {"label", graph.title}});
  for (const auto& [dependence, edges] : graph.edges)
    for (const auto& [tail, head] : edges)
      dot.edge(
          id_of(tail), id_of(head),
          {{"color", std::string(colour_of(design, dependence.variable).strong)}, {"tooltip", dependence.variable}});
  return bounds.high.y;
}

}  // namespace systole::picture
