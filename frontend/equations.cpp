#include "frontend/equations.h"

#include <fmt/ranges.h>

#include <set>

#include "frontend/subscripts.h"
#include "frontend/typing.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using syntax::Node;
using syntax::Statement;

VariableId defined_variable(const Scope& scope, const Node& target) {
  const Symbol& symbol = *scope.find(target.text);
  if (symbol.kind != Symbol::Kind::Variable || scope.system.variables[symbol.id].is_given())
    throw mistake(scope.source(), target.head, "'{}' is {}, so no equation can define it", target.text,
                  scope.describe(symbol))
        .note("it is declared here", scope.source().place_of(symbol.span));
  return scope.resolve(target).id;
}

std::vector<IndexId> indices_in(const Scope& scope, const Node& target) {
  std::set<IndexId> indices;
  syntax::walk(target, [&](const Node& node) {
    const Symbol* symbol = node.is_bare_name() ? scope.find(node.text) : nullptr;
    if (symbol && symbol->kind == Symbol::Kind::Index) indices.insert(symbol->id);
  });
  if (indices.size() > limits::dimensions)
    throw scope.error(target, "the left side has more indices than the limit of {}", limits::dimensions);
  return {indices.begin(), indices.end()};
}

Equation read_equation(Scope& scope, const Statement& statement) {
  const auto& [target, value] = statement.items[0];
  Equation equation{.variable = defined_variable(scope, target), .span = statement.span, .left = target.span};
  scope.bound = equation.indices = indices_in(scope, target);
  for (const Node& subscript : target.operands)
    equation.subscripts.push_back(read_affine(scope, subscript, "a subscript on the left"));
  equation.value = typed_expression(scope, *value, scope.system.variables[equation.variable].type);
  equation.domain = ranges_of(scope.system, equation.indices);
  if (statement.guard) equation.domain = std::move(equation.domain) && read_guard(scope, *statement.guard);
  return equation;
}

/// A mistake inside a name such as `row_max` most likely comes from its letters being read as subscripts.
Error with_underscore_note(const Source& source, const Statement& statement, Error error) {
  const Place at = *error.diagnostics().back().place;
  syntax::walk_statement(statement, [&](const Node& node) {
    if (node.bracket != Node::Bracket::Underscore || node.operands.size() < 3) return;
    const Place name = source.place_of(node.span);
    if (name.line != at.line || at.column < name.column || at.column >= name.column + name.width) return;
    error =
        std::move(error).note(fmt::format("each letter after the underscore in '{}' is a subscript, unless the "
                                          "whole name is declared or followed by '['",
                                          source.text_of(node.span)));
  });
  return error;
}

}  // namespace

System read_equations(Scope scope, const syntax::File& file) {
  Mistakes mistakes;
  std::set<std::string> unknown_names;
  for (const Statement& statement : file) {
    if (statement.kind != Statement::Kind::Equation) continue;
    try {
      scope.system.equations.push_back(read_equation(scope, statement));
    } catch (const Error& error) {
      const std::string& message = error.diagnostics()[0].message;
      if (message.starts_with("unknown name") && !unknown_names.insert(message).second) continue;
      mistakes.add(with_underscore_note(scope.source(), statement, error));
    }
  }
  mistakes.raise();
  if (scope.system.equations.empty())
    throw mistake(scope.source(), {}, "there are no equations")
        .help("a recurrence is written like: s[i] = s[i-1] + x[i]");
  return std::move(scope.system);
}

}  // namespace systole
