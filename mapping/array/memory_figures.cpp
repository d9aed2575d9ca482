#include "mapping/array/memory_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mapping/array/box_sum.h"
#include "runtime/interrupt.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using namespace mapping;

int64_t saturated(long double bytes) { return std::min<long double>(bytes, 0x1.fp61); }

int64_t register_bytes(const Design& design, const Array& array) {
  // Links from one signal are taps of one delay line.
  Vector delays(array.signals.size());
  for (const Link& link : array.links) delays[link.from] = std::max(delays[link.from], link.delay);
  long double bits = 0;
  for (size_t at = 0; at < delays.size(); ++at) bits += 1.0L * delays[at] * array.signals[at].type.bits;
  for (const VariableId id : looked_up_by(array))
    if (design.memory.variables[id].is_given()) bits += 8.0L * bytes_of(design.memory.variables[id]);
  return saturated((bits * array.figures.pe_count + 7) / 8);
}

/// Goes from one event to the next: a transfer that becomes ready, due or complete.
class StallCount {
 public:
  StallCount(const Design& design, const Array& array) : bandwidth_(design.bandwidth), timeline_(array) {
    for (const PortBuffer& buffer : array.port_buffers) {
      if (count_windows(array, spans_of(array, buffer.windows)) > limits::counted_windows)
        throw Error(fmt::format("the buffer of '{}' has more than {} windows, which is too many to count the stalls",
                                design.memory.variables[buffer.memory].name, limits::counted_windows))
            .help("give smaller sizes or more SRAM, or leave the bandwidth open");
      channels_.push_back({TransferQueue(design, array, timeline_, buffer)});
    }
  }

  /// The tables in the PEs come first.
  int64_t count(int64_t table_bytes) {
    int64_t stalls = (table_bytes + bandwidth_ - 1) / bandwidth_;
    for (int64_t cycle = 0, events = 0;; ++events) {
      if (events % 4096 == 0) check_interrupt();
      std::optional<int64_t> next_ready;
      for (const Channel& channel : channels_)
        if (const BoxTransfer* next = channel.queue.front(); next && next->ready > cycle)
          next_ready = std::min(next_ready.value_or(next->ready), next->ready);
      const Channel* served = most_urgent(cycle);
      if (!served && !next_ready) return stalls;
      if (!served) {
        cycle = *next_ready;
        continue;
      }
      const BoxTransfer& transfer = *served->queue.front();
      int64_t span = std::max<int64_t>(1, (transfer.cost - served->moved + bandwidth_ - 1) / bandwidth_);
      if (transfer.cost == 0) {
        serve(cycle, 0);
      } else if (transfer.due <= cycle) {
        serve(cycle, span * bandwidth_);
        stalls += span;
      } else {
        span = std::min({span, transfer.due - cycle, next_ready.value_or(transfer.due) - cycle});
        serve(cycle + span - 1, span * bandwidth_);
        cycle += span;
      }
    }
  }

 private:
  struct Channel {
    TransferQueue queue;
    int64_t moved = 0;  ///< Of its first transfer's cost.
  };

  Channel* most_urgent(int64_t cycle) {
    Channel* best = nullptr;
    for (Channel& channel : channels_)
      if (const BoxTransfer* next = channel.queue.front(); next && next->ready <= cycle)
        if (!best || next->due < best->queue.front()->due) best = &channel;
    return best;
  }

  void serve(int64_t cycle, int64_t bytes) {
    while (Channel* channel = most_urgent(cycle)) {
      const int64_t left = channel->queue.front()->cost - channel->moved;
      channel->moved += bytes;
      if (left > bytes) return;
      bytes -= left;
      channel->moved = 0;
      channel->queue.pop();
    }
  }

  int64_t bandwidth_;
  Timeline timeline_;
  std::deque<Channel> channels_;
};

