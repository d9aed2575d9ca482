#include <gtest/gtest.h>

#include "backend/picture/canvas/label.h"
#include "backend/picture/canvas/layers.h"
#include "backend/picture/canvas/screen.h"
#include "backend/picture/canvas/svg.h"

namespace systole::picture {
namespace {

TEST(Label, SubscriptsAreSeparatedOnlyWhereTheyCouldBeMisread) {
  EXPECT_EQ(element_label("a", std::vector<int64_t>{1, 2}), "a₁₂");
  EXPECT_EQ(element_label("a", std::vector<int64_t>{1, 12}), "a₁,₁₂");
  EXPECT_EQ(element_label("a", std::vector<int64_t>{0, -1}), "a₀,₋₁");
  EXPECT_EQ(element_label("a", {}), "a");
}

TEST(Label, OnlyACommaBetweenSubscriptsIsLowered) {
  std::string marked;
  for (const auto& [text, lowered] : runs_of("min(a₁,₁₂,b₋₁)")) marked += lowered ? "{" + text + "}" : text;
  EXPECT_EQ(marked, "min(a{1,12},b{-1})");
}

TEST(Label, AnyBytesBecomeWellFormedMarkup) {
  EXPECT_EQ(escape_markup("<a b=\"&'\">"), "&lt;a b=&quot;&amp;&apos;&quot;&gt;");
  EXPECT_EQ(escape_markup("σ\x01\xff\xe2\x82"), "σ\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(Label, IsMeasuredInColumnsAndCutBetweenCharacters) {
  EXPECT_EQ(columns_of("α₁和"), 4);
  EXPECT_EQ(shortened("αβγδ", 3), "αβ…");
  EXPECT_EQ(shortened("αβγ", 3), "αβγ");
  EXPECT_EQ(wrap("αα β γγγγγ δ", 4), (std::vector<std::string>{"αα β", "γγγγγ", "δ"}));
}

TEST(Screen, KeepsColumnsInLineAfterWideCharacters) {
  Screen screen;
  screen.put(-1, -2, "和");
  screen.put(-1, 1, "|", 31);
  screen.put(1, 1, "|  ");
  EXPECT_EQ(screen.text(false), "和 |\n\n   |\n");
  EXPECT_EQ(screen.text(true), "和 \x1b[31m|\x1b[0m\n\n   |\n");
  EXPECT_FALSE(screen.is_free(-1, -1, 1));
  EXPECT_TRUE(screen.is_free(-1, 0, 1));
}

TEST(Svg, DrawingsArePutTogetherByTheirBounds) {
  Svg square;
  square.rectangle({{10, 10}, {30, 30}}, {});
  Svg disc;
  disc.circle({-100, -100}, 5, {});
  square.add_below(disc, 4);
  square.add_beside(disc, 2);
  EXPECT_EQ(square.bounds().size().x, 32);
  EXPECT_EQ(square.bounds().size().y, 34);
}

TEST(Layers, NodesKeepApartAndLongWiresPassBetweenThem) {
  // Every node reads every earlier one, so all but a few wires are long.
  std::vector<LayerNode> nodes;
  std::vector<size_t> earlier;
  for (size_t node = 0; node < 7; ++node) {
    nodes.push_back({.size = {20.0 + node, 30}, .sources = node < 3 ? std::vector<size_t>{} : earlier});
    earlier.push_back(node);
  }
  const Layers layers = lay_out(nodes);
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (size_t other = 0; other < node; ++other) EXPECT_FALSE(layers.boxes[node].overlaps(layers.boxes[other]));
    ASSERT_EQ(layers.wires[node].size(), nodes[node].sources.size());
    for (const std::vector<Point>& wire : layers.wires[node]) {
      EXPECT_LT(wire.back().x, layers.boxes[node].low.x);
      for (size_t at = 1; at < wire.size(); ++at)
        for (const Box& box : layers.boxes)
          EXPECT_FALSE(box.overlaps(Box::around(Segment{wire[at - 1], wire[at]}.at(0.5), {}).grown(-1e-6)));
    }
  }
}

}  // namespace
}  // namespace systole::picture
