#include "mapping/localize/ranges.h"

#include <algorithm>

#include "ir/analysis/ranges.h"
#include "ir/traverse.h"

namespace systole::mapping {

std::vector<ValueRange> ranges_of(const PreparedSystem& program, const System& system,
                                  const std::optional<Sizes>& sizes) {
  if (std::ranges::none_of(system.variables, is_integer, &Variable::type)) return {};
  const Ranges ranges(system, sizes);
  std::map<uint32_t, ValueRange> partial_results;
  for (const Equation& equation : system.equations)
    any_node(*equation.value, [&](const Expr& node) {
      if (node.kind != Expr::Kind::Reduce) return false;
      const bool is_known = is_integer(node.type) && !operation(node.op).is(Operation::Locates);
      ValueRange& range = partial_results[node.span.begin];
      range = hull(range, is_known ? ranges.of(node) : ValueRange::of(Type::I128));
      return false;
    });
  std::vector<ValueRange> found(program.system.variables.size());
  for (size_t id = 0; id < found.size(); ++id) {
    const Variable& variable = program.system.variables[id];
    if (!is_integer(variable.type)) continue;
    if (id < system.variables.size()) found[id] = ranges.of(VariableId(id));
    if (!program.recurrences[id].accumulator || !partial_results.contains(variable.span.begin)) continue;
    found[id] = partial_results.at(variable.span.begin);
    for (const Definition& definition : program.recurrences[id].definitions)
      if (definition.value->kind == Expr::Kind::Constant)
        found[id] = hull(found[id], ValueRange::only(definition.value->constant.whole()));
  }
  return found;
}

}  // namespace systole::mapping
