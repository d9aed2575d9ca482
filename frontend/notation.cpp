#include "frontend/notation.h"

#include <llvm/Support/ConvertUTF.h>

#include <cctype>
#include <set>

#include "frontend/builtins.h"
#include "frontend/mistakes.h"
#include "frontend/syntax_error.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using syntax::Node;
using syntax::Statement;

std::set<std::string> whole_names(const syntax::File& file) {
  std::set<std::string> names;
  for (const Statement& statement : file) {
    if (statement.kind != Statement::Kind::Equation)
      for (const syntax::Item& item : statement.items) names.insert(item.target.text);
    syntax::walk_statement(statement, [&](const Node& node) {
      if (node.bracket == Node::Bracket::Square) names.insert(node.text);
    });
  }
  return names;
}

size_t character_length(const std::string& text, size_t at) { return llvm::getNumBytesForUTF8(text[at]); }

/// `a_ikb_kj` as `a_ik·b_kj`: the letter before each later underscore starts a new factor.
std::string with_dots(const std::string& name) {
  std::string mended;
  for (size_t at = 0; at < name.size(); at += character_length(name, at)) {
    const size_t next = at + character_length(name, at);
    if (at > name.find('_') + 1 && next < name.size() && name[next] == '_') mended += "·";
    mended += name.substr(at, next - at);
  }
  return mended;
}

void split(const Source& source, const std::set<std::string>& whole, Node& node) {
  const size_t underscore = node.text.rfind('_');
  const bool is_curly = node.bracket == Node::Bracket::Curly;
  if (is_curly && !node.text.ends_with('_'))
    throw mistake(source, node.span, "subscripts in braces follow an underscore")
        .help(fmt::format("write {}_{{...}} or {}[...]", node.text, node.text));
  if (underscore == std::string::npos || (!is_curly && whole.contains(node.text)) || is_reserved(node.text)) return;

  const std::string name = node.text.substr(0, underscore);
  if (name.find('_') != std::string::npos && !whole.contains(name))
    throw juxtaposition(source, node.head, with_dots(node.text))
        .help(fmt::format("for one name, declare '{}' or write its subscripts in square brackets", node.text));

  std::vector<Node> subscripts;
  for (size_t at = underscore + 1; at < node.text.size(); at += character_length(node.text, at)) {
    const Span span{static_cast<uint32_t>(node.head.begin + at),
                    static_cast<uint32_t>(node.head.begin + at + character_length(node.text, at))};
    const bool is_digit = std::isdigit(static_cast<unsigned char>(node.text[at])) != 0;
    subscripts.push_back(
        {is_digit ? Node::Kind::Number : Node::Kind::Reference, std::string(source.text_of(span)), span, span});
  }
  if (!subscripts.empty()) node.bracket = Node::Bracket::Underscore;
  node.operands.insert(node.operands.begin(), subscripts.begin(), subscripts.end());
  if (node.operands.empty()) throw mistake(source, node.head, "expected subscripts after the underscore");
  node.text = name;
  node.head.end = node.head.begin + underscore;
}

}  // namespace

syntax::File split_subscripts(const Source& source, syntax::File file) {
  const std::set<std::string> whole = whole_names(file);
  Mistakes mistakes;
  for (Statement& statement : file)
    mistakes.attempt([&] {
      syntax::walk_statement(statement, [&](Node& node) {
        if (node.kind != Node::Kind::Reference) return;
        split(source, whole, node);
        if (node.operands.size() > limits::dimensions && !function_named(node.text))
          throw mistake(source, node.span, "'{}' has more subscripts than the limit of {}", node.text,
                        limits::dimensions);
      });
    });
  mistakes.raise();
  return file;
}

}  // namespace systole
