#include "frontend/syntax/parse.h"

#include <SysLexer.h>
#include <SysParser.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "frontend/mistakes.h"
#include "frontend/syntax/ambiguity.h"
#include "frontend/syntax/conditions.h"
#include "frontend/syntax/idioms.h"
#include "frontend/syntax/logarithms.h"
#include "frontend/syntax/notation.h"
#include "frontend/syntax/syntax_error.h"
#include "frontend/syntax/tokens.h"

namespace systole {
namespace {

using syntax::Item;
using syntax::Node;
using syntax::nodes;
using syntax::Statement;
using Parser = SysParser;

/// All parsers share ANTLR's tables of predictions, and its own locks don't cover every change to those.
std::mutex predicting;

/// The ASCII spelling of the operators that have several.
std::string_view spelling_of(size_t type, std::string_view written) {
  static const std::map<size_t, std::string_view> spellings{
      {Parser::AND, "and"}, {Parser::OR, "or"},    {Parser::NOT, "not"},  {Parser::XOR, "xor"}, {Parser::TIMES, "*"},
      {Parser::MINUS, "-"}, {Parser::SLASH, "/"},  {Parser::NE, "!="},    {Parser::LE, "<="},   {Parser::GE, ">="},
      {Parser::EQ, "=="},   {Parser::BESIDE, "*"}, {Parser::PERCENT, "%"}};
  const auto found = spellings.find(type);
  return found == spellings.end() ? written : found->second;
}

/// `⌈x⌉` is `-⌊-x⌋`, and the inner sign must come before any division that rounds.
Node negated(Node value) {
  if (value.kind != Node::Kind::Binary || value.text.find_first_of("+-/") != 0 || has_a_base(value)) {
    const Span span = value.span;
    return unary("-", std::move(value), span);
  }
  value.operands[0] = negated(std::move(value.operands[0]));
  if (value.text != "/") value.operands[1] = negated(std::move(value.operands[1]));
  return value;
}

/// Parses the tokens of one statement and turns ANTLR's tree into ours.
class TreeBuilder {
 public:
  TreeBuilder(const Source& source, const std::vector<Lexeme>& tokens)
      : source_(source),
        tokens_(tokens),
        token_source_(antlr_tokens(tokens)),
        stream_(&token_source_),
        parser_(&stream_) {
    parser_.removeErrorListeners();
    parser_.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
    parser_.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
  }

  Statement whole_statement() {
    Parser::StatementContext* tree = parsed(&Parser::statement);
    Statement result = statement(tree);
    result.span = {tokens_.front().span.begin, tokens_.back().span.end};
    result.is_displayed = std::ranges::any_of(tokens_, &Lexeme::is_displayed);
    return result;
  }

  Node whole_expression() { return expr(parsed(&Parser::loneExpr)->expr()); }

 private:
  static std::vector<std::unique_ptr<antlr4::Token>> antlr_tokens(const std::vector<Lexeme>& tokens) {
    std::vector<std::unique_ptr<antlr4::Token>> result;
    result.reserve(tokens.size() + 1);
    for (const Lexeme& token : tokens) result.push_back(std::make_unique<antlr4::CommonToken>(token.type));
    result.push_back(std::make_unique<antlr4::CommonToken>(antlr4::Token::EOF));
    return result;
  }

  template <typename Context>
  Context* parsed(Context* (Parser::*rule)()) {
    try {
      const std::scoped_lock lock(predicting);
      return (parser_.*rule)();
    } catch (const antlr4::ParseCancellationException& cancelled) {
      size_t at = parser_.getCurrentToken()->getTokenIndex();
      try {
        std::rethrow_if_nested(cancelled);
      } catch (const antlr4::RecognitionException& cause) {
        at = cause.getOffendingToken()->getTokenIndex();
      }
      throw syntax_error(source_, tokens_, at);
    }
  }

