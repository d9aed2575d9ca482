#include "backend/verilog/grid.h"

#include <algorithm>
#include <utility>

#include "backend/verilog/pe.h"

namespace systole::verilog {
namespace {

using AtPe = Stage::AtPe;

/// On one axis, this many neighbours share a branch of the tree that brings each step.
constexpr int64_t pes_in_branch = 8;

class GridWriter {
 public:
  GridWriter(Scope& scope, Stage& stage, const Guard& shown)
      : scope_(scope),
        stage_(stage),
        geometry_(stage.geometry),
        array_(stage.array),
        shown_{shown, 0, true},
        kinds_(write_pes(stage)) {
    isl::set counting = isl::set::empty(geometry_.pes().space());
    for (const PeKind& kind : kinds_) {
      for (const PeKind::Test& test : kind.tests) ask(test.condition, kind.pes);
      counting = counting.unite(kind.counting);
    }
    for (const Link& link : array_.links) ask(condition_of(link), geometry_.pes());
    if (!shown.is_never()) ask(shown_, geometry_.pes());
    control_ = plan_control(geometry_, conditions_, counting, stage.chip.overlap.has_value());
  }

  void write(const Net& go) {
    declare_wires();
    const NetArray branches = array_.pipeline ? write_branches(go) : NetArray();
    scope_.blank();
    const AtPe pe = stage_.for_each_pe(scope_, geometry_.pes(), "row");
    Pace pace = stage_.pace;
    if (array_.pipeline) {
      pace.advance = pe.scope.reg("go_here");
      pe.scope.update(pace.advance, {{1, branches[{pe.coordinates.number(branch())}]}}, true);
    }
    const Odometer::Shown shown = write_odometer(pe, pace);
    for (size_t at = 0; at < flags_.size(); ++at) write_flag(pe, pace, shown, control_.flags[at], flags_[at]);
    if (busy_) pe.scope.assign((*busy_)[stage_.here(pe)], condition(pe, shown_));
    isl::set left = geometry_.pes();
    for (const PeKind& kind : kinds_) {
      const Net is_kind = among(pe, kind.pes, left);
      Scope& scope = kinds_.size() == 1         ? pe.scope
                     : &kind == &kinds_.front() ? pe.scope.block("kind", is_kind)
                                                : pe.scope.otherwise(is_kind);
      write_instance({scope, shown.coordinates}, pace, kind);
      left = left.subtract(kind.pes).coalesce();
    }
    for (const auto& [id, wire] : stage_.outline.alarms)
      if (stage_.chip.overlap)
        stage_.aligned_alarms[id] = align(id);
      else if (id != Alarm::BadSize)
        gather(id, netlist::reference(wire, {}));
  }

 private:
  Condition condition_of(const Link& link) const { return {link.when, stage_.stages.signals[link.to].start}; }

  void ask(const Condition& condition, const isl::set& pes) {
    const auto found = std::ranges::find(conditions_, condition, &std::pair<Condition, isl::set>::first);
    if (found == conditions_.end())
      conditions_.emplace_back(condition, pes);
    else
      found->second = found->second.unite(pes);
  }

  static Net among(const AtPe& pe, const isl::set& pes, const isl::set& context) {
    return pe.coordinates.condition(guard_of(pes, context));
  }

  isl::set raising(Alarm::Id id) const {
    isl::set pes = isl::set::empty(geometry_.pes().space());
    for (const PeKind& kind : kinds_)
      if (kind.alarms.contains(id)) pes = pes.unite(kind.pes);
    return pes;
  }

  static NetArray wires_of(Alarm::Id id) { return {std::string(alarms[id].wire), {}}; }

