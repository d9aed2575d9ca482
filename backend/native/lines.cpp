#include "backend/native/lines.h"

namespace systole::native {

void emit_line(Emitter& emitter, const RunTimeInterval& points, int lanes, const LineBody& body) {
  lowering::Builder& builder = emitter.builder();
  const auto run = [&](const RunTimeInterval& firsts, int width) {
    for_each(emitter, firsts, width, [&](Number first) { body.store(first, width, body.evaluate(first, width)); });
  };
  if (lanes == 1) return run(points, 1);
  const Number last_vector = points.end().minus(lanes);
  const auto in_vectors = [&] {
    const Values tail = body.evaluate(last_vector, lanes);
    if (body.address) {
      const Values head = body.evaluate(points.first, lanes);
      const Number place(emitter, builder.CreatePtrToInt(body.address(points.first), builder.getInt64Ty()));
      const Number aligned = points.first.plus(lanes).minus(place.over(body.bytes).modulo(lanes));
      const Number pairs = last_vector.minus(aligned).plus(lanes - 1).at_least(0).over(2 * lanes);
      const Number rest = aligned.plus(pairs.times(2 * lanes));
      run({aligned, rest.minus(1)}, 2 * lanes);
      emitter.when(rest.is_below(last_vector), [&] { run(RunTimeInterval::of(rest), lanes); });
      body.store(points.first, lanes, head);
    } else {
      run({points.first, last_vector.minus(1)}, lanes);
    }
    body.store(last_vector, lanes, tail);
  };
  emitter.when(last_vector.is_below(points.first), [&] { run(points, 1); }, in_vectors);
}

}  // namespace systole::native