void count_bounded(const Design& design, const Array& array, Figures& figures) {
  const std::vector<Variable>& variables = design.memory.variables;
  int64_t table_bytes = 0;
  for (const VariableId id : looked_up_by(array)) table_bytes += variables[id].is_given() ? bytes_of(variables[id]) : 0;
  figures.dram_read_bytes = table_bytes;
  for (const VariableId id : array.resident) figures.sram_bytes += bytes_of(variables[id]);
  for (const PortBuffer& buffer : array.port_buffers) {
    (buffer.is_store ? figures.dram_write_bytes : figures.dram_read_bytes) +=
        elements_moved(array, buffer) * bytes_of(variables[buffer.memory].type);
    figures.sram_bytes += bytes_of(design, buffer);
  }
  if (design.bandwidth > 0) figures.stalls = StallCount(design, array).count(table_bytes);
}

/// An input or output counts as traffic of the first stage that uses it.
void count_unbounded(Design& design) {
  std::set<VariableId> counted;
  std::set<VariableId> on_chip;
  for (Array& array : design.arrays) {
    std::vector<VariableId> used = looked_up_by(array);
    for (const std::vector<Port>* ports : {&array.feeds, &array.drains})
      for (const Port& port : *ports) used.push_back(*on_chip.insert(port.memory).first);
    for (const VariableId id : used) {
      const Variable& variable = design.memory.variables[id];
      if (variable.role == Variable::Role::Local || !counted.insert(id).second) continue;
      int64_t& traffic = variable.is_given() ? array.figures.dram_read_bytes : array.figures.dram_write_bytes;
      traffic = saturated(1.0L * traffic + bytes_of(variable));
    }
  }
  long double bytes = 0;
  for (const VariableId id : on_chip) bytes += bytes_of(design.memory.variables[id]);
  for (Array& array : design.arrays) array.figures.sram_bytes = saturated(bytes);
}

}  // namespace

void count_memory(Design& design) {
  for (Array& array : design.arrays) {
    Figures& figures = array.figures;
    figures.stalls = figures.dram_read_bytes = figures.dram_write_bytes = figures.sram_bytes = 0;
    figures.register_bytes = register_bytes(design, array);
    if (design.bounds_memory) count_bounded(design, array, figures);
  }
  if (!design.bounds_memory) count_unbounded(design);
}

void add_memory_figures(Figures& total, const Figures& stage) {
  for (const auto count :
       {&Figures::stalls, &Figures::dram_read_bytes, &Figures::dram_write_bytes, &Figures::register_bytes})
    total.*count = saturated(1.0L * (total.*count) + stage.*count);
  total.sram_bytes = std::max(total.sram_bytes, stage.sram_bytes);
}

Figures total_figures(const Design& design) {
  Figures total;
  // Stages take turns on a fixed array, and any other stage has PEs of its own.
  int64_t own_pes = 0;
  for (const Array& array : design.arrays) {
    const Figures& figures = array.figures;
    for (const auto count :
         {&Figures::pe_count, &Figures::load, &Figures::steps, &Figures::drain, &Figures::operations})
      total.*count = saturated(1.0L * (total.*count) + figures.*count);
    add_memory_figures(total, figures);
    total.array_pes = std::max(total.array_pes, figures.array_pes);
    if (figures.array_pes == 0) own_pes += figures.pe_count;
  }
  if (total.array_pes > 0) total.array_pes += own_pes;
  return total;
}

int64_t bytes_of(const Variable& variable) {
  long double bytes = bytes_of(variable.type);
  for (const Range& range : variable.box) bytes *= std::max<int64_t>(0, range.extent().constant);
  return saturated(bytes);
}

std::vector<VariableId> looked_up_by(const Array& array) {
  std::set<VariableId> found;
  for (const Signal& signal : array.signals)
    for (const Case& choice : signal.cases)
      any_node(*choice.value, [&](const Expr& node) {
        if (node.kind == Expr::Kind::Lookup) found.insert(node.variable);
        return false;
      });
  return {found.begin(), found.end()};
}

}  // namespace systole
