#include "backend/picture/array_dot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/picture/array_drawing.h"
#include "backend/picture/captions.h"
#include "backend/picture/queues.h"

namespace systole::picture {
namespace {

std::string label_of(const Survey& survey, size_t pe, const EdgeData& data) {
  std::string label = survey.kinds[survey.kind_of[pe]].symbol;
  for (const Resident& resident : data.residents[pe]) label += "\n" + resident.label;
  return label;
}

/// Room for the label of any PE, and for the queues between them.
Point content_of(const Survey& survey, const EdgeData& data) {
  const Font font{.size = 13};
  Box room = Box::around({}, {width_for_queues(survey.array, data.streams), 0});
  for (size_t pe = 0; pe < survey.pes.size(); ++pe) {
    room.include(text_box({}, survey.kinds[survey.kind_of[pe]].symbol, font));
    for (const Resident& resident : data.residents[pe])
      room.include(Box::around({}, {text_size(resident.label, font).x, 15.0 * (data.residents[pe].size() + 1)}));
  }
  return room.size();
}

class DotWriter {
 public:
  DotWriter(Dot& dot, const Survey& survey)
      : dot_(dot),
        survey_(survey),
        data_(edge_data_of(survey)),
        layout_(survey.array, content_of(survey, data_)),
        queues_(place_queues(survey, layout_, data_.streams)) {}

  double run(double top) {
    Box bounds;
    for (const Vector& pe : survey_.pes) bounds.include(Box::around(layout_.centre(pe), layout_.pe_size()));
    for (const Queue& queue : queues_)
      for (const Queue::Place& place : queue.places) bounds.include(place.centre);
    shift_ = {-bounds.centre().x, top + 50 - bounds.low.y};

    dot_.node(fmt::format("s{} title", survey_.stage), {0, top},
              {{"shape", "plain"}, {"fontsize", "16"}, {"label", array_title(survey_.design, survey_.stage)}});
    for (size_t pe = 0; pe < survey_.pes.size(); ++pe) add_pe(pe);
    for (LinkId link = 0; link < std::ssize(survey_.array.links); ++link) add_link(link);
    for (const Queue& queue : queues_) add_queue(queue);
    return bounds.high.y + shift_.y;
  }

 private:
  std::string id_of(const Vector& pe) const { return fmt::format("s{} pe {}", survey_.stage, fmt::join(pe, ",")); }
  std::string colour_for(std::string_view variable) const {
    return std::string(colour_of(survey_.design, variable).strong);
  }

  void add_pe(size_t pe) {
    const size_t kind = survey_.kind_of[pe];
    const char* const polygon = survey_.array.topology == Topology::Hex ? "hexagon" : "box";
    dot_.node(id_of(survey_.pes[pe]), layout_.centre(survey_.pes[pe]) + shift_,
              {{"label", label_of(survey_, pe, data_)},
               {"shape", is_round(survey_, kind) ? "ellipse" : polygon},
               {"style", survey_.kinds[kind].equations.empty() ? "dashed" : "filled"},
               {"fillcolor", std::string(fill_of(survey_, kind))},
               {"fixedsize", "shape"},
               {"width", fmt::format("{:.2f}", layout_.pe_size().x / Dot::points_in_inch)},
               {"height", fmt::format("{:.2f}", layout_.pe_size().y / Dot::points_in_inch)}});
  }

  /// Links that stay in their PE are named in its label instead.
  void add_link(LinkId id) {
    const Link& link = survey_.array.links[id];
    if (is_zero(link.direction)) return;
    const std::string& variable = survey_.variable_of(id);
    Dot::Attributes attributes{{"color", colour_for(variable)},
                               {"tooltip", fmt::format("{} {}", variable, describe_motion(link))}};
    if (link.shifts) attributes.emplace_back("style", "dashed");
    if (link.delay > 1)
      attributes.insert(attributes.end(), {{"label", fmt::to_string(link.delay)}, {"fontcolor", colour_for(variable)}});
    for (const size_t pe : survey_.receivers[id])
      dot_.edge(id_of(sum(survey_.pes[pe], link.direction, -1)), id_of(survey_.pes[pe]), attributes);
  }

  void add_queue(const Queue& queue) {
    const std::string colour = colour_for(queue.stream->variable);
    const std::string nearest = fmt::format("s{} element {}", survey_.stage, elements_);
    for (const Queue::Place& place : queue.places)
      dot_.node(fmt::format("s{} element {}", survey_.stage, elements_++), place.centre + shift_,
                {{"label", place.token.label}, {"shape", "plain"}, {"fontcolor", colour}});
    const std::string pe = id_of(survey_.pes[queue.pe]);
    dot_.edge(queue.stream->enters ? nearest : pe, queue.stream->enters ? pe : nearest, {{"color", colour}});
  }

  Dot& dot_;
  const Survey& survey_;
  EdgeData data_;
  Layout layout_;
  std::vector<Queue> queues_;
  Point shift_;
  int64_t elements_ = 0;
};

}  // namespace

double add_array(Dot& dot, const Survey& survey, double top) { return DotWriter(dot, survey).run(top); }

}  // namespace systole::picture