  const Lexeme& typed(const antlr4::Token* token) const { return tokens_[token->getTokenIndex()]; }
  Span span(const antlr4::Token* token) const { return typed(token).span; }
  Span span(const antlr4::ParserRuleContext* tree) const { return {span(tree->start).begin, span(tree->stop).end}; }

  Node node(Node::Kind kind, const antlr4::ParserRuleContext* tree, const antlr4::Token* head,
            std::vector<Node> operands = {}) const {
    return {kind, std::string(spelling_of(head->getType(), typed(head).text)), span(tree), span(head),
            std::move(operands)};
  }

  Node name(antlr4::tree::TerminalNode* tree) const {
    const Lexeme& token = typed(tree->getSymbol());
    Node result{Node::Kind::Reference,
                token.text == "π"   ? "pi"
                : token.text == "∞" ? "inf"
                                    : token.text,
                token.span, token.span};
    if (token.is_whole) result.form = Node::Form::Whole;
    return result;
  }

  Statement statement(Parser::StatementContext* tree) const {
    if (auto* params = tree->params())
      return {Statement::Kind::Param, {}, names(params->NAME()), {}, guard(params->guard())};
    if (auto* vars = tree->vars()) return {Statement::Kind::Var, {}, names(vars->NAME()), type(vars->annotation())};
    if (auto* indices = tree->indices()) return {Statement::Kind::Index, {}, index_items(indices)};
    Statement result;
    if (auto* consts = tree->consts()) {
      result.kind = Statement::Kind::Const;
      for (auto* each : consts->constant())
        result.items.push_back({declarator(each->declarator()), value(each->value())});
    } else if (auto* ports = tree->ports()) {
      result.kind = ports->INPUT() ? Statement::Kind::Input : Statement::Kind::Output;
      for (auto* each : ports->declarator()) result.items.push_back({declarator(each)});
      result.type = type(ports->annotation());
      result.guard = guard(ports->guard());
    } else {
      return equation(tree->equation());
    }
    return result;
  }

  Statement equation(Parser::EquationContext* tree) const {
    std::vector<Node> sides = nodes(reference(tree->reference()));
    if (tree->raised()) sides[0] = raised(std::move(sides[0]), tree->raised());
    for (auto* each : tree->expr()) sides.push_back(expr(each));
    Statement result;
    for (size_t at = 0; at + 1 < sides.size(); ++at) {
      const Node& base = sides[at].kind == Node::Kind::Raised ? sides[at].operands[0] : sides[at];
      if (at > 0 && (base.kind != Node::Kind::Reference || base.bracket == Node::Bracket::None) &&
          !looks_subscripted(base.text))
        throw mistake(source_, span(tree->ASSIGN(at)->getSymbol()), "a statement has one '='")
            .help("compare with '==', and separate statements with ';'");
      result.items.push_back({std::move(sides[at]), sides.back()});
    }
    if (auto* clause = tree->clause()) {
      result.is_otherwise = clause->OTHERWISE() != nullptr;
      result.guard = conditions(clause->conditions(), clause->IF() == nullptr);
      result.states_range = !clause->IF() || std::ranges::count(tokens_, size_t{Parser::ELLIPSIS}, &Lexeme::type) > 0;
      if (!result.states_range)
        syntax::walk(*result.guard, [&](const Node& part) {
          result.states_range |= is_below_one(part) && source_.text_of(part.operands[1].head) == "=";
        });
    }
    return result;
  }

  std::vector<Item> names(const std::vector<antlr4::tree::TerminalNode*>& trees) const {
    std::vector<Item> items;
    items.reserve(trees.size());
    for (auto* tree : trees) items.push_back({name(tree)});
    return items;
  }

