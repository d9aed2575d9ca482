#include "backend/picture/edge_data.h"

#include <algorithm>

#include "backend/picture/canvas/label.h"
#include "frontend/polyhedra.h"
#include "mapping/inspect.h"

namespace systole::picture {
namespace {

/// A port that moves more elements than this is listed only for its first cycles.
constexpr int64_t transfers_listed = 8192;

/// The cycle at which a port acts, in terms of the coordinates in its guard.
Affine cycle_of(const Array& array, const Port& port) {
  Affine cycle = Affine::number(array.start - port.lead);
  IndexId coordinate = 0;
  for (const int64_t skew : array.skew) cycle = cycle + skew * Affine::index(coordinate++);
  for (size_t counter = 0; counter < array.counters.size(); ++counter)
    cycle = cycle + stride_of(array, counter) * (Affine::index(coordinate++) - array.counters[counter].first);
  return cycle;
}

int64_t first_cycle_of(const Survey& survey, const Port& port) {
  const Array& array = survey.array;
  Guard events = port.guard && array.shape;
  IndexId coordinates = 0;
  const auto bound = [&](const auto& range) {
    const Affine first = Affine::number(range.first);
    events = events && Range{first, first + (range.extent - 1)}.contains(Affine::index(coordinates++));
  };
  std::ranges::for_each(array.axes, bound);
  std::ranges::for_each(array.counters, bound);
  const isl::space space = space_of(survey.design.memory, "", coordinates);  // { [position, counters] }
  const std::vector<IndexId> indices = first_indices(coordinates);
  return to_set(space, indices, events).min_val(to_aff(space, indices, cycle_of(array, port))).get_num_si();
}

/// A port's transfers, or the earliest of them.
struct Traffic {
  const Port& port;
  bool enters;
  std::vector<Transfer> transfers;
  bool complete;
};

Traffic traffic_of(const Survey& survey, const Port& port, bool enters) {
  const Array& array = survey.array;
  if (count_events(array, port.guard) <= transfers_listed) return {port, enters, list_transfers(array, port), true};
  const Guard has_port = ever(array, port.guard);
  const int64_t lanes = std::ranges::count_if(survey.pes, [&](const Vector& pe) { return has_port.holds({}, pe); });
  const int64_t last = first_cycle_of(survey, port) + transfers_listed / lanes;
  Port early = port;
  early.guard = port.guard && Guard::at_most(cycle_of(array, port), Affine::number(last));
  return {port, enters, list_transfers(array, early), false};
}

class Sorter {
 public:
  explicit Sorter(const Survey& survey) : survey_(survey), array_(survey.array) {
    data_.residents.resize(survey.pes.size());
  }

  EdgeData run() {
    for (const Port& feed : array_.feeds) add(traffic_of(survey_, feed, true));
    for (const Port& drain : array_.drains) add(traffic_of(survey_, drain, false));
    for (Stream& stream : data_.streams)
      for (auto& [pe, tokens] : stream.lanes) std::ranges::stable_sort(tokens, {}, &Token::cycle);
    for (auto& [key, tokens] : kept_) {
      const auto& [variable, leaves, pe] = key;
      const std::string& first = std::ranges::min_element(tokens, {}, &Token::cycle)->label;
      data_.residents[pe].push_back({tokens.size() > 1 ? first + "…" : first, variable});
    }
    add_stationary_variables();
    return std::move(data_);
  }

 private:
  struct Route {
    Vector direction;
    std::optional<LinkId> link;
  };

  const std::string& name_of(const Port& port) const { return survey_.design.memory.variables[port.memory].name; }

  const std::string& carrier_of(const Port& port) const {
    return port.link ? survey_.variable_of(*port.link) : array_.signals[port.signal].variable;
  }

  Token token_of(const Port& port, const Transfer& transfer) const {
    return {element_label(name_of(port), transfer.element), transfer.cycle};
  }

