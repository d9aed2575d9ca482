#include "backend/simulator/edge.h"

#include <fmt/format.h>

namespace systole::simulator {
namespace {

/// For each site whose bit is set in the block's mask.
void for_each_site(Emitter& emitter, Value* mask, llvm::function_ref<void(Value*)> body) {
  llvm::IRBuilder<>& builder = emitter.builder;
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* top = emitter.new_block();
  llvm::BasicBlock* after = emitter.new_block();
  builder.CreateCondBr(emitter.any(mask), top, after);
  builder.SetInsertPoint(top);
  llvm::PHINode* left = builder.CreatePHI(mask->getType(), 2);
  left->addIncoming(mask, before);
  Value* lowest = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, builder.getTrue());
  body(builder.CreateAdd(emitter.first_site(), lowest));
  Value* rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(rest, builder.GetInsertBlock());
  builder.CreateCondBr(emitter.any(rest), top, after);
  builder.SetInsertPoint(after);
}

Value* field_of_word(Emitter& emitter, const PortPlanes& planes, Value* number, Offset field) {
  Value* skipped = emitter.builder.CreateMul(number, emitter.builder.getInt64(sizeof(Word)));
  return emitter.builder.CreatePtrAdd(emitter.address(planes.words + field), skipped);
}

Value* progress_of(Emitter& emitter, const PortPlanes& planes) {
  return emitter.builder.CreateMul(emitter.cycle(), emitter.builder.getInt64(planes.slope));
}

void list_words(Emitter& emitter, const Port& port, const PortPlanes& planes, Value* count) {
  llvm::IRBuilder<>& builder = emitter.builder;
  builder.CreateStore(builder.getInt64(0), count);
  emitter.for_each_block(64, [&] {
    for_each_site(emitter, emitter.load_mask(planes.mask), [&](Value* site) {
      Odometer odometer(emitter, site, 1, port.lead, Type::I64);
      Value* origin = builder.CreateSub(lower(builder, planes.position, odometer), progress_of(emitter, planes));
      Value* number = builder.CreateLoad(builder.getInt64Ty(), count);
      builder.CreateStore(site, field_of_word(emitter, planes, number, offsetof(Word, site)));
      builder.CreateStore(origin, field_of_word(emitter, planes, number, offsetof(Word, origin)));
      builder.CreateStore(builder.CreateAdd(number, builder.getInt64(1)), count);
    });
  });
  emitter.store_number(planes.count, builder.CreateLoad(builder.getInt64Ty(), count));
}

/// The processor can't foresee a port that strides across cache lines. Neighbouring PEs mostly share a line, so one
/// word in each line's worth is fetched, and the last.
void prefetch_words(Emitter& emitter, const Port& port, const PortPlanes& planes, Type type) {
  constexpr int64_t cycles_ahead = 24;
  const int64_t per_line = cache_line / bytes_of(type);
  if (planes.slope > -per_line && planes.slope < per_line) return;
  llvm::IRBuilder<>& builder = emitter.builder;
  Value* later = builder.CreateMul(builder.CreateAdd(emitter.cycle(), builder.getInt64(cycles_ahead)),
                                   builder.getInt64(planes.slope));
  Value* last = builder.CreateSub(emitter.load_number(planes.count), builder.getInt64(1));
  const auto fetch = [&]() -> Value* {
    emitter.loop(
        builder.getInt64(0), builder.CreateAdd(last, builder.getInt64(per_line)), per_line, [&](Value* number) {
          number = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, number, last);
          Value* origin =
              builder.CreateLoad(builder.getInt64Ty(), field_of_word(emitter, planes, number, offsetof(Word, origin)));
          Value* address = lowering::element_address(builder, type, emitter.address_of(port.memory),
                                                     builder.CreateAdd(origin, later));
          // For reading, into the second-level cache, as data.
          builder.CreateIntrinsic(llvm::Intrinsic::prefetch, {builder.getPtrTy()},
                                  {address, builder.getInt32(0), builder.getInt32(2), builder.getInt32(1)});
        });
    return nullptr;
  };
  emitter.if_any(builder.CreateIsNotNeg(last), fetch, nullptr);
}

enum class Way { In, Out };

void move_words(Emitter& emitter, const Port& port, const PortPlanes& planes, Value* plane, Way way) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const Variable& memory = emitter.plan.design.memory.variables[port.memory];
  Value* size = builder.getInt64(emitter.workshop.memory->at(port.memory).size());
  Value* progress = progress_of(emitter, planes);
  prefetch_words(emitter, port, planes, memory.type);
  emitter.loop(builder.getInt64(0), emitter.load_number(planes.count), 1, [&](Value* number) {
    const auto field = [&](Offset offset) {
      return builder.CreateLoad(builder.getInt64Ty(), field_of_word(emitter, planes, number, offset));
    };
    Value* site = field(offsetof(Word, site));
    Value* position = builder.CreateAdd(field(offsetof(Word, origin)), progress);
    emitter.fail_if(builder.CreateZExt(builder.CreateICmpUGE(position, size), builder.getInt8Ty()), site,
                    {fmt::format("a {} reaches outside '{}'", way == Way::In ? "feed" : "drain", memory.name)});
    Value* from = lowering::element_address(builder, memory.type, emitter.address_of(port.memory), position);
    Value* to = lowering::element_address(builder, memory.type, plane, site);
    if (way == Way::Out) std::swap(from, to);
    builder.CreateMemCpy(to, llvm::Align(1), from, llvm::Align(1), bytes_of(memory.type));
  });
}

}  // namespace

void emit_word_lists(Emitter& emitter) {
  const Array& array = emitter.array;
  Value* count = emitter.builder.CreateAlloca(emitter.builder.getInt64Ty());
  for (size_t id = 0; id < array.feeds.size(); ++id)
    list_words(emitter, array.feeds[id], emitter.plan.feeds[id], count);
  for (size_t id = 0; id < array.drains.size(); ++id)
    list_words(emitter, array.drains[id], emitter.plan.drains[id], count);
}

void emit_feeds(Emitter& emitter) {
  for (size_t id = 0; id < emitter.array.feeds.size(); ++id) {
    const Port& feed = emitter.array.feeds[id];
    move_words(emitter, feed, emitter.plan.feeds[id], emitter.address(emitter.plan.signals[feed.signal].fed), Way::In);
  }
}

void emit_drains(Emitter& emitter) {
  for (size_t id = 0; id < emitter.array.drains.size(); ++id) {
    const Port& drain = emitter.array.drains[id];
    Value* plane = emitter.address(emitter.plan.signals[drain.signal].history.values);
    move_words(emitter, drain, emitter.plan.drains[id], plane, Way::Out);
  }
}

}  // namespace systole::simulator
