#include "frontend/syntax/scripts.h"

#include <llvm/ADT/StringExtras.h>
#include <algorithm>
#include <map>

#include "frontend/builtins.h"
#include "frontend/syntax/characters.h"
#include "runtime/data/text.h"

namespace systole {
namespace {

using syntax::Node;
using syntax::Statement;

bool is_printed_reduction(const Node& node) {
  return node.kind == Node::Kind::Reduction && node.form == Node::Form::Prefix;
}

/// What stands in a node's braces, if no comma parts it.
Node* lone_subscript(Node& node) {
  if (is_printed_reduction(node)) {
    std::vector<Node>& limits = node.operands[0].operands;
    return limits.size() == 1 && limits[0].is_bare_name() ? limits.data() : nullptr;
  }
  const bool is_lone = node.bracket == Node::Bracket::Curly && std::ssize(node.operands) == 1 + node.in_round;
  return is_lone ? node.operands.data() : nullptr;
}

class SubscriptParter {
 public:
  explicit SubscriptParter(syntax::File& file) : file_(file) {
    std::set<const Node*> in_braces;
    for_each_node([&](Node& node) {
      if (const Node* lone = lone_subscript(node))
        syntax::walk(*lone, [&](const Node& part) { in_braces.insert(&part); });
      if (node.kind != Node::Kind::Reference) return;
      if (!in_braces.contains(&node) || !node.is_bare_name()) names_.insert(node.text);
      if (!node.is_bare_name()) return;
      const std::vector<std::string_view> letters = split_characters(node.text);
      if (letters.size() == 1 || in_braces.contains(&node))
        for (const std::string_view letter : letters) words_with_[std::string(letter)].insert(node.text);
    });
  }

  void part() {
    for_each_node([&](Node& node) {
      Node* lone = lone_subscript(node);
      if (lone && !has_number(*lone)) replace(node, parts_of(*lone));
      if (syntax::is_element(node) && !(lone && has_number(node.operands[0]) && parts_of(node.operands[0]).size() > 1))
        ranks_.try_emplace(node.text, node.operands.size());
    });
    for_each_node([&](Node& node) {
      const Node* lone = lone_subscript(node);
      if (!lone || !has_number(*lone)) return;
      std::vector<Node> parts = parts_of(*lone);
      const auto rank = ranks_.find(node.text);
      if (rank != ranks_.end() && rank->second == parts.size() + node.in_round) replace(node, std::move(parts));
    });
  }

 private:
  template <typename Visit>
  void for_each_node(const Visit& visit) {
    for (Statement& statement : file_) syntax::walk_statement(statement, visit);
  }

  /// Whether it may be one subscript all the same: `12` or `2i`, but not `0j` or `1j`.
  static bool has_number(const Node& lone) {
    bool found = lone.kind == Node::Kind::Number;
    syntax::walk(lone, [&](const Node& node) {
      const Node* first = node.form == Node::Form::Beside ? node.operands.data() : nullptr;
      found = found || (first && first->kind == Node::Kind::Number && first->text != "0" && first->text != "1");
    });
    return found;
  }

  /// Whether a word is several subscripts: it is no name elsewhere, and each of its letters is an index.
  bool is_letters(const Node& word) const {
    if (word.form == Node::Form::Whole || names_.contains(word.text) || is_reserved(word.text)) return false;
    return std::ranges::all_of(split_characters(word.text), [&](std::string_view letter) {
      const auto words = words_with_.find(std::string(letter));
      return std::string_view("ijklmnpq0123456789").find(letter) != std::string_view::npos ||
             (words != words_with_.end() && words->second.size() > 1);
    });
  }

  static std::vector<Node> letters_of(const Node& word) {
    const bool is_as_typed = word.span.end - word.span.begin == word.text.size();
    std::vector<Node> letters;
    for (const std::string_view letter : split_characters(word.text)) {
      const auto begin = static_cast<uint32_t>(word.span.begin + (letter.data() - word.text.data()));
      const Span span = is_as_typed ? Span{begin, static_cast<uint32_t>(begin + letter.size())} : word.span;
      letters.push_back(
          {data::is_digit(letter[0]) ? Node::Kind::Number : Node::Kind::Reference, std::string(letter), span, span});
    }
    return letters;
  }

  std::vector<Node> parts_of(const Node& node, bool is_all = true) const {
    if (node.is_bare_name()
            ? is_letters(node)
            : is_all && node.kind == Node::Kind::Number && std::ranges::all_of(node.text, data::is_digit))
      return letters_of(node);
    const bool is_beside = node.form == Node::Form::Beside;
    if (node.kind != Node::Kind::Binary || node.is_bracketed || (!is_beside && node.text != "+" && node.text != "-"))
      return {node};
    std::vector<Node> parts = parts_of(node.operands[0], false);
    std::vector<Node> later = parts_of(node.operands[1], false);
    if (parts.size() + later.size() == 2 && !is_beside) return {node};
    if (!is_beside) parts.back() = binary(node.text, std::move(parts.back()), std::move(later[0]), node.head);
    std::move(later.begin() + !is_beside, later.end(), std::back_inserter(parts));
    return parts;
  }

