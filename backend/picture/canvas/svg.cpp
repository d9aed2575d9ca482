#include "backend/picture/canvas/svg.h"

#include <fmt/format.h>

#include <array>

#include "backend/picture/canvas/label.h"

namespace systole::picture {
namespace {

constexpr double subscript_scale = 0.72;
constexpr double subscript_drop = 0.22;
constexpr double page_margin = 20;

/// To a tenth of a pixel. Adding zero turns -0 into 0.
double rounded(double value) { return std::round(value * 10) / 10 + 0.0; }
std::string pair(Point point) { return fmt::format("{} {}", rounded(point.x), rounded(point.y)); }

std::string attribute(std::string_view name, std::string_view value) {
  return value.empty() ? "" : fmt::format(R"( {}="{}")", name, escape_markup(value));
}

std::string attributes(const Style& style) {
  std::string text = fmt::format(R"( fill="{}" stroke="{}")", style.fill, style.stroke);
  if (style.width != 1) text += fmt::format(R"( stroke-width="{}")", style.width);
  if (style.dashed) text += R"( stroke-dasharray="4 3")";
  if (style.opacity != 1) text += fmt::format(R"( opacity="{}")", style.opacity);
  return text;
}

std::string attributes(const Font& font) {
  static constexpr std::array faces{"", R"( font-weight="bold")",
                                    R"( font-family="Times New Roman,serif" font-style="italic")",
                                    R"( font-family="Menlo,Consolas,monospace")"};
  static constexpr std::array anchors{R"( text-anchor="start")", "", R"( text-anchor="end")"};
  return fmt::format(R"( font-size="{}" fill="{}"{}{})", rounded(font.size), font.colour,
                     faces[static_cast<size_t>(font.face)], anchors[static_cast<size_t>(font.anchor)]);
}

std::string path(const std::string& steps, const Style& style) {
  return fmt::format("<path d=\"{}\"{}/>\n", steps, attributes(style));
}

/// In ems.
double advance_of(const std::string& character, Font::Face face) {
  if (face == Font::Face::Code) return 0.61 * columns_of(character);
  if (character.size() > 1) return columns_of(character) > 1 ? 1.05 : 0.75 * columns_of(character);
  const auto among = [&](std::string_view set) { return set.find(character) != std::string_view::npos; };
  const bool capital = character >= "A" && character <= "Z";
  const double advance = among("mwMW%@") ? 0.9 : capital ? 0.72 : among(" ijlft.,:;'!|()[]") ? 0.32 : 0.57;
  return advance * (face == Font::Face::Bold ? 1.08 : face == Font::Face::Maths ? 0.92 : 1);
}

std::string typeset(std::string_view label, const Font& font) {
  const double drop = rounded(subscript_drop * font.size);
  std::string text;
  for (const Run& run : runs_of(label)) {
    if (run.lowered)
      text += fmt::format(R"(<tspan dy="{}" font-size="{}" font-style="normal">{}</tspan>)", drop,
                          rounded(subscript_scale * font.size), run.text);
    else if (text.empty())
      text = escape_markup(run.text);
    else
      text += fmt::format(R"(<tspan dy="{}">{}</tspan>)", -drop, escape_markup(run.text));
  }
  return text;
}

}  // namespace

Point text_size(std::string_view label, const Font& font) {
  double ems = 0;
  for (const Run& run : runs_of(label))
    for (const std::string& character : characters_of(run.text))
      ems += advance_of(character, font.face) * (run.lowered ? subscript_scale : 1);
  return {ems * font.size, 1.15 * font.size};
}

Box text_box(Point at, std::string_view label, const Font& font) {
  const Point size = text_size(label, font);
  const double side = font.anchor == Font::Anchor::Start ? 0.5 : font.anchor == Font::Anchor::End ? -0.5 : 0;
  return Box::around(at + Point{side * size.x, 0}, size);
}

std::string Svg::steps_through(const std::vector<Point>& points) {
  std::string steps;
  for (const Point point : points) {
    steps += (steps.empty() ? "M" : " ") + pair(point);
    bounds_.include(point);
  }
  return steps;
}

void Svg::line(Segment segment, const Style& style) { polyline({segment.from, segment.to}, style); }

void Svg::arrow(Segment segment, const Style& style, int bars) {
  constexpr double bar_spacing = 4.5;
  const Point along = segment.heading();
  const Point side = across(along);
  const double head = 4 + style.width;
  const Point tip = segment.to - 1.2 * style.width * along;  // The stroke's mitre makes up the rest.
  const Segment shaft{segment.from, tip - head * along};

  std::string steps =
      fmt::format("M{}L{} {}z", pair(tip), pair(shaft.to + 0.42 * head * side), pair(shaft.to - 0.42 * head * side));
  for (int bar = 0; bar < bars; ++bar) {
    const Point at = shaft.at(0.5) + (bar - (bars - 1) / 2.0) * bar_spacing * along;
    steps += fmt::format("M{}L{}", pair(at + 4.5 * side), pair(at - 4.5 * side));
  }
  if (style.dashed)
    line(shaft, style);
  else
    steps += fmt::format("M{}L{}", pair(shaft.from), pair(shaft.to));
  body_ += path(steps, {.stroke = style.stroke, .fill = style.stroke, .width = style.width, .opacity = style.opacity});
  bounds_.include(segment.from);
  bounds_.include(segment.to);
}

void Svg::arc(Segment segment, double bulge, const Style& style) {
  const Point out = bulge * across(segment.heading());
  body_ += path(fmt::format("M{}Q{} {}", pair(segment.from), pair(segment.at(0.5) + 2 * out), pair(segment.to)), style);
  for (const Point point : {segment.from, segment.at(0.5) + out, segment.to}) bounds_.include(point);
}

void Svg::curve(const std::vector<Point>& points, const Style& style) {
  std::string steps = "M" + pair(points.front());
  for (size_t at = 1; at < points.size(); ++at) {
    const Point reach{(points[at].x - points[at - 1].x) / 2, 0};
    if (points[at].y == points[at - 1].y)
      steps += "L" + pair(points[at]);
    else
      steps += fmt::format("C{} {} {}", pair(points[at - 1] + reach), pair(points[at] - reach), pair(points[at]));
  }
  body_ += path(steps, style);
  for (const Point point : points) bounds_.include(point);
}

void Svg::polyline(const std::vector<Point>& points, const Style& style) {
  body_ += path(steps_through(points), style);
}

void Svg::polygon(const std::vector<Point>& corners, const Style& style) {
  body_ += path(steps_through(corners) + "z", style);
}

void Svg::rectangle(const Box& box, const Style& style, double rounding) {
  body_ += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"{}\"{}/>\n", rounded(box.low.x),
                       rounded(box.low.y), rounded(box.size().x), rounded(box.size().y), rounded(rounding),
                       attributes(style));
  bounds_.include(box);
}