  void declare_wires() {
    scope_.comment("What each PE hands to its neighbours and to the drains.");
    for (const Stage::Line& line : stage_.lines) {
      if (line.port.empty()) continue;
      std::vector<Vector> directions;
      for (const Link& link : array_.links)
        if (&stage_.line_of(link) == &line) directions.push_back(link.direction);
      stage_.declare(scope_, line.wires, directions, {}, line.registers == 0);
    }
    for (const auto& [signal, wires] : stage_.drained) stage_.declare(scope_, wires);
    if (!control_.flags.empty()) scope_.comment("Tests of a PE's counters, which travel from PE to PE as single bits.");
    for (const Flag& flag : control_.flags) {
      const std::string text = flag.test.is_always() ? "running" : geometry_.text_of(flag.test);
      flags_.push_back(
          stage_.declare(scope_, {stage_.names.fresh(netlist::name_for_test(text, "flag")), {}}, {}, "(" + text + ")"));
    }
    for (const auto& [id, wire] : stage_.outline.alarms)
      if (!raising(id).is_empty()) stage_.declare(scope_, wires_of(id));
    if (shown_.guard.is_never()) return;
    busy_ = stage_.declare(scope_, {stage_.names.fresh("unused_busy"), {}}, {}, "Only the bench reads it.");
    stage_.outline.probes.push_back({busy_->name, stage_.ranges()});
  }

  Affine branch() const {
    return floor_div(Affine::index(0) - array_.axes[0].first, geometry_.axes() == 1 ? pes_in_branch : 1);
  }

  NetArray write_branches(const Net& go) {
    const netlist::Bounds all{0, mapping::range_of(branch(), mapping::box_of(array_)).last};
    scope_.comment("A step reaches each PE through a register of its branch of the array, and then one of its own.");
    const NetArray branches = scope_.wires("go_part", {}, {all});
    const auto [scope, group] = scope_.loop(stage_.names.fresh("branches"), "group", all);
    const Net step = scope.reg("go_here");
    scope.update(step, {{1, go}}, true);
    scope.assign(branches[{group}], step);
    return branches;
  }

  /// In the PEs that have none, the counters stay at zero.
  Odometer::Shown write_odometer(const AtPe& pe, const Pace& pace) {
    const auto counts = [&](const PeKind& kind) {
      return !kind.coordinates.empty() &&
             std::cmp_greater_equal(int{kind.coordinates.rbegin()->first}, geometry_.axes());
    };
    if (control_.odometers.is_empty() && std::ranges::none_of(kinds_, counts)) return {pe.coordinates};
    const Affine start = geometry_.start();
    return stage_.count_ahead(pe.scope, pe.coordinates, start, pace, among(pe, control_.odometers, geometry_.pes()));
  }

  /// Registers through which `in` becomes the flag, and which hold from the start what it is in the first cycles.
  void write_line(const AtPe& pe, const Pace& pace, const Flag& flag, int64_t length, const Net& in, const Net& out) {
    Nets initial;
    for (int64_t ahead = 0; ahead < length; ++ahead) {
      std::map<IndexId, Affine> counters;
      const Affine time = Affine::number(stage_.first_cycle - flag.lag + ahead) - geometry_.start();
      for (size_t at = 0; at < array_.counters.size() && !flag.is_gated; ++at)
        counters[geometry_.axes() + at] = stage_.odometer->counter_at(at, time);
      const Guard test = flag.is_gated ? Guard::never() : flag.test.substitute(counters);
      const isl::set holds = set_of(geometry_.design(), geometry_.axes(), test);
      initial.push_back(bits(
          pe.coordinates.condition(guard_of(holds, set_of(geometry_.design(), geometry_.axes()).intersect(flag.pes))),
          0, 1));
    }
    const Net line = pe.scope.reg("line", Format::of_width(static_cast<int>(length)));
    pe.scope.update(line, {{!pace.run, concat(initial)}, {pace.advance, concat({line, bits(in, 0, 1)})}});
    pe.scope.assign(out, bit(line, static_cast<int>(length) - 1));
  }