  /// The ways in which the elements might be shown to travel, best first. There are none for values that stay.
  std::vector<Route> routes_of(const Traffic& traffic) const {
    const Port& port = traffic.port;
    std::vector<Route> routes;
    const auto follow = [&](LinkId link) {
      if (!is_zero(array_.links[link].direction)) routes.push_back({array_.links[link].direction, link});
    };
    const bool stays = port.link && is_zero(array_.links[*port.link].direction);
    if (port.shift && !stays) follow(port.shift->link);
    if (port.link) follow(*port.link);
    for (LinkId id = 0; id < std::ssize(array_.links); ++id)
      if (const Link& link = array_.links[id]; !link.shifts && (traffic.enters ? link.to : link.from) == port.signal)
        follow(id);
    if (stays) return routes;
    if (array_.topology == Topology::Linear) {
      routes.push_back({{0}});
      return routes;
    }
    if (array_.topology == Topology::Hex) routes.insert(routes.end(), {{{1, 1}}, {{-1, -1}}});
    routes.insert(routes.end(), {{{1, 0}}, {{0, 1}}, {{-1, 0}}, {{0, -1}}});
    return routes;
  }

  /// Whether no PE is in the way of any element.
  bool is_clear(const Traffic& traffic, const Vector& direction) const {
    return is_zero(direction) || std::ranges::none_of(traffic.transfers, [&](const Transfer& transfer) {
             return survey_.numbers.contains(along(transfer.pe, direction, traffic.enters ? -1 : 1));
           });
  }

  void add(const Traffic& traffic) {
    if (traffic.transfers.empty()) return;
    for (const Route& route : routes_of(traffic))
      if (is_clear(traffic, route.direction)) return queue(traffic, route);
    keep(traffic);
  }

  void queue(const Traffic& traffic, const Route& route) {
    const Port& port = traffic.port;
    auto stream = std::ranges::find_if(data_.streams, [&](const Stream& other) {
      return other.name == name_of(port) && other.enters == traffic.enters && other.direction == route.direction &&
             other.link == route.link && other.variable == carrier_of(port);
    });
    if (stream == data_.streams.end())
      stream =
          data_.streams.insert(stream, {name_of(port), carrier_of(port), traffic.enters, route.direction, route.link});
    stream->complete = stream->complete && traffic.complete;
    for (const Transfer& transfer : traffic.transfers)
      stream->lanes[survey_.numbers.at(transfer.pe)].push_back(token_of(port, transfer));
  }

  void keep(const Traffic& traffic) {
    const Port& port = traffic.port;
    for (const Transfer& transfer : traffic.transfers) {
      const int64_t hops = traffic.enters ? transfer.hops : -transfer.hops;
      const Vector home = port.shift ? along(transfer.pe, array_.links[port.shift->link].direction, hops) : transfer.pe;
      kept_[{carrier_of(port), !traffic.enters, survey_.numbers.at(home)}].push_back(token_of(port, transfer));
    }
  }

  void add_stationary_variables() {
    for (LinkId link = 0; link < std::ssize(array_.links); ++link) {
      if (!is_zero(array_.links[link].direction) || !array_.links[link].when.is_always()) continue;
      const std::string& variable = survey_.variable_of(link);
      for (const size_t pe : survey_.receivers[link])
        if (!std::ranges::count(data_.residents[pe], variable, &Resident::variable))
          data_.residents[pe].push_back({variable, variable});
    }
  }

  const Survey& survey_;
  const Array& array_;
  EdgeData data_;
  std::map<std::tuple<std::string, bool, size_t>, std::vector<Token>> kept_;  ///< By variable, leaving, and PE.
};

}  // namespace

int64_t Stream::first_cycle() const {
  int64_t first = std::numeric_limits<int64_t>::max();
  for (const auto& [pe, tokens] : lanes) first = std::min(first, tokens.front().cycle);
  return first;
}

EdgeData edge_data_of(const Survey& survey) { return Sorter(survey).run(); }

}  // namespace systole::picture
