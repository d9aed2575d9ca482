#include "frontend/syntax/latex_printer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "frontend/builtins.h"
#include "frontend/syntax/characters.h"
#include "frontend/syntax/conditions.h"
#include "frontend/syntax/latex_words.h"
#include "frontend/syntax/logarithms.h"
#include "frontend/syntax/notation.h"
#include "frontend/syntax/parse.h"
#include "frontend/syntax/shorthand.h"

namespace systole {
namespace {

using syntax::Item;
using syntax::Node;
using syntax::Statement;
using enum Precedence;

struct Text {
  std::string text;
  Precedence level = Atom;
  bool is_open = false;  ///< It ends in a reduction's term, which would take in a factor after it.

  std::string bracketed() const {
    const bool is_tall = text.find("\\frac") != std::string::npos || text.find("\\begin") != std::string::npos ||
                         text.find("\\sum") != std::string::npos || text.find("\\prod") != std::string::npos;
    return is_tall ? "\\left(" + text + "\\right)" : "(" + text + ")";
  }
  std::string at(Precedence needed) const { return level < needed ? bracketed() : text; }
};

std::string name_of(const std::string& name) {
  if (name == "pi" || name == "inf") return name == "pi" ? "\\pi" : "\\infty";
  if (name == "ℓ") return "\\ell";
  if (const std::optional<std::string_view> command = greek_command(name)) return std::string(*command);
  if (split_characters(name).size() == 1) return name;
  return fmt::format("\\{}{{{}}}", is_reserved(name) ? "mathrm" : "mathit", fmt::join(llvm::split(name, '_'), "\\_"));
}

std::string_view symbol_of(const std::string& op) {
  static const std::map<std::string, std::string_view> symbols{
      {"*", "\\cdot"}, {"%", "\\bmod"},    {"<<", "\\ll"},    {">>", "\\gg"},  {"&", "\\mathbin{\\&}"},
      {"|", "\\mid"},  {"xor", "\\oplus"}, {"and", "\\land"}, {"or", "\\lor"}, {"not", "\\lnot "},
      {"~", "\\sim "}, {"==", "="},        {"!=", "\\ne"},    {"<=", "\\le"},  {">=", "\\ge"}};
  const auto found = symbols.find(op);
  return found == symbols.end() ? op : found->second;
}

class LatexPrinter {
 public:
  explicit LatexPrinter(const syntax::File& file) {
    for (const Statement& statement : file)
      for (const Item& item : statement.items)
        if (item.target.raised > 0) staged_.insert(item.target.text);
  }

  std::string equation(const Statement& statement) {
    std::vector<std::string> sides;
    sides.reserve(statement.items.size());
    for (const Item& item : statement.items) sides.push_back(expr(item.target).text);
    const Node& value = *statement.items[0].value;
    // A brace that is a whole right side stands for one equation a row.
    const bool is_one =
        value.kind == Node::Kind::Conditional || (value.kind == Node::Kind::Cases && value.is_bracketed);
    std::string text =
        fmt::format("{} &= {}", fmt::join(sides, " = "), is_one ? expr(value).bracketed() : expr(value).at(Bar));
    if (statement.is_otherwise) text += " && \\text{otherwise}";
    if (!statement.guard) return text;
    const std::string guard = condition(*statement.guard, statement.states_range);
    return text +
           (statement.is_otherwise   ? ",\\ "
            : statement.states_range ? " && \\text{for } "
                                     : " && \\text{if } ") +
           guard;
  }

