#include "frontend/syntax/logarithms.h"

#include "frontend/mistakes.h"
#include "runtime/limits.h"

namespace systole {
namespace {

using syntax::Node;
using syntax::nodes;

/// r + max(log_b(x / b^r), -1), where r is the nearest whole logarithm. At 0 and ∞, the `max` passes over a NaN.
Node corrected(const Node& quotient) {
  const auto call_of = [&](const char* function, std::vector<Node> arguments) {
    return call(function, std::move(arguments), quotient.span, quotient.head);
  };
  const Node& x = quotient.operands[0].operands[0];
  const Node& base = quotient.operands[1].operands[0];
  const Node nearest = call_of("round", nodes(quotient));
  Node rest =
      binary("/", call_of("log", nodes(binary("/", x, call_of("pow", nodes(base, nearest))))), quotient.operands[1]);
  Node least = syntax::unary("-", {Node::Kind::Number, "1", quotient.head, quotient.head}, quotient.head);
  return binary("+", nearest, call_of("max", nodes(std::move(rest), std::move(least))));
}

void correct(const Source& source, Node& node, bool is_rounded) {
  const bool rounds = node.kind == Node::Kind::Reference && node.text == "floor";
  for (Node& operand : node.operands) correct(source, operand, is_rounded || rounds);
  if (!is_rounded || !has_a_base(node)) return;
  // The operand is written three times, so nested logarithms multiply.
  int size = 0;
  syntax::walk(node, [&](const Node&) { ++size; });
  if (size > limits::operators)
    throw mistake(source, node.span, "the logarithm's operand grows past the limit of {} operations",
                  limits::operators);
  node = corrected(node);
}

}  // namespace

Node with_base(Node logarithm, Node base) {
  const Span span = logarithm.span;
  const Span head = logarithm.head;
  Node divisor = call("log", nodes(std::move(base)), span, head);
  Node quotient = binary("/", std::move(logarithm), std::move(divisor), head);
  quotient.is_bracketed = true;
  return quotient;
}

/// Nothing that is written has one token as the head of both sides.
bool has_a_base(const Node& node) {
  return node.kind == Node::Kind::Binary && node.operands[0].text == "log" && node.operands[1].text == "log" &&
         node.operands[0].head.begin == node.operands[1].head.begin;
}

void correct_rounded_logarithms(const Source& source, Node& expression) { correct(source, expression, false); }

}  // namespace systole
