// A drawing that becomes SVG. It knows its own bounds, so draw anywhere and put drawings together afterwards.
// It uses no style sheet and no markers, so that slide programs import it as it is. All text is escaped here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/picture/canvas/geometry.h"
#include "backend/picture/canvas/palette.h"

namespace systole::picture {

struct Style {
  std::string_view stroke = ink;
  std::string_view fill = "none";
  double width = 1;
  bool dashed = false;
  double opacity = 1;
};

struct Font {
  enum class Face { Sans, Bold, Maths, Code };
  enum class Anchor { Start, Middle, End };

  double size = 13;
  std::string_view colour = ink;
  Face face = Face::Sans;
  Anchor anchor = Anchor::Middle;
};

/// The room that a label takes. The viewer chooses the font, so this is an estimate that errs on the large side.
Point text_size(std::string_view label, const Font& font);
Box text_box(Point at, std::string_view label, const Font& font);

/// What a script or a pointer can find of a group of shapes. Any part may be empty.
struct Group {
  std::string id;
  std::string classes;
  std::string tooltip;
};

class Svg {
 public:
  void line(Segment segment, const Style& style);
  /// A line with a solid head at its end, and that many bars across it.
  void arrow(Segment segment, const Style& style, int bars = 0);
  /// A line that bulges by that many pixels to its right.
  void arc(Segment segment, double bulge, const Style& style);
  /// A smooth line that is level at each of the points.
  void curve(const std::vector<Point>& points, const Style& style);
  void polyline(const std::vector<Point>& points, const Style& style);
  void polygon(const std::vector<Point>& corners, const Style& style);
  void rectangle(const Box& box, const Style& style, double rounding = 0);
  void circle(Point centre, double radius, const Style& style);
  /// One line of text, whose middle is at the height of `at`. Subscripts such as those of `a₁₂` are typeset.
  void text(Point at, std::string_view label, const Font& font);

  void begin_group(const Group& group);
  void end_group();

  void add(const Svg& other, Point shift = {});
  /// These put the other drawing after a gap, in line with this one's left or top edge.
  void add_below(const Svg& other, double gap);
  void add_beside(const Svg& other, double gap);

  const Box& bounds() const { return bounds_; }
  /// An `svg` element on white, with a margin: a whole file, or a part of an HTML page. Its user coordinates are those
  /// that were drawn in.
  std::string document(std::string_view title) const;

 private:
  std::string steps_through(const std::vector<Point>& points);

  std::string body_;
  Box bounds_;
};

}  // namespace systole::picture
