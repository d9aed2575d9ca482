#include "backend/simulator/external_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "ir/print.h"
#include "mapping/array/inspect.h"
#include "mapping/array/memory_figures.h"
#include "runtime/interrupt.h"

namespace systole::simulator {
namespace {

constexpr int64_t never = std::numeric_limits<int64_t>::max();

std::string element_at(const Variable& variable, int64_t position) {
  Vector element(variable.rank);
  for (size_t at = element.size(); at-- > 0; position /= variable.box[at].extent().constant)
    element[at] = variable.box[at].first.constant + position % variable.box[at].extent().constant;
  return element_name(variable.name, element);
}

}  // namespace

ExternalMemory::ExternalMemory(const Floorplan& plan, std::vector<Tensor>* memory)
    : plan_(plan), bandwidth_(plan.design.bandwidth > 0 ? plan.design.bandwidth : never) {
  const Array& array = plan.array;
  const std::vector<Variable>& variables = plan.design.memory.variables;
  for (const PortBuffer& buffer : array.port_buffers) {
    Channel& channel =
        channels_.emplace_back(buffer, mapping::TransferQueue(plan.design, array, plan.timeline, buffer),
                               BankRing(plan.design, buffer, memory ? &(*memory)[buffer.memory] : nullptr));
    counted_.sram_bytes += channel.banks.bytes();
    if (!buffer.is_store) continue;
    channel.unopened.emplace(array, plan.timeline, buffer, buffer.windows);
    for (int64_t bank = 0; bank < buffer.banks; ++bank)
      if (const mapping::Window* window = channel.unopened->next()) channel.banks.open(*window);
  }
  for (const VariableId id : array.resident) counted_.sram_bytes += bytes_of(variables[id]);
  for (int64_t site = 0; site < plan.sites; ++site) starts_.push_back(start_of(array, plan.position_of(site)));

  // The PEs get their tables before anything else moves.
  for (const VariableId id : looked_up_by(array))
    if (variables[id].is_given()) counted_.dram_read_bytes += bytes_of(variables[id]);
  if (plan.design.bandwidth > 0) counted_.stalls = (counted_.dram_read_bytes + bandwidth_ - 1) / bandwidth_;
}

ExternalMemory::Channel* ExternalMemory::most_urgent(int64_t cycle) {
  if (cycle < next_ready_) return nullptr;
  Channel* best = nullptr;
  next_ready_ = never;
  for (Channel& channel : channels_) {
    const mapping::BoxTransfer* next = channel.queue.front();
    if (next) next_ready_ = std::min(next_ready_, next->ready);
    if (next && next->ready <= cycle && (!best || next->due < best->queue.front()->due)) best = &channel;
  }
  return best;
}

/// A load takes its values when it starts, and a store gives them when it ends: the worst that hardware could do.
void ExternalMemory::serve(int64_t cycle, int64_t bytes) {
  while (Channel* channel = most_urgent(cycle)) {
    const mapping::BoxTransfer& transfer = *channel->queue.front();
    if (!std::exchange(channel->has_started, true) && !channel->buffer.is_store) {
      if (transfer.opens) channel->banks.open(transfer.window);
      channel->banks.load(transfer.moved);
    }
    const int64_t part = std::min(bytes, transfer.cost - channel->moved);
    channel->moved += part;
    bytes -= part;
    if (channel->moved < transfer.cost) return;
    finish_transfer(*channel);
  }
}

void ExternalMemory::finish_transfer(Channel& channel) {
  (channel.buffer.is_store ? counted_.dram_write_bytes : counted_.dram_read_bytes) += channel.queue.front()->bytes;
  if (channel.buffer.is_store) {
    channel.banks.store_oldest();
    if (const mapping::Window* window = channel.unopened->next()) channel.banks.open(*window);
  } else {
    channel.banks.arrive(channel.queue.front()->box);
  }
  channel.has_started = false;
  channel.moved = 0;
  channel.queue.pop();
}

void ExternalMemory::wait_for(int64_t cycle) {
  serve(cycle, bandwidth_ == never ? never : 0);
  for (const Channel* next = most_urgent(cycle); next && next->queue.front()->due <= cycle; next = most_urgent(cycle)) {
    if (++counted_.stalls % (1 << 16) == 0) check_interrupt();
    serve(cycle, bandwidth_);
  }
}

void ExternalMemory::move_words(Channel& channel, State& state, int64_t cycle) {
  const bool is_store = channel.buffer.is_store;
  const Variable& variable = plan_.design.memory.variables[channel.buffer.memory];
  const int bytes = bytes_of(variable.type);
  for (const int id : channel.buffer.ports) {
    const Port& port = (is_store ? plan_.array.drains : plan_.array.feeds)[id];
    const PortPlanes& planes = (is_store ? plan_.drains : plan_.feeds)[id];
    const std::span words(&state.at<Word>(planes.words), state.at<int64_t>(planes.count));
    if (words.empty()) continue;
    const SignalPlanes& signal = plan_.signals[port.signal];
    std::byte* plane = &state.at<std::byte>((is_store ? signal.history.values : signal.fed).at(cycle));
    for (const Word& word : words) {
      const int64_t position = word.origin + planes.slope * cycle;
      std::byte* place = channel.banks.find(cycle + port.lead - starts_[word.site], position);
      if (!place)
        throw Error(fmt::format("in PE {} at cycle {}, a {} {}, which {}", tuple_text(plan_.position_of(word.site)),
                                cycle, is_store ? "drain writes" : "feed reads", element_at(variable, position),
                                is_store ? "has no place on the chip" : "isn't on the chip"));
      std::byte* value = plane + word.site * bytes;
      std::memcpy(is_store ? place : value, is_store ? value : place, bytes);
    }
  }
}

void ExternalMemory::feed(State& state, int64_t cycle) {
  for (Channel& channel : channels_)
    if (!channel.buffer.is_store) move_words(channel, state, cycle);
}

void ExternalMemory::drain(State& state, int64_t cycle) {
  for (Channel& channel : channels_)
    if (channel.buffer.is_store) move_words(channel, state, cycle);
}

void ExternalMemory::report(Figures& figures) const {
  for (const auto count :
       {&Figures::stalls, &Figures::dram_read_bytes, &Figures::dram_write_bytes, &Figures::sram_bytes})
    figures.*count = counted_.*count;
}

}  // namespace systole::simulator
