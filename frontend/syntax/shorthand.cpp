#include "frontend/syntax/shorthand.h"

#include <algorithm>
#include <map>

#include "frontend/builtins.h"
#include "frontend/mistakes.h"
#include "frontend/syntax/logarithms.h"

namespace systole {
namespace {

using syntax::Item;
using syntax::Node;
using syntax::Statement;
using Names = std::set<std::string>;

bool is_equation(const Statement& statement) { return statement.kind == Statement::Kind::Equation; }
bool has(const syntax::File& file, Statement::Kind kind) {
  return std::ranges::count(file, kind, &Statement::kind) > 0;
}
Node name_like(const Node& node) { return {Node::Kind::Reference, node.text, node.head, node.head}; }

void add_rows(const Source& source, syntax::File& file, const Statement& whole, Item item) {
  Statement equation{
      .span = whole.span, .guard = whole.guard, .states_range = whole.states_range, .is_otherwise = whole.is_otherwise};
  if (item.value->kind != Node::Kind::Cases || item.value->is_bracketed || whole.is_otherwise) {
    equation.items.push_back(std::move(item));
    return file.push_back(std::move(equation));
  }
  for (Node& row : item.value->operands) {
    if (row.operands.size() == 1 && row.text != "otherwise" && item.value->operands.size() > 1)
      throw mistake(source, row.span, "this case has no condition").help("add one, or 'otherwise'");
    file.push_back(equation);
    file.back().items.push_back({item.target, std::move(row.operands[0])});
    file.back().states_range = true;
    file.back().is_otherwise = row.text == "otherwise";
    if (row.operands.size() > 1) file.back().guard = conjunction(whole.guard, std::move(row.operands[1]));
  }
}

/// The condition without those of its `and`ed parts that name one of the indices.
std::optional<Node> without(const Node& condition, const Names& indices) {
  if (condition.kind == Node::Kind::Binary && condition.text == "and") {
    std::optional<Node> first = without(condition.operands[0], indices);
    std::optional<Node> second = without(condition.operands[1], indices);
    return second ? conjunction(std::move(first), *std::move(second)) : first;
  }
  const auto is_foreign = [&](const std::string& name) { return indices.contains(name); };
  return std::ranges::any_of(bare_names_in(condition), is_foreign) ? std::nullopt : std::optional(condition);
}

/// Of `H_{k0} = H_{0l} = 0 for k ≤ n and l ≤ m`, each left side takes the conditions on its own indices.
Statement with_own_conditions(const Statement& whole, const Node& target) {
  Statement own{.span = whole.span, .states_range = whole.states_range, .is_otherwise = whole.is_otherwise};
  Names foreign;
  for (const Item& item : whole.items) foreign.merge(bare_names_in(item.target));
  const Names mine = bare_names_in(target);
  std::erase_if(foreign, [&](const std::string& name) { return mine.contains(name) || syntax::is_size_name(name); });
  if (whole.guard) own.guard = foreign.empty() ? whole.guard : without(*whole.guard, foreign);
  return own;
}

syntax::File one_equation_each(const Source& source, syntax::File file) {
  syntax::File expanded;
  for (Statement& statement : file) {
    if (!is_equation(statement)) {
      expanded.push_back(std::move(statement));
      continue;
    }
    for (const Item& item : statement.items)
      add_rows(source, expanded, with_own_conditions(statement, item.target), item);
  }
  return expanded;
}

void rename(syntax::File& file, const std::string& name, size_t rank, const std::string& new_name, bool keeps_type) {
  for (Statement& statement : file) {
    const auto typed = std::ranges::find(statement.items, name, [](const Item& item) { return item.target.text; });
    if (statement.kind == Statement::Kind::Var && typed != statement.items.end()) {
      Item twin = *typed;
      twin.target.text = new_name;
      keeps_type ? statement.items.push_back(twin) : void(*typed = twin);
    } else if (statement.kind != Statement::Kind::Var) {
      syntax::walk_statement(statement, [&](Node& node) {
        if (node.kind == Node::Kind::Reference && node.text == name && node.operands.size() == rank)
          node.text = new_name;
      });
    }
  }
}

/// A name may have a superscript as a recurrence's variable, and none as its output or input.
void part_namesakes(syntax::File& file) {
  std::map<std::string, std::set<size_t>> defined;
  std::map<std::string, size_t> closed;   // The rank of the output.
  std::map<std::string, size_t> started;  // The rank of the variable.
  for (const Statement& statement : file) {
    if (!is_equation(statement)) continue;
    const Node& target = statement.items[0].target;
    const Node& value = *statement.items[0].value;
    defined[target.text].insert(target.operands.size());
    if (value.kind != Node::Kind::Reference || value.text != target.text) continue;
    if (value.operands.size() > target.operands.size()) closed[target.text] = target.operands.size();
    if (value.operands.size() < target.operands.size()) started[target.text] = target.operands.size();
  }
  Names outputs;
  for (const Statement& statement : file)
    if (statement.kind == Statement::Kind::Output)
      for (const Item& item : statement.items) outputs.insert(item.target.text);
  for (const auto& [name, rank] : started)
    if (defined[name].size() == 1) rename(file, name, rank, name + "_next", false);
  for (const auto& [name, rank] : closed) {
    if (defined[name].size() != 2) continue;
    rename(file, name, rank, name + std::string(output_suffix), !outputs.contains(name));
  }
}

class BoundFinder {
 public:
  explicit BoundFinder(const syntax::File& file) : given_(given_names(file)) {
    for (const Statement& statement : file) {
      for (const Node& subscript : is_equation(statement) ? statement.items[0].target.operands : std::vector<Node>{}) {
        indices_.merge(bare_names_in(subscript));
        alone_.insert(subscript.text);
      }
      for (const Item& item : statement.items)
        for (const Node& dimension : item.target.operands)
          if (!is_equation(statement) && dimension.is_bare_name()) reduced_.insert(dimension.text);
      syntax::walk_statement(statement, [&](const Node& node) {
        if (node.kind == Node::Kind::Reduction) reduced_.merge(bare_names_in(node.operands[0]));
      });
    }
    indices_.insert(reduced_.begin(), reduced_.end());
    for (const Statement& statement : file) {
      if (!is_equation(statement)) continue;
      left_ = bare_names_in(statement.items[0].target);
      if (statement.guard) in_guard(*statement.guard);
      syntax::walk(*statement.items[0].value, [&](const Node& node) {
        if (node.kind == Node::Kind::Reduction && node.operands.size() > 2) in_guard(node.operands[2]);
        if (node.kind == Node::Kind::Cases)
          for (const Node& row : node.operands)
            if (row.operands.size() > 1) in_guard(row.operands[1]);
        if (syntax::is_element(node))
          for (const Node& subscript : node.operands) consider(subscript, false);
      });
    }
  }

