#include <numeric>

#include "backend/picture/canvas/layers.h"
#include "backend/picture/circuit.h"

namespace systole::picture {
namespace {

using Part = Circuit::Part;
using Kind = Part::Kind;

constexpr Font operator_font{.size = 14};
constexpr Font constant_font{.size = 12, .colour = faint_ink};
constexpr Font delay_font{.size = 11, .colour = paper, .face = Font::Face::Bold};
constexpr Font stage_font{.size = 9, .face = Font::Face::Bold};
constexpr std::string_view stage_fill = "#ffd95e";
constexpr double operator_size = 26;
constexpr double pin_spacing = 8;
constexpr double loop_spacing = 7;
constexpr double arrow_length = 8;

Point size_of(const Part& part) {
  const double pins = pin_spacing * (part.operands.size() + 1);
  switch (part.kind) {
    case Kind::Constant:
      return text_size(part.label, constant_font) + Point{4, 0};
    case Kind::Operator:
      return {std::max(operator_size, text_size(part.label, operator_font).x + 12), std::max(operator_size, pins)};
    case Kind::Choice:
      return {11, pins + 6};
    case Kind::Register:
      return {text_size(part.label, delay_font).x + 8, 20};
    default:
      return {0, 14};
  }
}

std::vector<LayerNode> nodes_of(const Circuit& circuit) {
  std::vector<LayerNode> nodes;
  for (const Part& part : circuit.parts) {
    LayerNode& node = nodes.emplace_back(LayerNode{size_of(part), part.operands});
    if (part.kind == Kind::Input || part.kind == Kind::Kept) node.column = LayerNode::Column::First;
    if (part.kind == Kind::Register || part.kind == Kind::Output) node.column = LayerNode::Column::Last;
    node.ordered = part.ordered;
    node.sinks = part.kind == Kind::Kept || part.kept;
  }
  return nodes;
}

class CircuitPainter {
 public:
  CircuitPainter(const Design& design, const Circuit& circuit)
      : design_(design), parts_(circuit.parts), layers_(lay_out(nodes_of(circuit))) {}

  Svg run(std::string_view fill) {
    for (size_t part = 0; part < parts_.size(); ++part) draw_wires_into(part);
    for (size_t part = 0; part < parts_.size(); ++part) draw_part(part);
    Box core = svg_.bounds();
    for (const Box& box : layers_.boxes) core.include(box);
    draw_loops(core);
    core.include(svg_.bounds());

    const Box frame = core.grown(12);
    for (size_t part = 0; part < parts_.size(); ++part) draw_terminal(part, frame);
    Svg whole;
    whole.rectangle(frame, {.fill = fill, .width = 1.4}, 8);
    whole.add(svg_);
    return whole;
  }

 private:
  std::string_view colour_from(size_t part) const {
    return parts_[part].variable.empty() ? ink : colour_of(design_, parts_[part].variable).strong;
  }
  Style wire_from(size_t part) const { return {.stroke = colour_from(part), .width = 1.3}; }
  Font name_font(size_t part, Font::Anchor anchor) const { return {17, colour_from(part), Font::Face::Maths, anchor}; }

  void draw_wires_into(size_t id) {
    const Part& part = parts_[id];
    const Box& box = layers_.boxes[id];
    std::vector<size_t> pins(part.operands.size());  // From the top, the operand at each pin.
    std::iota(pins.begin(), pins.end(), 0);
    if (!part.ordered) std::ranges::sort(pins, {}, [&](size_t operand) { return layers_.wires[id][operand].back().y; });

    for (size_t pin = 0; pin < pins.size(); ++pin) {
      const Style style = wire_from(part.operands[pins[pin]]);
      const Point end{box.low.x + 0.5, box.centre().y + (pin - (pins.size() - 1) / 2.0) * pin_spacing};
      const Point bend = end - Point{part.kind == Kind::Output ? 0 : arrow_length, 0};
      std::vector<Point> wire = layers_.wires[id][pins[pin]];
      wire.push_back(bend);
      svg_.curve(wire, style);
      if (part.kind != Kind::Output) svg_.arrow({bend, end}, style);
    }
  }

