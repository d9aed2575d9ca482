#include "frontend/elaborate/subscripts.h"

#include <algorithm>

#include "frontend/builtins.h"
#include "frontend/elaborate/own_type.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using syntax::Node;

bool is_small(Wide value) { return value >= -limits::affine_magnitude && value <= limits::affine_magnitude; }

bool is_small(const Affine& value) {
  const auto small_term = [](const auto& term) { return is_small(term.second); };
  return is_small(value.constant) && std::ranges::all_of(value.params, small_term) &&
         std::ranges::all_of(value.indices, small_term) &&
         std::ranges::all_of(value.quotients, [](const Affine::Quotient& q) { return is_small(q.coefficient); });
}

class AffineReader {
 public:
  explicit AffineReader(const Scope& scope) : scope_(scope) {}

  std::optional<Affine> affine(const Node& node) {
    std::optional<Affine> value;
    try {
      value = unchecked(node);
      if (!value || is_small(*value)) return value;
    } catch (const std::overflow_error&) {
      return too_large(node);
    }
    return too_large(node);
  }

  std::optional<Guard> guard(const Node& node) {
    if (node.kind == Node::Kind::Chain) return chain(node);
    if (const auto number = scope_.literal(node); number && number->is_truth)
      return *number->whole != 0 ? Guard::always() : Guard::never();
    const bool is_operator = node.kind == Node::Kind::Unary || node.kind == Node::Kind::Binary;
    if (!is_operator || (node.text != "and" && node.text != "or" && node.text != "not"))
      return fail(node, "this is not a comparison");
    std::optional<Guard> first = guard(node.operands.front());
    if (!first) return std::nullopt;
    if (node.text == "not") return !*first;
    std::optional<Guard> second = guard(node.operands.back());
    if (!second) return std::nullopt;
    return node.text == "and" ? std::move(*first) && std::move(*second) : std::move(*first) || std::move(*second);
  }

  /// After a failure.
  Error error(std::string_view what) const {
    return scope_.error(*culprit_, "{} must be affine, but {}", what, reason_);
  }

 private:
  std::nullopt_t fail(const Node& node, std::string reason) {
    culprit_ = &node;
    reason_ = std::move(reason);
    return std::nullopt;
  }

  std::nullopt_t too_large(const Node& node) {
    return fail(node, fmt::format("this holds a number beyond the limit of {}", limits::affine_magnitude));
  }

  std::optional<Affine> unchecked(const Node& node) {
    const bool is_sign = node.kind == Node::Kind::Unary && (node.text == "-" || node.text == "+");
    const bool is_arithmetic = node.kind == Node::Kind::Binary && node.text.find_first_of("+-*/%") == 0;
    if (is_arithmetic) return arithmetic(node);
    if (is_sign) {
      const std::optional<Affine> operand = affine(node.operands[0]);
      return operand && node.text == "-" ? -*operand : operand;
    }
    if (const std::optional<Number> number = scope_.constant(node)) {
      if (!number->whole || number->is_truth) return fail(node, "this is not a whole number");
      return is_small(*number->whole) ? std::optional(Affine::number(static_cast<int64_t>(*number->whole)))
                                      : too_large(node);
    }
    if (is_call(node) && node.text == "floor" && node.operands.size() == 1) return affine(node.operands[0]);
    if (node.kind == Node::Kind::Reference && !is_call(node)) return name(node);
    return fail(node, fmt::format("this uses '{}'", node.kind == Node::Kind::Conditional ? "?:" : node.text));
  }

  std::optional<Affine> name(const Node& node) {
    const Symbol& symbol = scope_.resolve(node);
    if (symbol.kind == Symbol::Kind::Param) return Affine::param(symbol.id);
    if (symbol.kind != Symbol::Kind::Index)
      return fail(node, fmt::format("'{}' is {}", node.text, scope_.describe(symbol)));
    if (std::ranges::find(scope_.bound, IndexId(symbol.id)) != scope_.bound.end()) return Affine::index(symbol.id);
    throw scope_.error(node, "the index '{}' has no value here", node.text)
        .help(fmt::format("put it on the left side too, or bind it with a reduction such as sum[{}](...)", node.text));
  }

  std::optional<Affine> arithmetic(const Node& node) {
    const std::optional<Affine> a = affine(node.operands[0]);
    const std::optional<Affine> b = a ? affine(node.operands[1]) : std::nullopt;
    if (!b) return std::nullopt;
    if (node.text == "+") return *a + *b;
    if (node.text == "-") return *a - *b;
    if (node.text == "*") {
      if (!a->is_constant() && !b->is_constant()) return fail(node, "neither factor of this product is a constant");
      return a->is_constant() ? a->constant * *b : b->constant * *a;
    }
    if (!b->is_constant() || b->constant == 0)
      return fail(node.operands[1], "this divisor is not a constant other than 0");
    return node.text == "/" ? floor_div(*a, b->constant) : floor_mod(*a, b->constant);
  }

