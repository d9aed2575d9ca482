#include "frontend/syntax/ambiguity.h"

#include <SysLexer.h>

#include <algorithm>
#include <map>

#include "frontend/builtins.h"
#include "frontend/mistakes.h"
#include "runtime/data/text.h"

namespace systole {
namespace {

using syntax::Node;
using Lexer = SysLexer;

constexpr size_t longest_quotation = 60;

/// The text between two offsets if it is short enough to repeat in a message.
std::string_view quoted(const Source& source, uint32_t begin, uint32_t end) {
  const std::string_view text = source.text_of({begin, end});
  return text.size() <= longest_quotation && text.find_first_of("\r\n") == std::string_view::npos ? text : "...";
}

bool is_one_character(std::string_view name) { return std::ranges::count_if(name, data::starts_character) == 1; }

bool is_prefix(size_t type) {
  return type == Lexer::MINUS || type == Lexer::PLUS || type == Lexer::TILDE || type == Lexer::NOT;
}

bool is_infix(size_t type) {
  return (type >= Lexer::AND && type <= Lexer::COMMA && type != Lexer::NOT && type != Lexer::TILDE) ||
         type == Lexer::IF;
}

/// The tokens that would belong to the expression: up to a `;`, or to the next name of a declaration.
std::span<const Lexeme> expression_part(std::span<const Lexeme> tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool declares = tokens[at].type == Lexer::COMMA && at + 2 < tokens.size() &&
                          (tokens[at + 2].type == Lexer::ASSIGN || tokens[at + 2].type == Lexer::IN);
    if (declares || tokens[at].type == Lexer::SEMICOLON) return tokens.first(at);
  }
  return tokens;
}

/// Whether operands and operators take turns, starting with an operand. In prose they don't.
bool alternates(std::span<const Lexeme> tokens) {
  size_t previous = Lexer::SLASH;
  for (const Lexeme& token : tokens) {
    const bool is_operand = ends_operand(token.type) && !is_closer(token.type);
    const bool opens_subscripts = is_opener(token.type) && (previous == Lexer::NAME || is_closer(previous));
    const bool fits = ends_operand(previous) ? is_infix(token.type) || is_closer(token.type) || opens_subscripts
                                             : is_operand || is_prefix(token.type) || token.type == Lexer::LPAREN;
    if (!fits) return false;
    previous = token.type;
  }
  return std::ranges::any_of(tokens, ends_operand, &Lexeme::type);
}

bool is_bare(const Node& node, Node::Kind kind) { return node.kind == kind && !node.is_bracketed; }

bool is_bare_operator(const Node& node, std::string_view text) {
  return (is_bare(node, Node::Kind::Binary) || is_bare(node, Node::Kind::Unary)) && node.text == text;
}

bool is_bitwise(const Node& node) {
  return is_bare_operator(node, "&") || is_bare_operator(node, "|") || is_bare_operator(node, "xor");
}

/// The node's text with brackets around each of the parts, which are in order.
std::string bracketed(const Source& source, const Node& node, std::initializer_list<Span> parts) {
  std::string text;
  uint32_t done = node.span.begin;
  for (const Span& part : parts) {
    text += fmt::format("{}({})", quoted(source, done, part.begin), quoted(source, part.begin, part.end));
    done = part.end;
  }
  return text + std::string(quoted(source, done, node.span.end));
}

/// A binary operator's two sides, with any brackets around them.
Span left_of(const Source& source, const Node& node) {
  const std::string_view text = source.text_of({node.span.begin, node.head.begin});
  return {node.span.begin, static_cast<uint32_t>(node.span.begin + text.find_last_not_of(" \t") + 1)};
}

Span right_of(const Source& source, const Node& node) {
  const std::string_view text = source.text_of({node.head.end, node.span.end});
  return {static_cast<uint32_t>(node.head.end + text.find_first_not_of(" \t")), node.span.end};
}

Error two_readings(const Source& source, const Node& node, const std::string& one, const std::string& other) {
  return mistake(source, node.span, "'{}' can be read in two ways", quoted(source, node.span.begin, node.span.end))
      .help(fmt::format("write {} or {}", one, other));
}

/// `not` takes all up to the next `and`, but in C and in logic it takes one operand. Before a lone comparison or `xor`
/// that makes no difference to bools, and Python's `not x & 1 == 0` is taken at its word.
void check_not(const Source& source, const Node& node) {
  const bool is_word = source.text_of(node.head) == "not";
  const Node* doubtful = nullptr;
  const Node* first = &node.operands[0];
  for (; is_bare(*first, Node::Kind::Binary) || (!is_word && is_bare(*first, Node::Kind::Chain));
       first = &first->operands[0]) {
    if (first->kind == Node::Kind::Binary && (doubtful || first->text != "xor")) doubtful = first;
  }
  if (!doubtful) return;
  throw two_readings(source, node, bracketed(source, node, {{node.span.begin, left_of(source, *doubtful).end}}),
                     bracketed(source, node, {node.operands[0].span}));
}

/// `xor` is a bit operation and so binds tighter than `and`, but in Boolean algebra ∧ is the product and ⊕ the sum.
void check_and(const Source& source, const Node& node) {
  for (const Node& operand : node.operands) {
    const Node* sum = &operand;
    while (is_bare_operator(*sum, "not")) sum = &sum->operands[0];
    if (!is_bare_operator(*sum, "xor")) continue;
    const Span product = &operand == &node.operands[0] ? Span{right_of(source, *sum).begin, node.span.end}
                                                       : Span{node.span.begin, left_of(source, *sum).end};
    throw two_readings(source, node, bracketed(source, node, {product}), bracketed(source, node, {operand.span}));
  }
}

/// A bit operation between two comparisons would be the middle of one chain.
void check_chain(const Source& source, const Node& node) {
  for (size_t at = 2; at + 2 < node.operands.size(); at += 2) {
    const Node& middle = node.operands[at];
    if (!is_bitwise(middle)) continue;
    throw two_readings(
        source, node,
        bracketed(source, node,
                  {{node.span.begin, left_of(source, middle).end}, {right_of(source, middle).begin, node.span.end}}),
        bracketed(source, node, {middle.span}));
  }
}

/// `%` binds as `*` does, but in print a `mod` often takes all that is before it.
void check_sum(const Source& source, const Node& node) {
  const Node& last = node.operands[1];
  if (!is_bare_operator(last, "%") || source.text_of(last.head).ends_with('%')) return;
  throw two_readings(source, node, bracketed(source, node, {{node.span.begin, left_of(source, last).end}}),
                     bracketed(source, node, {last.span}));
}

bool is_whole_number(const Node& node) {
  return node.kind == Node::Kind::Number && std::ranges::all_of(node.text, data::is_digit);
}

}  // namespace