void Svg::circle(Point centre, double radius, const Style& style) {
  body_ += fmt::format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\"{}/>\n", rounded(centre.x), rounded(centre.y),
                       rounded(radius), attributes(style));
  bounds_.include(Box{centre, centre}.grown(radius));
}

void Svg::text(Point at, std::string_view label, const Font& font) {
  if (label.empty()) return;
  // Slide programs ignore `dominant-baseline`, so the baseline is placed here.
  const double baseline = at.y + (font.face == Font::Face::Maths ? 0.24 : 0.34) * font.size;
  body_ += fmt::format("<text x=\"{}\" y=\"{}\"{}>{}</text>\n", rounded(at.x), rounded(baseline), attributes(font),
                       typeset(label, font));
  bounds_.include(text_box(at, label, font));
}

void Svg::begin_group(const Group& group) {
  body_ += fmt::format("<g{}{}>", attribute("id", group.id), attribute("class", group.classes));
  if (!group.tooltip.empty()) body_ += fmt::format("<title>{}</title>", escape_markup(group.tooltip));
}

void Svg::end_group() { body_ += "</g>\n"; }

void Svg::add(const Svg& other, Point shift) {
  if (other.bounds_.empty()) return;
  body_ += length(shift) == 0 ? other.body_
                              : fmt::format("<g transform=\"translate({})\">\n{}</g>\n", pair(shift), other.body_);
  bounds_.include(other.bounds_.moved(shift));
}

void Svg::add_below(const Svg& other, double gap) {
  add(other, bounds_.empty() ? Point{} : Point{bounds_.low.x, bounds_.high.y + gap} - other.bounds_.low);
}

void Svg::add_beside(const Svg& other, double gap) {
  add(other, bounds_.empty() ? Point{} : Point{bounds_.high.x + gap, bounds_.low.y} - other.bounds_.low);
}

std::string Svg::document(std::string_view title) const {
  const Box page = (bounds_.empty() ? Box{{}, {}} : bounds_).grown(page_margin);
  const Point corner{std::floor(page.low.x), std::floor(page.low.y)};
  const Point size{std::ceil(page.size().x), std::ceil(page.size().y)};
  Svg ground;
  ground.rectangle({corner, corner + size}, {.stroke = "none", .fill = paper});
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="{} {}" )"
                     R"(font-family="Helvetica,Arial,sans-serif" text-anchor="middle">)"
                     "\n<title>{}</title>\n{}{}</svg>\n",
                     size.x, size.y, pair(corner), pair(size), escape_markup(title), ground.body_, body_);
}

}  // namespace systole::picture
