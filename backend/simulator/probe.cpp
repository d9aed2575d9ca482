#include "backend/simulator/probe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "backend/picture/canvas/label.h"
#include "backend/picture/captions.h"
#include "backend/simulator/formula.h"
#include "ir/lattice.h"
#include "mapping/array/inspect.h"

namespace systole::simulator {
namespace {

/// A value that no equation names is called by its formula, unless that is longer than this.
constexpr size_t longest_name = 60;

Vector evaluated(const std::vector<Affine>& subscripts, const Vector& coordinates) {
  Vector values(subscripts.size());
  std::ranges::transform(subscripts, values.begin(), [&](const Affine& at) { return at.evaluate({}, coordinates); });
  return values;
}

}  // namespace

Probe::Probe(const Floorplan& plan, const State& state, DrainedNames& drained, Options options)
    : plan_(plan),
      array_(plan.array),
      state_(state),
      drained_(drained),
      options_(options),
      past_(array_.signals.size()),
      units_(mapping::units_of(array_)) {
  for (const Vector& position : list_pes(array_)) sites_.push_back(plan.site_of(position));
  for (const int64_t site : plan.sites_in_turn())
    if (std::ranges::binary_search(sites_, site)) turns_.push_back(pe_at(site));
  entered_.resize(sites_.size());
}

size_t Probe::pe_at(int64_t site) const { return std::ranges::lower_bound(sites_, site) - sites_.begin(); }

Frame Probe::frame(size_t stage, int64_t cycle) {
  Frame frame{stage, cycle};
  for (const int64_t site : sites_) frame.pes.push_back(read_pe(site, cycle));
  frame.feeds = crossings(array_.feeds, plan_.feeds, cycle);
  frame.drains = crossings(array_.drains, plan_.drains, cycle);
  if (!options_.names) return frame;
  name_feeds(frame);
  for (const size_t pe : turns_) {
    name_arrivals(frame, pe);
    name_wires(frame.pes[pe], sites_[pe], cycle);
    if (!units_.empty()) fill_pipeline(frame.pes[pe], entered_[pe]);
  }
  remember(frame);
  return frame;
}

PeState Probe::read_pe(int64_t site, int64_t cycle) const {
  PeState pe{state_.bit(plan_.busy, site)};
  pe.signals.resize(array_.signals.size());
  for (size_t id = 0; id < pe.signals.size(); ++id) {
    const History& history = plan_.signals[id].history;
    if (!state_.bit(history.full.at(cycle), site)) continue;
    Content& content = pe.signals[id].emplace();
    if (options_.values) content.value = state_.value(history.values.at(cycle), array_.signals[id].type, site);
  }
  for (LinkId link = 0; link < std::ssize(array_.links); ++link)
    if (state_.bit(plan_.links[link].arrivals, site)) pe.signals[array_.links[link].to]->link = link;
  return pe;
}

std::vector<Crossing> Probe::crossings(const std::vector<Port>& ports, const std::vector<PortPlanes>& planes,
                                       int64_t cycle) const {
  std::vector<Crossing> crossings;
  for (size_t port = 0; port < ports.size(); ++port) {
    const std::span words(&state_.at<Word>(planes[port].words), state_.at<int64_t>(planes[port].count));
    for (const Word& word : words) {
      const Vector coordinates = plan_.coordinates_at(plan_.position_of(word.site), cycle + ports[port].lead);
      crossings.push_back({port, pe_at(word.site), evaluated(ports[port].element, coordinates)});
    }
  }
  return crossings;
}

void Probe::name_arrivals(Frame& frame, size_t pe) const {
  for (std::optional<Content>& content : frame.pes[pe].signals) {
    if (!content || !content->link) continue;
    const Link& link = array_.links[*content->link];
    const int64_t sender = plan_.site_of(sum(plan_.position_of(sites_[pe]), link.direction, -1));
    content->name = link.delay == 0 ? frame.pes[pe_at(sender)].signals[link.from]->name
                                    : past_[link.from].at(link.delay - 1).at(sender);
  }
}

void Probe::name_feeds(Frame& frame) const {
  for (const Crossing& crossing : frame.feeds) {
    const Port& feed = array_.feeds[crossing.port];
    const auto drained = drained_.find({feed.memory, crossing.element});
    frame.pes[crossing.pe].signals[feed.signal]->name =
        drained != drained_.end() ? drained->second : picture::port_label(plan_.design, array_, feed, crossing.element);
  }
}

void Probe::name_wires(PeState& pe, int64_t site, int64_t cycle) const {
  const Vector coordinates = plan_.coordinates_at(plan_.position_of(site), cycle);
  for (size_t id = 0; id < array_.signals.size(); ++id) {
    const Signal& wire = array_.signals[id];
    if (wire.is_register() || !pe.signals[id]) continue;
    const std::vector<Offset>& masks = plan_.signals[id].cases;
    const auto taken = std::ranges::find_if(masks, [&](Offset mask) { return state_.bit(mask, site); });
    const Case& choice = wire.cases[taken - masks.begin()];
    const std::optional<SignalId> copied = copied_by(choice);
    std::string formula = copied ? pe.signals[*copied]->name : formula_of(plan_.design, choice.value, pe, coordinates);
    if (choice.equation.empty()) {
      pe.signals[id]->name = formula.size() <= longest_name ? formula : wire.label();
    } else {
      pe.signals[id]->name =
          picture::element_label(wire.label(), evaluated(wire.element, coordinates), wire.notation.superscripts);
      pe.signals[id]->equation = choice.equation;
      pe.signals[id]->formula = std::move(formula);
    }
  }
}

/// The machine computes a whole point in the cycle in which it enters. It is in stage s + 1 that many cycles later.
void Probe::fill_pipeline(PeState& pe, std::deque<std::vector<std::string>>& entered) const {
  std::vector<std::vector<std::string>> names;
  for (const mapping::PipelineUnit& unit : units_) {
    names.resize(std::max<size_t>(names.size(), unit.slot.ready));
    const std::optional<Content>& content = pe.signals[unit.wire];
    const bool computes =
        std::ranges::any_of(array_.signals[unit.wire].cases, [](const Case& it) { return !it.equation.empty(); });
    if (!content || (computes && content->equation.empty())) continue;
    for (int64_t stage = unit.slot.start; stage < unit.slot.ready; ++stage)
      if (std::ranges::count(names[stage], content->name) == 0) names[stage].push_back(content->name);
  }
  std::vector<std::string>& latest = entered.emplace_front();
  for (const std::vector<std::string>& stage : names) latest.push_back(fmt::to_string(fmt::join(stage, ", ")));
  if (entered.size() > names.size()) entered.pop_back();
  pe.pipeline.resize(names.size());
  for (size_t stage = 0; stage < entered.size(); ++stage) pe.pipeline[stage] = entered[stage][stage];
}

void Probe::remember(const Frame& frame) {
  for (size_t id = 0; id < past_.size(); ++id) {
    const int64_t kept = plan_.signals[id].history.full.depth - 1;
    if (kept == 0) continue;
    std::vector<std::string>& names = past_[id].emplace_front(plan_.sites);
    for (size_t pe = 0; pe < sites_.size(); ++pe)
      if (const std::optional<Content>& content = frame.pes[pe].signals[id]) names[sites_[pe]] = content->name;
    if (std::ssize(past_[id]) > kept) past_[id].pop_back();
  }
  for (const Crossing& crossing : frame.drains) {
    const Port& drain = array_.drains[crossing.port];
    drained_[{drain.memory, crossing.element}] = frame.pes[crossing.pe].signals[drain.signal]->name;
  }
}

}  // namespace systole::simulator