  void write_flag(const AtPe& pe, const Pace& pace, const Odometer::Shown& shown, const Flag& flag,
                  const NetArray& wires) {
    const Net out = wires[stage_.here(pe)];
    auto next_block = [&, is_first = true](const Net& condition) mutable -> Scope& {
      return std::exchange(is_first, false) ? pe.scope.block(stage_.names.fresh(wires.name + "_source"), condition)
                                            : pe.scope.otherwise(condition);
    };
    for (const Flag::Route& route : flag.routes) {
      Scope& scope = next_block(among(pe, geometry_.receivers(route.direction), geometry_.pes()));
      write_line({scope, pe.coordinates}, pace, flag, route.delay, wires[stage_.here(pe, route.direction)], out);
    }
    const Net test = (flag.is_gated ? shown.is_live : 1) & shown.coordinates.condition(flag.test);
    write_line({next_block(among(pe, flag.pes, geometry_.pes())), pe.coordinates}, pace, flag, flag.lag + 1, test, out);
    pe.scope.otherwise().assign(out, 0);
  }

  Net condition(const AtPe& pe, const Condition& condition) const {
    const size_t at =
        std::ranges::find(conditions_, condition, &std::pair<Condition, isl::set>::first) - conditions_.begin();
    Coordinates coordinates = pe.coordinates;
    coordinates.indices.resize(geometry_.rank());
    for (const NetArray& flag : flags_) coordinates.indices.push_back(flag[stage_.here(pe)]);
    return coordinates.condition(control_.guards[at]);
  }

  /// What fills a register in the PEs of a kind. A feed that doesn't know when it is due comes last.
  Net source_of(const AtPe& pe, SignalId signal, const isl::set& pes) const {
    std::vector<netlist::Alternative> sources;
    isl::set left = pes;
    const auto add = [&](const isl::set& where, const Net& when, const Net& wire) {
      if (where.is_disjoint(left)) return;
      sources.push_back({among(pe, where, left) & when, wire});
      if (when.is(1)) left = left.subtract(where);
    };
    for (const Link& link : array_.links)
      if (link.to == signal)
        add(geometry_.receivers(link.direction), condition(pe, condition_of(link)),
            stage_.line_of(link).wires[stage_.here(pe, link.direction)]);
    const bool is_shared = std::ranges::count(array_.feeds, signal, &Port::signal) > 1;
    for (const bool is_timed : {true, false})
      for (const Stage::Edge& feed : stage_.feeds)
        if (feed.port.signal == signal && is_timed == (is_shared && feed.due))
          add(feed.pes, is_timed ? (*feed.due)[stage_.here(pe)] : 1, feed.word.value_or(feed.wires[stage_.here(pe)]));
    return first_of(sources, 0);
  }

  void write_instance(const AtPe& pe, const Pace& pace, const PeKind& kind) {
    netlist::Instance instance{kind.module, "pe", {}, {clock_port(), {"run", pace.run}, {"advance", pace.advance}}};
    const auto connect = [&](const std::string& port, const Net& value, const Format& format) {
      instance.ports.push_back({port, sized_as(value, format)});
    };
    for (const PeKind::Test& test : kind.tests) connect(test.port, condition(pe, test.condition), {});
    for (const auto& [at, format] : kind.coordinates)
      connect(stage_.coordinates[at], pe.coordinates.indices[at], format);
    for (const ParamId param : kind.sizes)
      connect(stage_.chip.sizes[param]->text, pace.sizes[param], pace.sizes[param].format());
    for (const VariableId table : kind.copies) {
      const Memory& memory = stage_.chip.memories[table];
      const Stage::Copying& copying = stage_.copying.at(table);
      connect(memory.stem + "_moves", copying.moves, {});
      connect(memory.stem + "_address", copying.address, memory.address_format());
      connect(memory.stem + "_data", copying.word, memory.format());
    }
    for (const auto& [buffer, address, word] : kind.read_ports) {
      const Memory& memory = stage_.chip.memories[buffer];
      const Net place = pe.scope.wire(address, memory.address_format());
      connect(address, place, place.format());
      connect(word, memory.has_ports ? memory.word(0, place) : 0, memory.format());
    }
    for (const SignalId signal : kind.registers)
      connect(stage_.signals[signal], source_of(pe, signal, kind.pes), format_of(array_.signals[signal]));
    for (const Stage::Line& line : stage_.lines)
      if (!line.port.empty()) connect(line.port, line.wires[stage_.here(pe)], line.wires.format);
    for (const auto& [signal, wires] : stage_.drained) connect(wires.name, wires[stage_.here(pe)], wires.format);
    for (const Alarm::Id id : kind.alarms) connect(wires_of(id).name, wires_of(id)[stage_.here(pe)], {});
    pe.scope.instantiate(std::move(instance));
  }