  std::optional<Guard> chain(const Node& node) {
    Guard all;
    std::optional<Affine> left = affine(node.operands[0]);
    for (size_t at = 1; left && at < node.operands.size(); at += 2) {
      std::optional<Affine> right = affine(node.operands[at + 1]);
      if (right) all = std::move(all) && compared(*left, node.operands[at].text, *right);
      left = std::move(right);
    }
    return left ? std::optional(std::move(all)) : std::nullopt;
  }

  const Scope& scope_;
  const Node* culprit_ = nullptr;
  std::string reason_;
};

bool names(const Scope& scope, const Node& node, Symbol::Kind kind) {
  return std::ranges::any_of(syntax::bare_names_in(node), [&](const std::string& name) {
    const Symbol* symbol = scope.find(name);
    return symbol && symbol->kind == kind;
  });
}

/// The first quotient of an index in an affine expression that isn't inside a `floor`.
const Node* quotient_in(const Scope& scope, const Node& node) {
  if (node.kind == Node::Kind::Reference) return nullptr;
  if (node.text == "/" && names(scope, node, Symbol::Kind::Index)) return &node;
  for (const Node& operand : node.operands)
    if (const Node* found = quotient_in(scope, operand)) return found;
  return nullptr;
}

}  // namespace

void require_one_reading(const Scope& scope, const Node& guard) {
  syntax::walk(guard, [&](const Node& chain) {
    for (size_t at = 1; chain.kind == Node::Kind::Chain && at < chain.operands.size(); at += 2) {
      const std::string& op = chain.operands[at].text;
      for (const bool is_left : {true, false}) {
        const Node& side = chain.operands[is_left ? at - 1 : at + 1];
        const Node& bound = chain.operands[is_left ? at + 1 : at - 1];
        const Node* quotient = quotient_in(scope, side);
        if (!quotient || op == "==" || op == "!=" || names(scope, bound, Symbol::Kind::Index)) continue;
        // ⌊x⌋ < n just where x < n.
        const bool is_strictly_below = is_left ? op == "<" || op == ">=" : op == ">" || op == "<=";
        if (quotient == &side && is_strictly_below && !has_quotient(scope, bound)) continue;
        if (!names(scope, side, Symbol::Kind::Const) && !names(scope, bound, Symbol::Kind::Const)) continue;
        const Source& source = scope.source();
        throw scope.error(*quotient, "'{}' can be read in two ways", source.text_of(quotient->span))
            .note("it would round down while this comparison's consts are whole numbers, and not otherwise")
            .help(fmt::format("write floor({}) or f64({})/{}", source.text_of(quotient->span),
                              source.text_of(quotient->operands[0].span), source.text_of(quotient->operands[1].span)));
      }
    }
  });
}

std::optional<Affine> try_affine(const Scope& scope, const Node& node) { return AffineReader(scope).affine(node); }

std::optional<Guard> try_guard(const Scope& scope, const Node& node) { return AffineReader(scope).guard(node); }

Affine read_affine(const Scope& scope, const Node& node, std::string_view what) {
  AffineReader reader(scope);
  if (std::optional<Affine> value = reader.affine(node)) return std::move(*value);
  throw reader.error(what).help(
      "add and subtract indices and params; multiply and divide them by whole constants only");
}

Guard read_guard(const Scope& scope, const Node& node) {
  AffineReader reader(scope);
  if (std::optional<Guard> guard = reader.guard(node)) return std::move(*guard);
  throw reader.error("a guard").help(
      "a guard compares indices and params; to choose by data, write 'condition ? a : b'");
}

Range read_range(const Scope& scope, const Node& range) {
  syntax::walk(range, [&](const Node& node) {
    const Symbol* symbol = node.is_bare_name() ? scope.find(node.text) : nullptr;
    if (symbol && symbol->kind == Symbol::Kind::Index)
      throw scope.error(node, "a range can't depend on the index '{}'", node.text)
          .help("give the widest range, and narrow it with a guard such as 'if j <= i'");
  });
  return {read_affine(scope, range.operands[0], "a range"), read_affine(scope, range.operands[1], "a range")};
}

Guard compared(const Affine& a, const std::string& op, const Affine& b) {
  if (op == "==") return Guard::equal(a, b);
  if (op == "!=") return !Guard::equal(a, b);
  const int64_t gap = op == "<" || op == ">" ? 1 : 0;
  return op.starts_with('<') ? Guard::at_most(a + gap, b) : Guard::at_most(b + gap, a);
}

Guard ranges_of(const System& system, const std::vector<IndexId>& indices) {
  Guard all;
  for (const IndexId index : indices)
    all = std::move(all) && system.indices[index].range.contains(Affine::index(index));
  return all;
}

}  // namespace systole