  /// A range belongs to all the names since the range before.
  std::vector<Item> index_items(Parser::IndicesContext* tree) const {
    std::vector<Item> items;
    size_t waiting = 0;
    for (auto* each : tree->indexName()) {
      items.push_back({name(each->NAME())});
      for (; each->IN() && waiting < items.size(); ++waiting)
        items[waiting].value = range(each->expr(0), each->expr(1));
    }
    if (waiting == items.size()) return items;
    const Node& last = items.back().target;
    throw mistake(source_, last.span, "the index '{}' has no range", last.text)
        .help(fmt::format("write: {} in 1..n", last.text));
  }

  std::optional<Node> type(Parser::AnnotationContext* tree) const {
    return tree ? std::optional(name(tree->NAME())) : std::nullopt;
  }

  Node range(Parser::ExprContext* first, Parser::ExprContext* last) const {
    const Span whole{span(first).begin, span(last).end};
    return {Node::Kind::Range, "..", whole, whole, nodes(expr(first), expr(last))};
  }

  Node declarator(Parser::DeclaratorContext* tree) const {
    Node result = name(tree->NAME());
    result.span = span(tree);
    for (auto* each : tree->dimension())
      result.operands.push_back(each->DOTS() ? range(each->expr(0), each->expr(1)) : expr(each->expr(0)));
    return result;
  }

  Node value(Parser::ValueContext* tree) const {
    if (tree->expr()) return expr(tree->expr());
    Node list = node(Node::Kind::List, tree, tree->start);
    for (auto* each : tree->value()) list.operands.push_back(value(each));
    return list;
  }

  std::optional<Node> guard(Parser::GuardContext* tree) const {
    return tree ? conditions(tree->conditions(), false) : std::nullopt;
  }

  std::optional<Node> conditions(Parser::ConditionsContext* tree, bool is_range) const {
    if (!tree) return std::nullopt;
    std::vector<Node> items;
    for (auto* each : tree->condition())
      items.push_back(each->expr() ? expr(each->expr()) : node(Node::Kind::Operator, each, each->start));
    return join_conditions(source_, std::move(items), is_range);
  }

  void append(std::vector<Node>& operands, Parser::ArgumentsContext* tree) const {
    if (!tree) return;
    for (auto* each : tree->expr()) operands.push_back(expr(each));
  }

  Node reference(Parser::ReferenceContext* tree) const {
    Node result = name(tree->NAME());
    result.span = span(tree);
    for (auto* arguments : {tree->braced, tree->square, tree->round}) append(result.operands, arguments);
    result.in_round = tree->round ? static_cast<int>(tree->round->expr().size()) : 0;
    if (tree->braced) result.text = typed(tree->start).text;
    result.bracket = tree->braced   ? Node::Bracket::Curly
                     : tree->square ? Node::Bracket::Square
                     : tree->round  ? Node::Bracket::Round
                                    : Node::Bracket::None;
    if (result.text == "⌈" && result.operands.size() == 1)
      return unary("-", call("floor", nodes(negated(std::move(result.operands[0]))), result.span, result.head),
                   result.head);
    if (tree->guard() && !tree->body)
      throw mistake(source_, result.span, "only a reduction has a guard in its brackets")
          .help(std::string(reduction_form));
    if (!tree->body) return result;
    Node indices{Node::Kind::List, "[", span(tree->square), span(tree->square), std::move(result.operands)};
    result.kind = Node::Kind::Reduction;
    result.operands = nodes(std::move(indices), expr(tree->body));
    if (tree->guard()) result.operands.push_back(*guard(tree->guard()));
    return result;
  }

  Node raised(Node base, Parser::RaisedContext* tree) const {
    const Span whole{span(static_cast<antlr4::ParserRuleContext*>(tree->parent)).begin, span(tree).end};
    Node result = node(Node::Kind::Raised, tree, tree->start, nodes(std::move(base)));
    result.span = whole;
    append(result.operands, tree->arguments());
    return result;
  }

