// Points and boxes on the page, in pixels: x runs to the right and y runs down.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace systole::picture {

struct Point {
  double x = 0;
  double y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double length(Point a) { return std::hypot(a.x, a.y); }
/// The same direction at length 1, or zero for zero.
inline Point unit(Point a) { return length(a) == 0 ? a : (1 / length(a)) * a; }
/// A quarter turn clockwise.
inline Point across(Point a) { return {-a.y, a.x}; }

struct Segment {
  Point from;
  Point to;

  Point at(double share) const { return from + share * (to - from); }
  Point heading() const { return unit(to - from); }
};

/// An upright rectangle. The default one is empty.
struct Box {
  static constexpr double far = std::numeric_limits<double>::infinity();

  Point low{far, far};
  Point high{-far, -far};

  static Box around(Point centre, Point size) { return {centre - 0.5 * size, centre + 0.5 * size}; }

  bool empty() const { return low.x > high.x; }
  Point size() const { return empty() ? Point{} : high - low; }
  Point centre() const { return 0.5 * (low + high); }
  Box moved(Point shift) const { return {low + shift, high + shift}; }
  Box grown(double margin) const { return {low - Point{margin, margin}, high + Point{margin, margin}}; }

  bool overlaps(const Box& other) const {
    return low.x < other.high.x && other.low.x < high.x && low.y < other.high.y && other.low.y < high.y;
  }
  void include(Point point) { include(Box{point, point}); }
  void include(const Box& other) {
    low = {std::min(low.x, other.low.x), std::min(low.y, other.low.y)};
    high = {std::max(high.x, other.high.x), std::max(high.y, other.high.y)};
  }
};

}  // namespace systole::picture