  std::string declaration(const Statement& statement) {
    // In the order of Statement::Kind.
    static constexpr std::array keywords{"param", "const", "index", "input", "output", "var"};
    in_declaration_ = true;
    std::vector<std::string> items;
    for (const auto& [target, value] : statement.items) {
      items.push_back(name_of(target.text) + (target.operands.empty() ? "" : "[" + listed(target.operands) + "]"));
      if (value) items.back() += (statement.kind == Statement::Kind::Index ? " \\in " : " = ") + expr(*value).text;
    }
    std::string text =
        fmt::format("&\\textbf{{{}}}\\ {}", keywords[static_cast<size_t>(statement.kind)], fmt::join(items, ",\\ "));
    if (statement.type) text += " : " + name_of(statement.type->text);
    if (statement.guard) text += " \\quad \\text{if } " + condition(*statement.guard, true);
    in_declaration_ = false;
    return text;
  }

 private:
  std::string listed(std::span<const Node> nodes, std::string_view comma = ", ") {
    std::vector<std::string> texts;
    for (const Node& node : nodes) texts.push_back(expr(node).text);
    return fmt::to_string(fmt::join(texts, comma));
  }

  /// `if i = 0` would widen the range of `i`, which `if i == 0` doesn't.
  std::string condition(const Node& guard, bool may_widen) {
    keeps_ranges_ = !may_widen;
    const Text text = inline_expr(guard);
    keeps_ranges_ = false;
    return text.text;
  }

  /// With no tall fractions.
  Text inline_expr(const Node& node) {
    ++inline_depth_;
    Text text = expr(node);
    --inline_depth_;
    return text;
  }

  std::string script(std::span<const Node> nodes) {
    ++inline_depth_;
    std::string text = listed(nodes, ",");
    --inline_depth_;
    return text;
  }

  Text expr(const Node& node) {
    switch (node.kind) {
      case Node::Kind::Number:
        return {std::ranges::any_of(node.text, llvm::isAlpha) ? "\\mathrm{" + node.text + "}" : node.text};
      case Node::Kind::Reference:
        return function_of(node) && node.bracket == Node::Bracket::Round ? call(node) : element(node);
      case Node::Kind::Reduction:
        return reduction(node);
      case Node::Kind::Unary:
        return unary(node);
      case Node::Kind::Binary:
        return has_a_base(node) ? logarithm(node) : binary(node);
      case Node::Kind::Chain:
        return chain(node);
      case Node::Kind::Conditional:
        return {fmt::format("\\begin{{cases}} {} & \\text{{if }} {} \\\\ {} & \\text{{otherwise}} \\end{{cases}}",
                            expr(node.operands[1]).text, inline_expr(node.operands[0]).text,
                            expr(node.operands[2]).text)};
      case Node::Kind::Cases:
        return cases(node);
      case Node::Kind::List:
        return {"[" + listed(node.operands) + "]"};
      case Node::Kind::Range:
        return {inline_expr(node.operands[0]).text + " \\ldots " + inline_expr(node.operands[1]).text};
      case Node::Kind::Operator:
      case Node::Kind::Raised:
        break;
    }
    throw Bug("a file whose subscripts are split has no such expression");
  }

  Text element(const Node& node) {
    const std::span<const Node> subscripts = std::span(node.operands).first(node.operands.size() - node.raised);
    std::string text = name_of(node.text);
    if (!subscripts.empty()) text += "_{" + script(subscripts) + "}";
    if (node.raised > 0) text += "^{(" + script(std::span(node.operands).last(node.raised)) + ")}";
    return {text};
  }

  Text call(const Node& node) {
    const std::string& name = node.text;
    if (name == "pow") {
      const Node& base = node.operands[0];
      const bool is_plain =
          base.kind == Node::Kind::Number || (base.kind == Node::Kind::Reference && !function_of(base) &&
                                              base.raised == 0 && base.text != "e" && !staged_.contains(base.text));
      const Text text = expr(base);
      const bool looks_inverted = base.operands.size() == 2 && node.operands[1].kind == Node::Kind::Unary;
      return {fmt::format("{}^{{{}}}", is_plain && !looks_inverted ? text.text : text.bracketed(),
                          inline_expr(node.operands[1]).text)};
    }
    if (name == "exp" && bare_names_in(node).contains("i")) {
      const Text exponent = inline_expr(node.operands[0]);
      return {is_printed_exponential(node) ? "e^{" + exponent.text + "}" : "\\exp" + exponent.bracketed()};
    }
    const Text inside{listed(node.operands)};
    if (name == "sqrt") return {"\\sqrt{" + inside.text + "}"};
    if (name == "abs") return {"\\left|" + inside.text + "\\right|"};
    if (name == "floor") return {"\\left\\lfloor " + inside.text + " \\right\\rfloor"};
    return {operator_name(name) + inside.bracketed()};
  }

