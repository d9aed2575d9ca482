// The page is the arrays' pictures, the frames as JSON, and the scripts, which draw the one on the other.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "backend/picture/array_drawing.h"
#include "backend/picture/canvas/html.h"
#include "backend/picture/canvas/label.h"
#include "backend/picture/captions.h"
#include "backend/simulator/trace/player.h"
#include "backend/simulator/trace/stage_labels.h"
#include "backend/simulator/trace/trace.h"
#include "ir/lattice.h"
#include "mapping/array/inspect.h"
#include "mapping/array/labels.h"

namespace systole {
namespace {

namespace json = llvm::json;
using picture::Point;
using picture::printable;

constexpr picture::Font caption_font{.size = 15};  ///< At least as wide as the page's serif font.
constexpr double line_height = 17;

/// A value in few enough digits to stand in a PE.
std::string shortened(const Scalar& value) {
  if (is_exact(value.type)) return to_string(value);
  if (is_float(value.type)) return fmt::format("{:.4g}", value.number.real());
  return fmt::format("{:.3g}{:+.3g}j", value.number.real(), value.number.imag());
}

/// `a₁₂ = 3`. A starting value is named by its formula, so it takes the variable's name instead.
std::string caption_of(const Signal& signal, const Content& content) {
  const bool is_element = picture::names_element(content.name);
  if (!content.value) return is_element ? content.name : signal.label() + " = " + content.name;
  return (is_element ? content.name : signal.label()) + " = " + shortened(*content.value);
}

/// The signals that a PE's box shows, a line for each variable: of those on a line, the last that isn't empty.
std::vector<std::vector<SignalId>> lines_of(const Array& array) {
  std::vector<std::vector<SignalId>> lines;
  for (SignalId id = 0; id < std::ssize(array.signals); ++id) {
    const auto line = std::ranges::find_if(lines, [&](const std::vector<SignalId>& signals) {
      return array.signals[signals.front()].label() == array.signals[id].label();
    });
    const bool only_shifts = std::ranges::any_of(
        array.links, [&](const Link& link) { return link.shifts && (link.from == id || link.to == id); });
    if (line == lines.end())
      lines.push_back({id});
    else
      line->insert(only_shifts ? line->begin() : line->end(), id);
  }
  return lines;
}

/// The link between PEs that a port's words follow, or would if the array went on.
std::optional<LinkId> link_of(const Array& array, const Port& port, SignalId Link::* end) {
  const auto fits = [&](LinkId id) {
    return !is_zero(array.links[id].direction) && array.links[id].*end == port.signal;
  };
  if (port.link && fits(*port.link)) return port.link;
  for (LinkId id = 0; id < std::ssize(array.links); ++id)
    if (fits(id)) return id;
  return std::nullopt;
}

/// The directions to a PE's neighbours.
Matrix sides_of(const Array& array) {
  Matrix sides = array.axes.size() == 1 ? small_vectors(1, {0}, 1) : small_vectors(2, {0, 1}, 1);
  std::erase_if(sides, [&](const Vector& side) { return !is_neighbourly(side, array.topology); });
  return sides;
}

json::Value pair(Point point) { return json::Array{point.x, point.y}; }

class StageWriter {
 public:
  StageWriter(const Design& design, size_t stage, std::span<const Frame> frames)
      : design_(design),
        array_(design.arrays[stage]),
        frames_(frames),
        lines_(lines_of(array_)),
        labels_(signal_labels(array_)),
        survey_(design, stage),
        bare_(picture::draw_bare_array(survey_, room_needed())) {
    for (const Signal& signal : array_.signals)
      for (const Case& choice : signal.cases)
        if (!choice.equation.empty() && equation_numbers_.try_emplace(choice.equation, equations_.size()).second)
          equations_.emplace_back(&signal, choice.equation);
  }

  std::string picture() const { return bare_.svg.document("The array for " + computed_labels(array_).front()); }

  void write(json::OStream& out) const {
    out.object([&] {
      out.attribute("name", printable(computed_labels(array_).front()));
      out.attribute("peSize", pair(bare_.layout.pe_size()));
      out.attribute("isLinear", array_.topology == Topology::Linear);
      list(out, "lines", lines_,
           [](const std::vector<SignalId>& line) { return std::vector<int>(line.begin(), line.end()); });
      list(out, "pes", list_pes(array_), [&](const Vector& position) {
        return json::Object{{"position", position},
                            {"centre", pair(bare_.layout.centre(position))},
                            {"symbol", survey_.kinds[survey_.kind_of[survey_.numbers.at(position)]].symbol}};
      });
      list(out, "sides", sides_of(array_), [&](const Vector& direction) {
        return json::Object{{"direction", direction}, {"step", pair(bare_.layout.centre(direction))}};
      });
      list(out, "equations", equations_, [&](const auto& equation) {
        return json::Object{{"text", printable(equation.second)},
                            {"colour", std::string(picture::colour_of(design_, equation.first->label()).strong)}};
      });
      out.attribute("pipeline", stage_labels(array_));
      list(out, "superscripts", superscripts(),
           [](const auto& entry) { return json::Array{entry.first, entry.second}; });
      list(out, "signals", array_.signals, [&](const Signal& signal) { return describe(signal); });
      out.attributeArray("links", [&] {
        for (LinkId link = 0; link < std::ssize(array_.links); ++link) out.value(describe(link));
      });
      list(out, "feeds", array_.feeds, [&](const Port& feed) { return describe(feed, &Link::to); });
      list(out, "drains", array_.drains, [&](const Port& drain) { return describe(drain, &Link::from); });
      list(out, "frames", frames_, [&](const Frame& frame) { return describe(frame); });
    });
  }

