#include "backend/native/lines.h"

namespace systole::native {
namespace {

/// Aligning a line takes one more vector, and some arithmetic.
constexpr int fewest_aligned_vectors = 8;
constexpr int scalars_a_turn = 4;

}  // namespace

void emit_line(Emitter& emitter, const RunTimeInterval& points, int lanes, const LineBody& body) {
  lowering::Builder& builder = emitter.builder();
  const auto run = [&](const RunTimeInterval& firsts, int width) {
    for_each(emitter, firsts, width, [&](Number first) { body.store(first, width, body.evaluate(first, width)); });
  };
  if (lanes == 1) {
    const Number rest = body.may_repeat ? points.end().minus(points.size().modulo(scalars_a_turn)) : points.first;
    if (body.may_repeat) {
      for_each(emitter, {points.first, rest.minus(1)}, scalars_a_turn, [&](Number first) {
        for (int at = 0; at < scalars_a_turn; ++at) run(RunTimeInterval::of(first.plus(at)), 1);
      });
    }
    return run({rest, points.last}, 1);
  }
  const Number last_vector = points.end().minus(lanes);
  const auto in_vectors = [&] {
    if (body.may_repeat) {
      const Number rest = points.end().minus(points.size().modulo(2 * lanes));
      run({points.first, rest.minus(1)}, 2 * lanes);
      return for_each(emitter, {rest, points.last}, lanes,
                      [&](Number first) { run(RunTimeInterval::of(first.at_most(last_vector)), lanes); });
    }
    const Values tail = body.evaluate(last_vector, lanes);
    llvm::AllocaInst* done = emitter.local(builder.getInt64Ty(), points.first);
    const auto in_aligned_pairs = [&] {
      const Values head = body.evaluate(points.first, lanes);
      const Number place(emitter, builder.CreatePtrToInt(body.address(points.first), builder.getInt64Ty()));
      const Number aligned = points.first.plus(lanes).minus(place.over(body.bytes).modulo(lanes));
      const Number rest = aligned.plus(last_vector.minus(aligned).plus(lanes - 1).over(2 * lanes).times(2 * lanes));
      run({aligned, rest.minus(1)}, 2 * lanes);
      body.store(points.first, lanes, head);
      builder.CreateStore(rest, done);
    };
    if (body.address) emitter.when(points.size().is_above(fewest_aligned_vectors * lanes), in_aligned_pairs);
    run({{emitter, builder.CreateLoad(builder.getInt64Ty(), done)}, last_vector.minus(1)}, lanes);
    body.store(last_vector, lanes, tail);
  };
  emitter.when(last_vector.is_below(points.first), [&] { run(points, 1); }, in_vectors);
}

}  // namespace systole::native
