#include "backend/verilog/top.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/verilog/axi/buffers.h"
#include "backend/verilog/axi/bus.h"
#include "backend/verilog/banks.h"
#include "backend/verilog/edge.h"

namespace systole::verilog {
namespace {

using Direction = netlist::Port::Kind;

bool is_loaded(const Memory* memory) { return memory->is_input() && !memory->is_direct(); }

/// What is sampled at the start takes a cycle to reach the counters.
bool needs_setup(const Chip& chip) { return !chip.has_fixed_time(); }

class TopWriter {
 public:
  explicit TopWriter(Chip& chip) : chip_(chip), top_(chip.name) {}

  Module write() && {
    declare_ports();
    write_sequencer();
    for (const Alarm::Id id : chip_.alarms) write_alarm(id);
    if (chip_.design.bounds_memory) write_bus(top_, chip_, begins_);
    for (size_t id = 0; id < chip_.memories.size(); ++id) {
      const Memory& memory = chip_.memories[id];
      const bool is_unused = memory.variable.role == Variable::Role::Local && !memory.has_ports;
      if (memory.is_direct() || memory.is_external() || memory.variable.values || is_unused) continue;
      write_banks(top_, chip_, id, is_in(needs_setup(chip_) ? "SETUP" : "IDLE"),
                  is_in(memory.is_input() ? "LOAD" : "UNLOAD"));
    }
    if (has_state("FILL")) top_.assign(netlist::reference("is_filled", {}), write_fills(top_, chip_, is_in("FILL")));
    for (size_t number = 0; number < chip_.stages.size(); ++number) {
      top_.blank();
      write_stage(top_, chip_, number, is_in(chip_.stages[number].state));
    }
    return std::move(top_);
  }

 private:
  /// A state of the sequencer, and when it goes on to the next.
  struct State {
    std::string name;
    Net ends;
  };

  void declare_ports() {
    top_.input("clk");
    reset_ = top_.input("rst");
    start_ = top_.input("start");
    idle_ = top_.port(Direction::Output, "idle");
    done_ = top_.port(Direction::OutputRegister, "done");
    for (const Alarm::Id id : chip_.alarms) top_.port(Direction::OutputRegister, std::string(alarms[id].port));
    asked_ = chip_.sizes;
    for (const auto& [param, bound] : chip_.design.open_sizes)
      if (bound) asked_[param] = top_.input(chip_.size_ports[param], Format::of_width(width_for(*bound)));
    for (const Memory* memory : chip_.streams()) {
      const Direction along = memory->is_input() ? Direction::Input : Direction::Output;
      const bool is_register = memory->is_output() && memory->is_direct() && !chip_.is_pipelined();
      top_.port(along, memory->stem + "_data", memory->beat_format());
      if (memory->has_last) top_.port(along, memory->stem + "_last");
      top_.port(is_register ? Direction::OutputRegister : along, memory->stem + "_valid");
      top_.port(memory->is_input() ? Direction::Output : Direction::Input, memory->stem + "_ready");
    }
    if (chip_.design.bounds_memory) declare_bus(top_, chip_);
  }

  bool has_state(const std::string& name) const { return std::ranges::count(states_, name, &State::name) > 0; }

  Net is_in(const std::string& name) const {
    return has_state(name) ? state_ == netlist::reference(name, state_.format()) : 0;
  }

  void list_states() {
    Net loaded = 1;
    Net unloaded = 1;
    for (const Memory* memory : chip_.streams()) {
      if (is_loaded(memory)) loaded = loaded & !memory->net("_ready");
      if (!memory->is_output()) continue;
      unloaded = unloaded & (memory->is_direct() && chip_.is_pipelined() ? top_.wire(memory->stem + "_empty")
                                                                         : !memory->net("_valid"));
      if (chip_.overlap) top_.wire(memory->stem + "_leaving");
    }
    states_.push_back({"IDLE", (start_ & fits_) | pending_});
    if (needs_setup(chip_)) states_.push_back({"SETUP", 1});
    if (!loaded.is(1)) states_.push_back({"LOAD", loaded});
    if (std::ranges::any_of(chip_.bus.channels, &Channel::fills)) states_.push_back({"FILL", top_.wire("is_filled")});
    for (const StageOutline& stage : chip_.stages) states_.push_back({stage.state, top_.wire(stage.finished)});
    states_.push_back({"UNLOAD", unloaded});
  }

