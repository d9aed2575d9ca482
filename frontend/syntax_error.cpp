#include "frontend/syntax_error.h"

#include <SysLexer.h>

#include <algorithm>

#include "frontend/mistakes.h"

namespace systole {
namespace {

using Lexer = SysLexer;

bool starts_operand(size_t type) {
  return type == Lexer::NAME || type == Lexer::NUMBER || type == Lexer::BYTE || type == Lexer::LPAREN;
}

bool is_keyword(size_t type) {
  return (type >= Lexer::PARAM && type <= Lexer::IF) || (type >= Lexer::AND && type <= Lexer::XOR);
}

/// The form of the statement that starts with this token.
std::string_view form_of(size_t first) {
  switch (first) {
    case Lexer::PARAM:
      return "params are declared like: param m, n if m <= n";
    case Lexer::CONST:
      return "consts are declared like: const t = 3, h[0..2] = [1, 2, 1]";
    case Lexer::INDEX:
      return "indices are declared like: index i, j in 1..n";
    case Lexer::INPUT:
      return "inputs are declared like: input A[i,j], x[1..n] : f32";
    case Lexer::OUTPUT:
      return "outputs are declared like: output U[i,j] : f32 if j >= i";
    case Lexer::VAR:
      return "a variable's type is declared like: var lag : i32";
    default:
      return "an equation is written like: s[i] = s[i-1] + x[i] if i > 1";
  }
}

class Explainer {
 public:
  Explainer(const Source& source, const std::vector<Token>& tokens, size_t at)
      : source_(source), tokens_(tokens), at_(at) {}

  Error explain() const {
    const bool after_operand = at_ > 0 && ends_operand(tokens_[at_ - 1].type);
    if (const auto keyword = misused_keyword(after_operand))
      return mistake(source_, *keyword, "'{}' is a keyword, so it can't be a name", source_.text_of(*keyword));
    if (at_ == 0) return bad_start();
    if (!after_operand)
      return with_form(missing(seen(Lexer::ASSIGN) || !is_declaration() ? "an expression" : "a name"));
    if (seen(Lexer::ASSIGN))
      if (auto error = in_expression()) return *error;
    if (!is_declaration() && !seen(Lexer::ASSIGN)) return bad_left_side();
    return with_form(at_end() ? mistake(source_, here(), "the statement ends too early")
                              : mistake(source_, here(), "unexpected '{}'", source_.text_of(here())));
  }

 private:
  bool at_end() const { return at_ >= tokens_.size(); }
  size_t type() const { return at_end() ? 0 : tokens_[at_].type; }
  Span here() const { return at_end() ? Span{tokens_.back().span.end, tokens_.back().span.end} : tokens_[at_].span; }
  std::string_view previous() const { return source_.text_of(tokens_[at_ - 1].span); }
  bool is_declaration() const { return is_declaration_keyword(tokens_.front().type); }
  ptrdiff_t count(size_t type) const {
    return std::ranges::count(tokens_.begin(), tokens_.begin() + at_, type, &Token::type);
  }
  bool seen(size_t type) const { return count(type) > 0; }

  Error with_form(Error error) const { return std::move(error).help(std::string(form_of(tokens_.front().type))); }

  Error missing(std::string_view what) const {
    return mistake(source_, here(), "expected {} after '{}'", what, previous());
  }

  std::optional<Span> misused_keyword(bool after_operand) const {
    if (at_ == 1 && is_declaration() && (type() == Lexer::ASSIGN || type() == Lexer::LBRACKET)) return tokens_[0].span;
    const bool subscripted = at_ + 1 < tokens_.size() && tokens_[at_ + 1].type == Lexer::LBRACKET;
    if (!after_operand && is_keyword(type()) && (subscripted || is_declaration_keyword(type()))) return here();
    return std::nullopt;
  }

  Error bad_start() const {
    Error error = mistake(source_, here(), "a statement can't start with '{}'", source_.text_of(here()));
    if (starts_operand(type())) return with_form(std::move(error));
    return std::move(error).help("to continue a statement, end the line before with the operator, comma or 'if'");
  }

  Error bad_left_side() const {
    if (at_ == 1 && type() == Lexer::NAME)
      if (const auto keyword =
              nearest_name(std::string(previous()), {"param", "const", "index", "input", "output", "var"}))
        return mistake(source_, tokens_[0].span, "unknown keyword '{}'", previous())
            .help(fmt::format("did you mean '{}'?", *keyword));
    return with_form(missing("'='"));
  }

  std::optional<Error> in_expression() const {
    if (type() == Lexer::ASSIGN)
      return mistake(source_, here(), "a statement has one '='")
          .help("compare with '==', and separate statements with ';'");
    if (type() == Lexer::CARET_LPAREN) return caret_error(source_, here());
    if (source_.text_of(here()) == "else" || source_.text_of(here()) == "otherwise")
      return mistake(source_, here(), "an equation has no '{}'", source_.text_of(here()))
          .help("write 'condition ? a : b', or one equation for each case");
    if (starts_operand(type()))
      return juxtaposition(source_, here(), fmt::format("{}·{}", previous(), source_.text_of(here())));
    if (count(Lexer::QUESTION) > count(Lexer::COLON)) return missing("':'").help("write 'condition ? a : b'");
    return std::nullopt;
  }

  const Source& source_;
  const std::vector<Token>& tokens_;
  size_t at_;
};

}  // namespace

Error syntax_error(const Source& source, const std::vector<Token>& tokens, size_t at) {
  // `2i` is the same mistake in a declaration or on a left side as anywhere else.
  if (at > 0 && at < tokens.size() && tokens[at - 1].type == Lexer::NUMBER && starts_operand(tokens[at].type) &&
      tokens[at - 1].span.end == tokens[at].span.begin)
    return juxtaposition(source, tokens[at].span,
                         fmt::format("{}·{}", source.text_of(tokens[at - 1].span), source.text_of(tokens[at].span)));
  return Explainer(source, tokens, at).explain();
}

Error juxtaposition(const Source& source, Span span, std::string_view mended) {
  return mistake(source, span, "an operator is missing: nothing multiplies by standing side by side")
      .help(fmt::format("to multiply, write {}", mended));
}

Error caret_error(const Source& source, Span span) {
  return mistake(source, span, "'^' is not an operator")
      .help("write pow(a, b) for a power, or a xor b for exclusive or");
}

}  // namespace systole