SlashComments::SlashComments(const Source& source, std::span<const Lexeme> tokens) : source_(source) {
  for (const Lexeme& token : tokens) {
    if (token.type == Lexer::NAME) names_.insert(source.text_of(token.span));
    if (token.type == Lexer::INPUT) implies_inputs_ = false;
  }
}

bool SlashComments::may_be_operand(std::string_view name, bool has_brackets) const {
  if (function_named(name) || reduction_named(name)) return has_brackets;
  if (names_.contains(name) || is_builtin_constant(name) || name == "π") return true;
  const std::string_view stem = name.substr(0, name.find('_'));
  const bool is_implied_size = name.starts_with('N') && is_one_character(name.substr(1));
  return names_.contains(stem) || is_implied_size || (implies_inputs_ && (has_brackets || is_one_character(stem)));
}

std::optional<Error> SlashComments::after(const Lexeme& operand) const {
  std::string_view rest = std::string_view(source_.text).substr(operand.span.end);
  rest = rest.substr(0, rest.find_first_of("#\r\n"));
  const size_t slashes = rest.find("//");
  if (slashes == std::string_view::npos) return std::nullopt;

  const Source comment{source_.name, std::string(rest.substr(slashes + 2))};
  const std::vector<Lexeme> all = lex(comment);
  const std::span<const Lexeme> tokens = expression_part(all);
  if (!alternates(tokens)) return std::nullopt;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool has_brackets = at + 1 < tokens.size() && is_opener(tokens[at + 1].type);
    if (tokens[at].type == Lexer::NAME && !may_be_operand(comment.text_of(tokens[at].span), has_brackets))
      return std::nullopt;
  }
  const auto begin = static_cast<uint32_t>(operand.span.end + slashes);
  const std::string_view text = quoted(comment, tokens.front().span.begin, tokens.back().span.end);
  return mistake(source_, {begin, begin + 2}, "'//' can be read in two ways here: as a division or as a comment")
      .help(
          fmt::format("to divide, write / {}, which rounds integers down; for floats, put floor(...) around it", text))
      .help(fmt::format("for a comment, write # {}", text));
}