  static std::string operator_name(const std::string& name) {
    static const std::set<std::string> commands{"sum", "prod", "min", "max", "exp", "log", "sin", "cos", "tanh"};
    if (name == "all" || name == "any") return name == "all" ? "\\bigwedge" : "\\bigvee";
    if (commands.contains(name)) return "\\" + name;
    return fmt::format("\\operatorname{}{{{}}}", reduction_named(name) ? "*" : "",
                       fmt::join(llvm::split(name, '_'), "\\_"));
  }

  std::string limits(const Node& node) {
    const std::vector<Node>& indices = node.operands[0].operands;
    if (node.operands.size() == 2) return "_{" + script(indices) + "}";
    const Node& guard = node.operands[2];
    if (node.form != Node::Form::Limited)
      return fmt::format("_{{{} \\,:\\, {}}}", script(indices), inline_expr(guard).text);
    const std::vector<Node>& sides = guard.operands;
    if (guard.kind == Node::Kind::Chain && sides.size() == 5 && indices.size() == 1 && sides[1].text == "<=" &&
        sides[3].text == "<=" && sides[2].is_bare_name() && sides[2].text == indices[0].text)
      return fmt::format("_{{{}={}}}^{{{}}}", script(indices), inline_expr(sides[0]).text, inline_expr(sides[4]).text);
    return "_{" + inline_expr(guard).text + "}";
  }

  Text reduction(const Node& node) {
    const Node& term = node.operands[1];
    // Without brackets, the term would end at its last factor that uses an index.
    const auto uses_index = [&](const Node& part) {
      return std::ranges::any_of(node.operands[0].operands,
                                 [&](const Node& index) { return bare_names_in(part).contains(index.text); });
    };
    const bool is_whole = term.kind != Node::Kind::Binary ||
                          (term.text == "*" && (node.text == "sum" || uses_index(term.operands[1]))) ||
                          (term.text == "/" && uses_index(term.operands[1]));
    const std::string under = limits(node);
    const Text text = expr(term);
    return {fmt::format("{}{} {}", operator_name(node.text), under, is_whole ? text.at(Product) : text.bracketed()),
            Prefix, true};
  }

  Text unary(const Node& node) {
    const Text operand = expr(node.operands[0]);
    const Precedence level = node.text == "not" ? Negation : Prefix;
    return {std::string(symbol_of(node.text)) + operand.at(Prefix), level, operand.is_open && operand.level >= Prefix};
  }

  Text logarithm(const Node& node) {
    return {fmt::format("\\log_{{{}}}{}", script(node.operands[1].operands),
                        expr(node.operands[0].operands[0]).bracketed()),
            Prefix};
  }