  std::vector<Item> bounds() && { return std::move(bounds_); }
  bool is_index(const std::string& name) const { return indices_.contains(name) || given_.contains(name); }

 private:
  /// A comparison of an index with no data in it is a range.
  void in_guard(const Node& guard) {
    syntax::walk(guard, [&](const Node& chain) {
      if (chain.kind != Node::Kind::Chain) return;
      bool has_data = false;
      syntax::walk(chain, [&](const Node& node) { has_data = has_data || syntax::is_element(node); });
      if (!has_data &&
          std::ranges::any_of(bare_names_in(chain), [&](const std::string& name) { return indices_.contains(name); }))
        consider(chain, true);
    });
  }

  void consider(const Node& part, bool is_range) {
    syntax::walk(part, [&](const Node& node) {
      const std::string& name = node.text;
      if (!node.is_bare_name() || left_.contains(name) || reduced_.contains(name) || given_.contains(name) ||
          is_reserved(name))
        return;
      if (name.starts_with('N') && indices_.contains(name.substr(1))) return;
      if (!syntax::is_size_name(name) && (!is_range || name == "i" || name == "j" ||
                                          (indices_.contains(name) && (name == "k" || alone_.contains(name)))))
        return;
      given_.insert(name);
      bounds_.push_back({name_like(node)});
    });
  }

  Names given_;
  Names indices_;  ///< The names on left sides, and those of `reduced_`.
  Names alone_;    ///< Those that are a whole subscript there.
  Names reduced_;  ///< The names that a reduction or a declaration uses as an index.
  Names left_;     ///< On the left side of the equation at hand.
  std::vector<Item> bounds_;
};

/// Makes the variables complex if no type is declared.
void find_imaginary_unit(syntax::File& file) {
  std::optional<Node> unit;
  for (Statement& statement : file)
    syntax::walk_statement(statement, [&](Node& call) {
      if (!is_printed_exponential(call)) return;
      syntax::walk(call, [&](Node& node) {
        if (!node.is_bare_name() || node.text != "i") return;
        node.text = "imag";
        unit = node;
      });
    });
  if (!unit || has(file, Statement::Kind::Var) || has(file, Statement::Kind::Output)) return;
  unit->text = "c128";
  Statement types{.kind = Statement::Kind::Var, .span = unit->span, .type = unit};
  Names typed;
  for (const Statement& statement : file)
    if (is_equation(statement) && typed.insert(statement.items[0].target.text).second)
      types.items.push_back({name_like(statement.items[0].target)});
  file.push_back(std::move(types));
}

}  // namespace

bool is_printed_exponential(const Node& node) {
  if (node.kind != Node::Kind::Reference || node.text != "exp") return false;
  bool is_printed = node.in_round == 0;
  syntax::walk(node, [&](const Node& part) { is_printed = is_printed || part.form == Node::Form::Beside; });
  return is_printed;
}

syntax::File expand_shorthand(const Source& source, syntax::File file) {
  file = one_equation_each(source, std::move(file));
  for (Statement& statement : file)
    for (Item& item : statement.items)
      if (item.value) correct_rounded_logarithms(source, *item.value);
  part_namesakes(file);
  BoundFinder finder(file);
  if (!finder.is_index("i")) find_imaginary_unit(file);
  std::vector<Item> bounds = std::move(finder).bounds();
  if (!bounds.empty() && !has(file, Statement::Kind::Param))
    file.push_back({.kind = Statement::Kind::Param, .items = std::move(bounds), .states_range = true});
  return file;
}

}  // namespace systole
