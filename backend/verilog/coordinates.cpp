#include "backend/verilog/coordinates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace systole::verilog {
namespace {

int64_t multiply_add(int64_t sum, int64_t factor, int64_t value) {
  const __int128 exact = sum + static_cast<__int128>(factor) * value;
  return std::clamp<__int128>(exact, std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max());
}

std::string digits(uint64_t value, Type type) { return fmt::format("{}{}", type == Type::I64 ? "64'sd" : "", value); }

/// The term of the last coordinate, which changes fastest; else the first quotient.
Affine leading_term(const Affine& value) {
  if (!value.indices.empty()) return {.indices = {*value.indices.rbegin()}};
  return value.quotients.empty() ? Affine{} : Affine{.quotients = {value.quotients.front()}};
}

}  // namespace

Interval Coordinates::range_of(const Affine& value) const {
  Interval sum{value.constant, value.constant};
  const auto add = [&](int64_t factor, Interval term) {
    if (factor < 0) std::swap(term.first, term.last);
    sum = {multiply_add(sum.first, factor, term.first), multiply_add(sum.last, factor, term.last)};
  };
  for (const auto& [id, factor] : value.indices) add(factor, list_[id].range);
  for (const Affine::Quotient& part : value.quotients) {
    const Interval numerator = range_of(part.numerator);
    add(part.coefficient, {floor_div(numerator.first, part.divisor), floor_div(numerator.last, part.divisor)});
  }
  return sum;
}

/// A bound on every number that computing the value meets.
double Coordinates::magnitude(const Affine& value) const {
  double sum = std::fabs(value.constant);
  for (const auto& [id, factor] : value.indices)
    sum += std::fabs(factor) * std::max({std::fabs(list_[id].range.first), std::fabs(list_[id].range.last), 1.0});
  for (const Affine::Quotient& part : value.quotients)
    sum += std::fabs(part.coefficient) * (2 * magnitude(part.numerator) + static_cast<double>(part.divisor));
  return sum;
}

Type Coordinates::type_of(const Affine& value) const {
  return are_wide_ || magnitude(value) > std::numeric_limits<int32_t>::max() ? Type::I64 : Type::I32;
}

Term Coordinates::number(const Affine& value) const { return number(value, type_of(value)); }

Term Coordinates::number(const Affine& value, Type type) const {
  std::vector<std::pair<int64_t, Term>> terms;
  for (const auto& [id, factor] : value.indices) {
    const std::string& name = list_[id].name;
    terms.push_back({factor, {type == Type::I64 && !are_wide_ ? fmt::format("64'({})", name) : name}});
  }
  for (const Affine::Quotient& part : value.quotients) terms.emplace_back(part.coefficient, quotient(part, type));
  if (value.constant != 0 || terms.empty()) terms.emplace_back(value.constant, Term{});
  std::ranges::stable_partition(terms, [](const auto& term) { return term.first > 0; });

  Term sum;
  for (const auto& [factor, term] : terms) {
    const uint64_t size = factor < 0 ? -static_cast<uint64_t>(factor) : factor;
    Term part = term;
    if (term.text.empty())
      part = {digits(size, type)};
    else if (size != 1)
      part = {fmt::format("{} * {}", digits(size, type), term.at(Term::Prefix)), Term::Product};
    if (!sum.text.empty())
      sum = {fmt::format("{} {} {}", sum.at(Term::Sum), factor < 0 ? '-' : '+', part.at(Term::Product)), Term::Sum};
    else
      sum = factor < 0 ? Term{"-" + part.at(Term::Call), Term::Prefix} : part;
  }
  return sum;
}

Term Coordinates::quotient(const Affine::Quotient& part, Type type) const {
  const auto divisor = static_cast<uint64_t>(part.divisor);
  if (std::has_single_bit(divisor))
    return {fmt::format("{} >>> {}", number(part.numerator, type).at(Term::Prefix), std::countr_zero(divisor)),
            Term::Bitwise};
  // Verilog's division rounds towards zero, so the numerator is first made positive.
  const int64_t bias = std::max<int64_t>(0, -floor_div(range_of(part.numerator).first, part.divisor));
  const Term numerator = number(part.numerator + bias * part.divisor, type);
  const std::string text = fmt::format("{} / {}", numerator.at(Term::Product), digits(divisor, type));
  return bias == 0 ? Term{text, Term::Product} : Term{fmt::format("{} - {}", text, digits(bias, type)), Term::Sum};
}

std::string Coordinates::low_bits(const Affine& value, int width) const {
  return fmt::format("{}'({})", width, number(value).text);
}

Term Coordinates::condition(const Guard& guard) const {
  if (guard.kind == Guard::Kind::NonNegative || guard.kind == Guard::Kind::Zero) return comparison(guard);
  std::vector<Term> parts;
  parts.reserve(guard.operands.size());
  for (const Guard& operand : guard.operands) parts.push_back(condition(operand));
  return guard.kind == Guard::Kind::All ? all_of(parts) : any_of(parts);
}

/// One coordinate stands alone on the left, so that in most PEs the right side is a constant.
Term Coordinates::comparison(const Guard& guard) const {
  if (guard.value.is_constant()) return guard.holds({}) ? yes : no;
  const Affine leading = leading_term(guard.value);
  const bool flips = (leading.indices.empty() ? leading.quotients[0].coefficient : leading.indices.begin()->second) < 0;
  const int64_t sign = flips ? -1 : 1;
  const Type type = type_of(guard.value);
  const char* inequality = flips ? "<=" : ">=";
  return {fmt::format("{} {} {}", number(sign * leading, type).at(Term::Sum),
                      guard.kind == Guard::Kind::Zero ? "==" : inequality,
                      number(sign * (leading - guard.value), type).at(Term::Sum)),
          Term::Comparison};
}

std::string Coordinates::subscripts(const std::vector<Affine>& values) const {
  std::string text;
  for (const Affine& value : values) text += fmt::format("[{}]", number(value).text);
  return text;
}

}  // namespace systole::verilog