  static void replace(Node& node, std::vector<Node> parts) {
    if (is_printed_reduction(node)) {
      std::optional<Node> all;
      for (Node& part : parts) all = conjunction(std::move(all), std::move(part));
      node.operands[0].operands[0] = std::move(*all);
      return;
    }
    node.operands.erase(node.operands.begin());
    node.operands.insert(node.operands.begin(), parts.begin(), parts.end());
  }

  syntax::File& file_;
  std::set<std::string> names_;                              ///< Those that stand anywhere but alone in braces.
  std::map<std::string, std::set<std::string>> words_with_;  ///< For each letter, the possible subscripts that have it.
  std::map<std::string, size_t> ranks_;
};

void lower_superscripts(Node& raised) {
  Node element = std::move(raised.operands[0]);
  element.raised = static_cast<int>(raised.operands.size()) - 1;
  std::move(raised.operands.begin() + 1, raised.operands.end(), std::back_inserter(element.operands));
  if (element.bracket == Node::Bracket::None) element.bracket = Node::Bracket::Curly;
  element.span = raised.span;
  element.is_bracketed = raised.is_bracketed;
  raised = std::move(element);
}

class SuperscriptReader {
 public:
  SuperscriptReader(const Source& source, syntax::File& file) : source_(source) {
    for (Statement& statement : file)
      for (syntax::Item& item : statement.items) {
        if (item.target.kind != Node::Kind::Raised || !item.value) continue;
        lower_superscripts(item.target);
        staged_[item.target.text] = item.target.operands.size();
      }
    std::set<const Node*> scripted;
    for (const Statement& statement : file)
      syntax::walk_statement(statement, [&](const Node& node) {
        if (node.kind == Node::Kind::Raised && node.operands[0].text == "e") scripted.insert(node.operands.data());
        if (node.kind == Node::Kind::Raised && node.operands[1].text == "T") scripted.insert(&node.operands[1]);
        if (node.is_bare_name() && !scripted.contains(&node)) scalars_.insert(node.text);
        if (syntax::is_element(node)) arrays_.insert(node.text);
      });
  }

  void read(Node& node) const {
    if (node.kind != Node::Kind::Raised) return;
    if (counts_stages(node)) return lower_superscripts(node);
    const Node& exponent = node.operands[1];
    if (node.operands.size() > 2) throw mistake(source_, node.operands[2].span, "a power has one exponent");
    if (exponent.is_bare_name() && exponent.text == "T" && !scalars_.contains("T"))
      throw mistake(source_, exponent.span, "there is no transpose").help("swap the subscripts");
    if (may_be_an_inverse(node.operands[0], exponent))
      throw mistake(source_, node.span, "'{}' can be read in two ways", source_.text_of(node.span))
          .help("for the element's reciprocal, divide by it; the inverse of a matrix needs equations of its own");
    if (is_euler(node.operands[0])) node.operands.erase(node.operands.begin());
    node.kind = Node::Kind::Reference;
    node.text = node.operands.size() == 1 ? "exp" : "pow";
    node.bracket = Node::Bracket::Round;
  }

 private:
  /// `A^{-1}_{ij}` and `A_{ij}^{-1}` look the same in print. A capital letter off the diagonal suggests a matrix.
  static bool may_be_an_inverse(const Node& base, const Node& exponent) {
    return syntax::is_element(base) && !base.is_bracketed && base.operands.size() == 2 && base.text.size() == 1 &&
           llvm::isUpper(base.text[0]) && to_string(base.operands[0]) != to_string(base.operands[1]) &&
           base.bracket != Node::Bracket::Square && to_string(exponent) == "-(1)";
  }

  bool is_euler(const Node& base) const {
    return base.is_bare_name() && base.text == "e" && !base.is_bracketed && !scalars_.contains("e") &&
           !staged_.contains("e");
  }

  bool counts_stages(const Node& node) const {
    const Node& base = node.operands[0];
    if (base.kind != Node::Kind::Reference || base.is_bracketed || base.raised > 0 || is_builtin(base) ||
        is_euler(base))
      return false;
    if (const auto rank = staged_.find(base.text);
        rank != staged_.end() && base.operands.size() + node.operands.size() - 1 == rank->second)
      return true;
    if (node.text == "^{(")
      return !base.is_bare_name() || arrays_.contains(base.text) || node.operands[1].is_bare_name();
    const bool has_underscore = base.bracket == Node::Bracket::Underscore || base.bracket == Node::Bracket::Curly ||
                                (base.is_bare_name() && base.text.find('_') != std::string::npos);
    return node.text == "^(" && has_underscore && base.in_round == 0;
  }

  const Source& source_;
  std::map<std::string, size_t> staged_;  ///< The names that have a superscript on a left side, with their ranks.
  std::set<std::string> scalars_;
  std::set<std::string> arrays_;
};

}  // namespace

void part_braced_subscripts(syntax::File& file) { SubscriptParter(file).part(); }

void read_superscripts(const Source& source, syntax::File& file, Mistakes& mistakes) {
  const SuperscriptReader reader(source, file);
  for (Statement& statement : file)
    mistakes.attempt(
        [&] { for_each_part(statement, [&](Node& part) { walk_up(part, [&](Node& node) { reader.read(node); }); }); });
}

}  // namespace systole