  void gather(Alarm::Id id, const Net& into) {
    const isl::set pes = raising(id);
    if (pes.is_empty()) return scope_.assign(into, 0);
    Layout box;
    for (const Axis& axis : array_.axes) {
      box.first.push_back(Affine::number(axis.first));
      box.shape.push_back(axis.extent);
    }
    const std::string name = wires_of(id).name + "s";
    scope_.blank();
    const Net all = scope_.wire(name, Format::of_width(static_cast<int>(std::max<int64_t>(box.elements(), 2))));
    const NetArray each{name, {}};
    if (box.elements() == 1) scope_.assign(each[{1}], 0);
    const AtPe pe = stage_.for_each_pe(scope_, geometry_.box(), stage_.names.fresh(name + "_gathering"));
    pe.scope.assign(each[{pe.coordinates.number(box.position(geometry_.position()))}],
                    among(pe, pes, geometry_.box()) & wires_of(id)[stage_.here(pe)]);
    scope_.assign(into, stage_.pace.run & stage_.pace.advance & (all != 0));
  }

  /// Alarms travel along each axis the way that time does, as slowly, and meet at the corner that starts last.
  Net align(Alarm::Id id) {
    const isl::set pes = raising(id);
    if (pes.is_empty()) return 0;
    const size_t axes = geometry_.axes();
    Matrix directions;
    std::vector<Affine> corner;
    for (size_t axis = 0; axis < axes; ++axis) {
      const Interval range = mapping::box_of(array_)[axis];
      directions.push_back(scaled(array_.skew[axis] < 0 ? -1 : 1, unit(axes, axis)));
      corner.push_back(Affine::number(array_.skew[axis] < 0 ? range.first : range.last));
    }
    scope_.blank();
    scope_.comment("Each alarm reaches the last PE when that is as far into the problem as its own was.");
    const NetArray line =
        stage_.declare(scope_, {stage_.names.fresh(wires_of(id).name + "_so_far"), {}}, directions, {}, true);
    const AtPe pe = stage_.for_each_pe(scope_, geometry_.box(), stage_.names.fresh(line.name + "_passing"));
    Net raised = among(pe, pes, geometry_.box()) & wires_of(id)[stage_.here(pe)];
    for (size_t axis = 0; axis < axes; ++axis) {
      isl::set takers = shifted(geometry_.box(), directions[axis]).intersect(geometry_.box());
      if (axis + 1 < axes) takers = within(takers, Guard::equal(Affine::index(axis + 1), corner[axis + 1]));
      raised =
          raised | stage_.chip.parts.delay(pe.scope, stage_.names, "passed",
                                           among(pe, takers, geometry_.box()) & line[stage_.here(pe, directions[axis])],
                                           std::abs(array_.skew[axis]), stage_.pace);
    }
    pe.scope.assign(line[stage_.here(pe)], raised);
    return line[stage_.subscripts({}, corner)];
  }

  Scope& scope_;
  Stage& stage_;
  const Geometry& geometry_;
  const Array& array_;
  Condition shown_;
  std::vector<PeKind> kinds_;
  std::vector<std::pair<Condition, isl::set>> conditions_;
  Control control_;
  std::vector<NetArray> flags_;
  std::optional<NetArray> busy_;
};

}  // namespace

void write_grid(Scope& scope, Stage& stage, const Guard& shown, const Net& go) {
  GridWriter(scope, stage, shown).write(go);
}

}  // namespace systole::verilog