  /// `log x`, `log_2 x` and `sin^2 x`.
  Node applied(Parser::AppliedContext* tree) const {
    Node result = node(Node::Kind::Reference, tree, tree->start, nodes(expr(tree->expr())));
    result.bracket = Node::Bracket::Round;
    const bool has_brackets = result.operands[0].is_bracketed;
    const Span whole = result.span;
    const Span head = result.head;
    if (auto* base = tree->limits()->lower) {
      if (result.text != "log") throw mistake(source_, span(base), "'{}' takes no subscript", result.text);
      result = with_base(std::move(result), *conditions(base, false));
    }
    if (auto* exponent = tree->limits()->upper) {
      if (exponent->start->getType() == Parser::MINUS)
        throw mistake(source_, span(exponent), "a function's inverse can't be read");
      result = call("pow", nodes(std::move(result), expr(exponent)), whole, head);
    }
    if (!has_brackets) result.form = Node::Form::Prefix;
    return result;
  }

  /// Its indices are found later. Until then their List holds what is under the sign, and what is over it.
  Node reduced(Parser::ReducedContext* tree) const {
    Parser::LimitsContext* limits = tree->limits();
    Node list{Node::Kind::List, "[", span(tree->start), span(tree->start)};
    if (limits->lower) list.operands.push_back(*conditions(limits->lower, true));
    if (limits->upper && !limits->lower)
      throw mistake(source_, span(limits->upper), "an upper limit needs an index below it");
    if (limits->upper) list.operands.push_back(expr(limits->upper));
    Node result = node(Node::Kind::Reduction, tree, tree->start, nodes(std::move(list), expr(tree->expr())));
    if (limits->filter) result.operands.push_back(*conditions(limits->filter, false));
    result.form = Node::Form::Prefix;
    return result;
  }

  Node cases(Parser::CasesContext* tree) const {
    Node result = node(Node::Kind::Cases, tree, tree->start);
    result.text = "cases";
    for (auto* each : tree->row()) {
      Node row{Node::Kind::List, "[", span(each), span(each), nodes(expr(each->expr()))};
      if (auto* clause = each->clause()) {
        if (clause->OTHERWISE()) row.text = "otherwise";
        if (clause->conditions()) row.operands.push_back(*conditions(clause->conditions(), true));
      }
      result.operands.push_back(std::move(row));
    }
    return result;
  }

  Node number(Parser::NumberContext* tree) const {
    Node result = node(Node::Kind::Number, tree, tree->start);
    constexpr std::string_view typeset_minus = "−";
    if (const size_t at = result.text.find(typeset_minus); at != std::string::npos)
      result.text.replace(at, typeset_minus.size(), "-");
    return result;
  }

  Node byte(Parser::ByteContext* tree) const {
    Node result = node(Node::Kind::Number, tree, tree->start);
    constexpr size_t curly_quote = std::string_view("‘").size();
    std::string_view inside = result.text;
    inside.remove_prefix(inside.front() == '\'' ? 1 : curly_quote);
    inside.remove_suffix(inside.back() == '\'' ? 1 : curly_quote);
    static const std::map<std::string_view, char> escapes{{"\\n", '\n'}, {"\\r", '\r'},  {"\\t", '\t'},
                                                          {"\\0", '\0'}, {"\\\\", '\\'}, {"\\'", '\''}};
    if (inside.size() > 1 && !escapes.contains(inside))
      throw mistake(source_, result.span, "{} is not one byte", result.text)
          .help(R"(a byte is an ASCII character, \n, \r, \t, \0, \\ or \'; write others as numbers)");
    result.text = std::to_string(inside.size() > 1 ? escapes.at(inside) : inside.front());
    return result;
  }

  /// `a < b <= c` is parsed as a comparison whose left side is one.
  Node chain(Parser::ComparisonContext* tree) const {
    auto* before = dynamic_cast<Parser::ComparisonContext*>(tree->expr(0));
    Node result = node(Node::Kind::Chain, tree, tree->op, before ? chain(before).operands : nodes(expr(tree->expr(0))));
    result.operands.push_back(node(Node::Kind::Operator, tree, tree->op));
    result.operands.push_back(expr(tree->expr(1)));
    return result;
  }