 private:
  static void list(json::OStream& out, llvm::StringRef name, const auto& items, const auto& describe) {
    out.attributeArray(name, [&] {
      for (const auto& item : items) out.value(describe(item));
    });
  }

  /// By a variable's name and rank, as in `c/3`.
  std::map<std::string, int> superscripts() const {
    std::map<std::string, int> counts;
    for (const Signal& signal : array_.signals)
      if (!signal.element.empty())
        counts[fmt::format("{}/{}", printable(signal.label()), signal.element.size())] = signal.notation.superscripts;
    return counts;
  }

  Point room_needed() const {
    double width = 0;
    for (const Frame& frame : frames_)
      for (const PeState& pe : frame.pes)
        for (size_t id = 0; id < pe.signals.size(); ++id)
          if (pe.signals[id])
            width = std::max(width, text_size(caption_of(array_.signals[id], *pe.signals[id]), caption_font).x);
    return {width, line_height * (lines_.size() + (array_.pipeline ? 2 : 1))};
  }

  json::Value describe(const Signal& signal) const {
    const picture::Colour colour = picture::colour_of(design_, signal.label());
    return json::Object{{"name", printable(labels_[&signal - array_.signals.data()])},
                        {"type", std::string(name_of(signal.type))},
                        {"isRegister", signal.is_register()},
                        {"colour", std::string(colour.strong)},
                        {"ground", std::string(colour.pale)}};
  }

  json::Value describe(LinkId id) const {
    const Link& link = array_.links[id];
    return json::Object{{"direction", link.direction},
                        {"delay", link.delay},
                        {"step", pair(bare_.layout.centre(link.direction))},
                        {"track", pair(bare_.layout.track(id))}};
  }

  json::Value describe(const Port& port, SignalId Link::* end) const {
    const std::vector<VariableId> outputs = design_.memory.outputs();
    const auto output = std::ranges::find(outputs, port.memory);
    return json::Object{
        {"signal", int{port.signal}},
        {"output", output == outputs.end() ? json::Value(nullptr) : json::Value(output - outputs.begin())},
        {"link", std::optional<int>(link_of(array_, port, end))}};
  }

  json::Value describe(const Frame& frame) const {
    json::Array pes;
    for (const PeState& pe : frame.pes) pes.push_back(describe(pe));
    return json::Object{{"pes", std::move(pes)},
                        {"feeds", describe(frame.feeds, array_.feeds)},
                        {"drains", describe(frame.drains, array_.drains)}};
  }

  /// There are many of these, so they are lists: see `contentOf` in panels.js.
  json::Value describe(const PeState& pe) const {
    json::Array signals;
    for (size_t id = 0; id < pe.signals.size(); ++id) {
      const std::optional<Content>& content = pe.signals[id];
      if (!content)
        signals.push_back(nullptr);
      else
        signals.push_back(json::Array{printable(caption_of(array_.signals[id], *content)), printable(content->name),
                                      content->value ? to_string(*content->value) : "", printable(content->formula),
                                      std::optional<int>(content->link),
                                      content->equation.empty() ? -1 : equation_numbers_.at(content->equation)});
    }
    json::Array pipeline;
    for (const std::string& elements : pe.pipeline) pipeline.push_back(printable(elements));
    return json::Object{{"busy", pe.busy}, {"signals", std::move(signals)}, {"pipeline", std::move(pipeline)}};
  }

  json::Value describe(const std::vector<Crossing>& crossings, const std::vector<Port>& ports) const {
    json::Array described;
    for (const Crossing& crossing : crossings) {
      const Port& port = ports[crossing.port];
      const std::vector<Range>& box = design_.memory.variables[port.memory].box;
      int64_t place = 0;
      for (size_t at = 0; at < box.size(); ++at)
        place = place * box[at].extent().constant + crossing.element[at] - box[at].first.constant;
      described.push_back(
          json::Object{{"port", crossing.port},
                       {"pe", crossing.pe},
                       {"place", place},
                       {"element", printable(picture::port_label(design_, array_, port, crossing.element))}});
    }
    return described;
  }

  const Design& design_;
  const Array& array_;
  std::span<const Frame> frames_;
  std::vector<std::vector<SignalId>> lines_;
  std::vector<std::string> labels_;
  picture::Survey survey_;
  picture::BareArray bare_;
  std::vector<std::pair<const Signal*, std::string_view>> equations_;
  std::map<std::string_view, int> equation_numbers_;
};

/// No text in a script element may close it.
std::string for_script(std::string_view text) {
  std::string safe;
  for (const char c : text) c == '<' ? safe += "\\u003c" : safe += c;
  return safe;
}

}  // namespace

std::string trace_page(const Design& design, const std::vector<Frame>& frames, std::string_view title) {
  std::string pictures;
  std::string data;
  llvm::raw_string_ostream stream(data);
  json::OStream out(stream);
  out.object([&] {
    out.attributeArray("stages", [&] {
      for (size_t stage = 0; stage < design.arrays.size(); ++stage) {
        const StageWriter writer(design, stage, std::ranges::equal_range(frames, stage, {}, &Frame::stage));
        pictures += writer.picture();
        writer.write(out);
      }
    });
    out.attributeArray("outputs", [&] {
      for (const VariableId id : design.memory.outputs()) {
        const Variable& output = design.memory.variables[id];
        out.value(json::Object{{"name", printable(output.label())}, {"shape", output.shape(design.sizes)}});
      }
    });
  });
  const std::string body = fmt::format(fmt::runtime(simulator::player_markup),
                                       fmt::arg("title", picture::escape_markup(title)), fmt::arg("pictures", pictures),
                                       fmt::arg("run", for_script(data)), fmt::arg("script", simulator::player_script));
  return picture::html_page(title, body, simulator::player_style);
}

}  // namespace systole
