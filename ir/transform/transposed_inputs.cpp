#include "ir/transform/transposed_inputs.h"

#include <algorithm>

#include "ir/analysis/storage.h"
#include "ir/lattice.h"
#include "ir/traverse.h"

namespace systole {
namespace {

/// The subscripts of a read, other than its last, that use the index.
std::vector<size_t> subscripts_across(const Expr& read, IndexId index) {
  std::vector<size_t> found;
  for (size_t at = 0; read.kind == Expr::Kind::Read && at + 1 < read.affine.size(); ++at)
    if (read.affine[at].uses(index)) found.push_back(at);
  return found;
}

template <typename Item>
std::vector<Item> with_last(std::vector<Item> items, size_t moved) {
  std::rotate(items.begin() + moved, items.begin() + moved + 1, items.end());
  return items;
}

class Transposer {
 public:
  explicit Transposer(System& system) : system_(system) {}

  ExprPtr value_of(const Equation& equation) {
    const Expr& value = *equation.value;
    if (value.kind != Expr::Kind::Reduce || value.indices.size() < 2 || contains(value, Expr::Kind::Pick))
      return equation.value;
    std::vector<IndexId> large = equation.indices;
    std::erase_if(large, [&](IndexId index) { return !is_large(system_.indices[index].range.extent()); });
    const auto is_crossed = [&](IndexId index) {
      return any_node(value, [&](const Expr& node) { return !subscripts_across(node, index).empty(); });
    };
    const auto lane =
        std::ranges::find_if(large, [&](IndexId index) { return equation.subscripts.back().uses(index); });
    if (lane == large.end() || !std::ranges::all_of(large, is_crossed)) return equation.value;

    const auto is_obstacle = [&](const Expr& node) {
      const std::vector<size_t> across = subscripts_across(node, *lane);
      if (across.empty()) return false;
      const Variable& variable = system_.variables[node.variable];
      return across.size() > 1 || node.affine.back().uses(*lane) || !variable.is_given() ||
             !variable.guard.is_always() || std::ranges::all_of(large, [&](IndexId it) { return uses(node, it); });
    };
    if (any_node(value, is_obstacle)) return equation.value;
    return rewrite(equation.value, [&](const ExprPtr& node) {
      const std::vector<size_t> across = subscripts_across(*node, *lane);
      if (across.empty()) return node;
      return make_read(copy_of(node->variable, across[0]), node->type, with_last(node->affine, across[0]), node->span);
    });
  }

 private:
  VariableId copy_of(VariableId id, size_t moved) {
    const auto [entry, is_new] = copies_.try_emplace({id, moved}, static_cast<VariableId>(system_.variables.size()));
    if (!is_new) return entry->second;
    const Variable given = system_.variables[id];
    system_.variables.push_back({.name = fmt::format("{} along subscript {}", given.name, moved + 1),
                                 .type = given.type,
                                 .rank = given.rank,
                                 .span = given.span,
                                 .notation = given.for_helper()});
    Equation copy{.variable = entry->second, .span = given.span};
    for (const Range& range : given.box) {
      copy.indices.push_back(static_cast<IndexId>(system_.indices.size()));
      system_.indices.push_back({fmt::format("{}_{}", given.name, copy.indices.size()), range, given.span});
      copy.domain = copy.domain && range.contains(Affine::index(copy.indices.back()));
    }
    copy.subscripts = with_last(as_affines(copy.indices), moved);
    copy.value = make_read(id, given.type, as_affines(copy.indices), given.span);
    system_.equations.push_back(std::move(copy));
    return entry->second;
  }

  System& system_;
  std::map<std::pair<VariableId, size_t>, VariableId> copies_;
};

}  // namespace

System transpose_shared_inputs(System system, const PassOptions& options) {
  if (options.keep_elements) return system;
  Transposer transposer(system);
  for (size_t at = 0, written = system.equations.size(); at < written; ++at) {
    ExprPtr value = transposer.value_of(Equation(system.equations[at]));
    system.equations[at].value = std::move(value);
  }
  return system;
}

}  // namespace systole