void require_clear_grouping(const Source& source, const Node& expression) {
  if (expression.kind == Node::Kind::Unary && expression.text == "not") check_not(source, expression);
  if (expression.kind == Node::Kind::Binary && expression.text == "and") check_and(source, expression);
  if (expression.kind == Node::Kind::Binary && (expression.text == "+" || expression.text == "-"))
    check_sum(source, expression);
  if (expression.kind == Node::Kind::Chain) check_chain(source, expression);
}

void require_clear_product(const Source& source, const Node& product) {
  const Node& left = product.operands[0];
  const auto is_applied = [](const Node& node) {
    return node.form == Node::Form::Prefix && node.kind != Node::Kind::Reduction;
  };
  const Node* last = &left;
  while (is_bare_operator(*last, "*") || is_bare(*last, Node::Kind::Unary)) last = &last->operands.back();
  const Span first = left_of(source, product);
  if (is_bare_operator(left, "/") || is_bare_operator(left, "%"))
    throw two_readings(source, product, bracketed(source, product, {{right_of(source, left).begin, product.span.end}}),
                       bracketed(source, product, {first}));
  if (is_applied(*last) && !(last->is_bracketed && last->text != "/") && !is_applied(product.operands[1])) {
    const auto begin = static_cast<uint32_t>(source.text.find_first_not_of(' ', last->head.end));
    throw two_readings(source, product, bracketed(source, product, {{begin, product.span.end}}),
                       bracketed(source, product, {{last->span.begin, first.end}}));
  }
}

std::set<std::string> subscript_names(const syntax::File& file) {
  using Kind = syntax::Statement::Kind;
  std::set<std::string> names;
  for (const syntax::Statement& statement : file) {
    for (const syntax::Item& item : statement.items) {
      if (statement.kind == Kind::Param || statement.kind == Kind::Index ||
          (statement.kind == Kind::Const && is_whole_number(*item.value)))
        names.insert(item.target.text);
    }
    syntax::walk_statement(statement, [&](const Node& node) {
      const bool is_element = node.kind == Node::Kind::Reference && !function_of(node);
      if (!is_element && node.kind != Node::Kind::Reduction) return;
      for (const Node& subscript : is_element ? node.operands : node.operands[0].operands)
        if (subscript.is_bare_name()) names.insert(subscript.text);
    });
  }
  return names;
}

void require_clear_offsets(const Source& source, const syntax::Statement& statement,
                           const std::set<std::string>& subscript_names) {
  std::map<uint32_t, const Node*> elements;  // By where they end.
  std::map<uint32_t, const Node*> offsets;   // By where they begin.
  syntax::walk_statement(statement, [&](const Node& node) {
    if (is_whole_number(node) || (node.is_bare_name() && subscript_names.contains(node.text)))
      offsets[node.span.begin] = &node;
    const bool ends_in_index = node.bracket == Node::Bracket::Underscore && node.operands.back().is_bare_name() &&
                               node.operands.back().span.end == node.span.end;
    if (ends_in_index && source.text[node.head.end] == '_') elements[node.span.end] = &node;
  });
  syntax::walk_statement(statement, [&](const Node& node) {
    if (node.form == Node::Form::Beside) offsets.erase(node.span.begin);
  });
  syntax::walk_statement(statement, [&](const Node& sum) {
    const bool is_sum = sum.kind == Node::Kind::Binary && (sum.text == "+" || sum.text == "-");
    if (!is_sum || !elements.contains(sum.head.begin) || !offsets.contains(sum.head.end)) return;
    const Node& element = *elements.at(sum.head.begin);
    const Node& offset = *offsets.at(sum.head.end);
    std::string subscripts;
    for (const Node& subscript : element.operands) subscripts += (subscripts.empty() ? "" : ",") + subscript.text;
    const Span whole{element.span.begin, offset.span.end};
    throw mistake(source, whole, "'{}' can be read in two ways", source.text_of(whole))
        .help(fmt::format("write {}_{{{}{}{}}} or {} {} {}", element.text, subscripts, sum.text, offset.text,
                          source.text_of(element.span), sum.text, offset.text));
  });
}

}  // namespace systole