  void write_sizes() {
    begins_ = idle_ & start_;
    if (std::ranges::none_of(chip_.design.open_sizes, [](const OpenSize& size) { return size.bound.has_value(); }))
      return;
    top_.comment("The sizes are sampled at the start. If they are out of range, the problem is done at once.");
    Coordinates asked{{}, asked_};
    if (chip_.endless) asked.params[chip_.endless->param] = chip_.endless->pretended;
    fits_ = top_.let(chip_.names.fresh("sizes_fit"), asked.condition(chip_.design.memory.allowed));
    for (const auto& [param, bound] : chip_.design.open_sizes)
      if (bound) {
        const Net size = top_.reg(chip_.sizes[param]->text, chip_.sizes[param].format());
        if (!chip_.overlap) top_.update(size, {{begins_, asked_[param]}});
      }
    top_.blank();
  }

  void write_sequencer() {
    write_sizes();
    top_.comment("A problem passes through these states in turn.");
    if (chip_.overlap) pending_ = top_.reg("pending");
    list_states();
    const Format format = Format::of_width(width_for(std::ssize(states_) - 1));
    for (size_t at = 0; at < states_.size(); ++at) top_.code(states_[at].name, bits(at, 0, format.width));
    state_ = top_.reg("state", format);
    std::vector<netlist::Alternative> changes{{reset_, netlist::reference("IDLE", format)}};
    for (size_t at = 0; at < states_.size(); ++at)
      changes.push_back({is_in(states_[at].name) & states_[at].ends,
                         netlist::reference(states_[(at + 1) % states_.size()].name, format)});
    top_.update(state_, changes);
    if (!chip_.overlap) {
      top_.assign(idle_, is_in("IDLE"));
      return top_.update(done_, {{1, (!reset_) & ((is_in("UNLOAD") & states_.back().ends) | (begins_ & !fits_))}});
    }
    top_.comment("The next problem may be started while this one runs, and is pending until the array takes it.");
    const Net is_running = is_in(chip_.stages[0].state);
    const Net is_taken = top_.wire("takes_next") | is_in("IDLE");
    Net may_follow = 1;
    if (const std::optional<ParamId> param = chip_.overlap->param) {
      const Net& size = chip_.sizes[*param];
      const Net next = held(top_, chip_.names.fresh(size->text + "_next"), begins_, asked_[*param]);
      top_.update(size, {{is_taken & pending_, next}, {is_in("IDLE") & start_, asked_[*param]}});
      may_follow = fits_ & (asked_[*param] >= chip_.overlap->shortest);
    }
    top_.assign(idle_, (!pending_) & (is_in("IDLE") | (is_running & may_follow)));
    top_.update(pending_, {{reset_, 0}, {is_running & begins_, 1}, {is_taken, 0}});
    is_done_ = top_.wire("is_done");
    top_.update(done_, {{1, (!reset_) & (is_done_ | (begins_ & !fits_))}});
  }

  void write_alarm(Alarm::Id id) {
    Net raised = 0;
    for (const StageOutline& stage : chip_.stages)
      if (stage.alarms.contains(id)) raised = raised | top_.wire(stage.alarms.at(id));
    if (id == Alarm::BusError) raised = top_.wire(std::string(alarms[id].wire));
    top_.update(netlist::reference(std::string(alarms[id].port), {}),
                {{reset_, 0}, {is_done_, raised}, {begins_, id == Alarm::BadSize ? !fits_ : 0}, {raised, 1}});
  }

  Chip& chip_;
  Module top_;
  Net reset_, start_, idle_, done_, state_, begins_, pending_, is_done_;
  Net fits_ = 1;
  Nets asked_;  ///< The sizes, as they are at the ports.
  std::vector<State> states_;
};

}  // namespace

Module write_top(Chip& chip) { return TopWriter(chip).write(); }

int64_t cycles_from_start_to_done(const Chip& chip) {
  int64_t loading = 0;
  int64_t running = needs_setup(chip) ? 1 : 0;
  int64_t unloading = 1;
  for (size_t at = 0; at < chip.stages.size(); ++at)
    running += chip.stages[at].cycles.extent() + chip.design.arrays[at].figures.stalls +
               (chip.is_pipelined() ? stall_latency : 0);
  for (const Memory* memory : chip.streams()) {
    if (is_loaded(memory)) loading = std::max(loading, memory->stream.groups() + 1);
    if (memory->is_output() && !memory->is_direct()) unloading = std::max(unloading, memory->stream.groups() + 1);
  }
  // The last beat of a direct output leaves through a register, or through a queue.
  int64_t later = 0;
  for (size_t at = chip.stages.size(); at-- > 0;
       later += chip.stages[at].cycles.extent() + (chip.is_pipelined() ? stall_latency : 0))
    for (const Port& drain : chip.design.arrays[at].drains)
      if (const Memory& memory = chip.memories[drain.memory]; memory.is_direct()) {
        const int64_t spare = later + chip.stages[at].cycles.last - memory.skew.cycles.last.evaluate(chip.design.sizes);
        unloading = std::max(unloading, (chip.is_pipelined() ? 3 : 2) - spare);
      }
  return 1 + loading + running + unloading;
}

}  // namespace systole::verilog