  Node bracketed(Parser::BracketedContext* tree) const {
    Node result = expr(tree->expr());
    result.is_bracketed = true;
    return result;
  }

  Node expr(Parser::ExprContext* tree) const {
    Node result = unchecked_expr(tree);
    require_clear_grouping(source_, result);
    return result;
  }

  Node unchecked_expr(Parser::ExprContext* tree) const {
    if (auto* it = dynamic_cast<Parser::NumberContext*>(tree)) return number(it);
    if (auto* it = dynamic_cast<Parser::ByteContext*>(tree)) return byte(it);
    if (auto* it = dynamic_cast<Parser::NamedContext*>(tree)) return reference(it->reference());
    if (auto* it = dynamic_cast<Parser::BracketedContext*>(tree)) return bracketed(it);
    if (auto* it = dynamic_cast<Parser::ComparisonContext*>(tree)) return chain(it);
    if (auto* it = dynamic_cast<Parser::PowerContext*>(tree)) return raised(expr(it->expr()), it->raised());
    if (auto* it = dynamic_cast<Parser::AppliedContext*>(tree)) return applied(it);
    if (auto* it = dynamic_cast<Parser::ReducedContext*>(tree)) return reduced(it);
    if (auto* it = dynamic_cast<Parser::CasesContext*>(tree)) return cases(it);
    std::vector<Node> operands;
    for (auto* each : tree->getRuleContexts<Parser::ExprContext>()) operands.push_back(expr(each));
    if (auto* it = dynamic_cast<Parser::UnaryContext*>(tree))
      return node(Node::Kind::Unary, it, it->op, std::move(operands));
    if (auto* it = dynamic_cast<Parser::ConditionalContext*>(tree))
      return node(Node::Kind::Conditional, it, it->QUESTION()->getSymbol(), std::move(operands));
    const antlr4::Token* op = dynamic_cast<Parser::BinaryContext&>(*tree).op;
    Node result = node(Node::Kind::Binary, tree, op, std::move(operands));
    if (op->getType() == Parser::BESIDE) result.form = Node::Form::Beside;
    return result;
  }

  const Source& source_;
  const std::vector<Lexeme>& tokens_;
  antlr4::ListTokenSource token_source_;
  antlr4::CommonTokenStream stream_;
  Parser parser_;
};

}  // namespace

syntax::File parse(const Source& source) {
  syntax::File file;
  Mistakes mistakes;
  for (const TokenRun& run : split_statements(source)) {
    if (run.mistake)
      mistakes.add(*run.mistake);
    else
      mistakes.attempt([&] { file.push_back(TreeBuilder(source, run.tokens).whole_statement()); });
  }
  mistakes.raise();
  return file;
}

syntax::Node parse_expression(const Source& source) {
  const std::vector<TokenRun> runs = split_statements(source);
  if (runs.size() != 1) throw mistake(source, {}, "expected one expression");
  if (runs[0].mistake) throw Error(*runs[0].mistake);
  return TreeBuilder(source, runs[0].tokens).whole_expression();
}

Fragment classify(const Source& source) {
  const std::vector<TokenRun> runs = split_statements(source);
  if (runs.empty()) return Fragment::Blank;
  if (runs.back().unfinished) return Fragment::Incomplete;
  const std::vector<Lexeme>& tokens = runs.front().tokens;
  const bool is_statement = runs.size() > 1 || runs.front().mistake || is_declaration_keyword(tokens.front().type) ||
                            std::ranges::count(tokens, static_cast<size_t>(Parser::ASSIGN), &Lexeme::type) > 0;
  return is_statement ? Fragment::Statements : Fragment::Expression;
}

}  // namespace systole