  Text binary(const Node& node) {
    const Text left = expr(node.operands[0]);
    const Text right = expr(node.operands[1]);
    if (node.text == "/" && inline_depth_ == 0) return {fmt::format("\\frac{{{}}}{{{}}}", left.text, right.text)};
    const Precedence level = operation(operator_named(node.text)).precedence;
    // Mixed operators on bits and truths are easier to read with brackets.
    const auto needed = [&](const Text& side, bool is_right) {
      if (level < Sum && side.level != level && side.level < Sum && !(level <= Both && side.level == Comparison))
        return Atom;
      return is_right ? static_cast<Precedence>(static_cast<int>(level) + 1) : level;
    };
    const std::string first = left.is_open && level == Product ? left.bracketed() : left.at(needed(left, false));
    const bool is_unclear =
        (level >= Sum && right.text.starts_with('-')) || (level == Sum && node.operands[1].text == "%");
    const std::string second = is_unclear ? right.bracketed() : right.at(needed(right, true));
    const bool is_beside = node.text == "*" && inline_depth_ == 0 && !in_declaration_ &&
                           is_factor(node.operands[0], true) && is_factor(node.operands[1], false);
    const std::string_view blank = inline_depth_ > 0 && (level == Sum || node.text == "/") ? "" : " ";
    const std::string joint = is_beside ? " \\, " : fmt::format("{0}{1}{0}", blank, symbol_of(node.text));
    return {first + joint + second, level, right.is_open && second == right.text};
  }

  /// Whether it is plainly a factor without a sign beside it.
  static bool is_factor(const Node& node, bool is_first) {
    if (is_first && node.kind == Node::Kind::Binary && node.text == "*")
      return is_factor(node.operands[1], true) && node.operands[1].kind != Node::Kind::Binary;
    return syntax::is_element(node) || (is_first && node.kind == Node::Kind::Number) ||
           (node.is_bare_name() && split_characters(node.text).size() == 1 && node.text != "Δ");
  }

  Text chain(const Node& node) {
    std::string text = expr(node.operands[0]).at(Sum);
    for (size_t at = 1; at < node.operands.size(); at += 2) {
      const std::string& op = node.operands[at].text;
      text += fmt::format(" {} {}", keeps_ranges_ && op == "==" && is_below_one(node) ? op : symbol_of(op),
                          expr(node.operands[at + 1]).at(Sum));
    }
    return {text, Comparison};
  }

  Text cases(const Node& node) {
    std::vector<std::string> rows;
    for (const Node& row : node.operands) {
      const bool is_otherwise = row.text == "otherwise";
      rows.push_back(expr(row.operands[0]).text + (is_otherwise ? " & \\text{otherwise}" : ""));
      if (row.operands.size() > 1)
        rows.back() += (is_otherwise ? ",\\ " : " & \\text{if } ") + inline_expr(row.operands[1]).text;
    }
    return {fmt::format("\\begin{{cases}} {} \\end{{cases}}", fmt::join(rows, " \\\\ "))};
  }

  std::set<std::string> staged_;  ///< The names whose superscripts are subscripts.
  int inline_depth_ = 0;
  bool in_declaration_ = false;
  bool keeps_ranges_ = false;
};

std::string environment(const std::vector<std::string>& rows) {
  return rows.empty() ? ""
                      : fmt::format("\\[\\begin{{aligned}}\n{}\n\\end{{aligned}}\\]\n", fmt::join(rows, " \\\\\n"));
}

}  // namespace

std::string to_latex(const Source& source, const Defines& defines) {
  syntax::File file = split_subscripts(source, parse(source));
  for (Statement& statement : file)
    for (Item& item : statement.items) {
      if (statement.kind != Statement::Kind::Const || !item.target.operands.empty() ||
          !defines.contains(item.target.text))
        continue;
      item.value = parse_value({"-D", defines.at(item.target.text)});
    }
  // The order of the statements is the order of the inputs and params, so each run of one sort has its environment.
  LatexPrinter printer(file);
  std::string text;
  std::vector<std::string> rows;
  for (size_t at = 0; at < file.size(); ++at) {
    const bool is_equation = file[at].kind == Statement::Kind::Equation;
    rows.push_back(is_equation ? printer.equation(file[at]) : printer.declaration(file[at]));
    if (at + 1 == file.size() || (file[at + 1].kind == Statement::Kind::Equation) != is_equation)
      text += environment(std::exchange(rows, {}));
  }
  return text;
}

}  // namespace systole