  void draw_part(size_t id) {
    const Part& part = parts_[id];
    const Box& box = layers_.boxes[id];
    const auto [low, high] = box;
    if (!part.tooltip.empty()) svg_.begin_group({.tooltip = part.tooltip});
    if (part.kind == Kind::Constant) svg_.text(box.centre(), part.label, constant_font);
    if (part.kind == Kind::Choice)
      svg_.polygon({low, {high.x, low.y + 7}, {high.x, high.y - 7}, {low.x, high.y}}, {.fill = paper, .width = 1.2});
    if (part.kind == Kind::Operator) {
      svg_.rectangle(box, {.fill = paper, .width = 1.2}, operator_size / 2);
      svg_.text(box.centre(), part.label, operator_font);
    }
    if (!part.stages.empty()) {
      const Point middle{box.centre().x, high.y + 2};
      svg_.rectangle(text_box(middle, part.stages, stage_font).grown(1.5), {.stroke = "none", .fill = stage_fill}, 5);
      svg_.text(middle, part.stages, stage_font);
    }
    if (part.kind == Kind::Register) {
      svg_.rectangle(box, {.stroke = "none", .fill = colour_from(id)}, 2);
      svg_.text(box.centre(), part.label, delay_font);
    }
    if (!part.tooltip.empty()) svg_.end_group();
  }

  /// The wires from the registers that stay, back under the circuit to their readers. The lowest runs innermost.
  void draw_loops(const Box& core) {
    std::vector<size_t> registers;
    for (size_t part = 0; part < parts_.size(); ++part)
      if (parts_[part].kept) registers.push_back(part);
    std::ranges::sort(registers, std::greater{}, [&](size_t part) { return layers_.boxes[part].low.y; });

    for (size_t loop = 0; loop < registers.size(); ++loop) {
      const size_t part = registers[loop];
      const Point from{layers_.boxes[part].high.x, layers_.boxes[part].centre().y};
      const Point to = layers_.boxes[*parts_[part].kept].centre();
      const Box around = core.grown(loop_spacing * (loop + 1));
      const Point middle{core.centre().x, core.high.y + 18 * loop + 16};
      const Font font = name_font(part, Font::Anchor::Middle);
      const Point name{text_size(parts_[part].variable, font).x / 2 + 4, 0};
      svg_.polyline({from, {around.high.x, from.y}, {around.high.x, middle.y}, middle + name}, wire_from(part));
      svg_.text(middle, parts_[part].variable, font);
      svg_.polyline({middle - name, {around.low.x, middle.y}, {around.low.x, to.y}, to}, wire_from(part));
    }
  }

  /// The named arrow by which a value enters or leaves the frame.
  void draw_terminal(size_t id, const Box& frame) {
    constexpr double reach = 20;
    const Part& part = parts_[id];
    const Point middle = layers_.boxes[id].centre();
    if (part.kind == Kind::Input) {
      const Point start{frame.low.x - reach, middle.y};
      svg_.arrow({start, {frame.low.x, middle.y}}, wire_from(id));
      svg_.line({start, middle}, wire_from(id));
      svg_.text(start - Point{5, 0}, part.label, name_font(id, Font::Anchor::End));
    } else if (part.kind == Kind::Output || (part.kind == Kind::Register && !part.kept)) {
      const Point end{frame.high.x + reach, middle.y};
      svg_.arrow({{layers_.boxes[id].high.x, middle.y}, end}, wire_from(id));
      svg_.text(end + Point{4, 0}, part.kind == Kind::Output ? part.label : part.variable,
                name_font(id, Font::Anchor::Start));
    }
  }

  const Design& design_;
  const std::vector<Part>& parts_;
  Layers layers_;
  Svg svg_;
};

}  // namespace

Svg draw_circuit(const Design& design, const Circuit& circuit, std::string_view fill) {
  return circuit.parts.empty() ? Svg() : CircuitPainter(design, circuit).run(fill);
}

}  // namespace systole::picture
