#include "mapping/network/permutation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/data/read.h"
#include "runtime/data/text.h"

namespace systole {
namespace {

/// What a name's formula may use. Each accessor throws if the name doesn't make sense at this size.
class Operands {
 public:
  Operands(std::string text, int nodes) : text_(std::move(text)), nodes_(nodes) {}

  int nodes() const { return nodes_; }

  int bits() const {
    if (!std::has_single_bit(0U + nodes_)) throw Error(fmt::format("'{}' needs 2ⁿ nodes, not {}", text_, nodes_));
    return address_bits(nodes_);
  }

  int side() const {
    const auto side = static_cast<int>(std::lround(std::sqrt(nodes_)));
    if (side * side != nodes_) throw Error(fmt::format("'{}' needs a square number of nodes, not {}", text_, nodes_));
    return side;
  }

  bool is_negative() const { return argument().starts_with('-'); }

  int64_t number() const {
    const std::string_view digits = argument().substr(argument().starts_with('+'));
    int64_t value = 0;
    const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (status != std::errc() || end != digits.data() + digits.size())
      throw Error(fmt::format("expected a whole number after the colon of '{}'", data::excerpt(text_)));
    return value;
  }

  /// 2 to the power of the number, without its sign.
  int power() const {
    const int most = std::bit_width(nodes_ - 1U);
    if (number() <= -most || number() >= most)
      throw Error(fmt::format("'{}' names a bit beyond the addresses 0 to {}, which have {}, counted from 0", text_,
                              nodes_ - 1, most));
    return 1 << std::abs(number());
  }

  Node shift(Node source, int64_t distance) const {
    return static_cast<Node>((source + distance % nodes_ + nodes_) % nodes_);
  }

 private:
  std::string_view argument() const { return std::string_view(text_).substr(text_.find(':') + 1); }

  std::string text_;
  int nodes_;
};

Node cube(Node source, const Operands& with) {
  if (with.is_negative()) throw Error("the bit of 'cube:I' can't be negative");
  return source ^ (with.power() % (1 << with.bits()));
}

Node butterfly(Node source, const Operands& with) {
  const int top = std::max(0, with.bits() - 1);
  return (source >> top & 1) == (source & 1) ? source : source ^ (1 << top | 1);
}

Node bit_reversal(Node source, const Operands& with) {
  Node reversed = 0;
  for (int bit = 0; bit < with.bits(); ++bit) reversed = 2 * reversed + (source >> bit & 1);
  return reversed;
}

struct Formula {
  std::string_view name;  ///< With its argument, if it has one.
  Node (*destination)(Node source, const Operands& with);
};

constexpr std::array<Formula, 10> formulas{{
    {"identity", [](Node source, const Operands&) { return source; }},
    {"shift:K", [](Node source, const Operands& with) { return with.shift(source, with.number()); }},
    {"pm2:+I",
     [](Node source, const Operands& with) {
       return with.shift(source, with.is_negative() ? -with.power() : with.power());
     }},
    {"cube:I", cube},
    {"shuffle", [](Node source, const Operands& with) { return shuffled(source, 1 << with.bits()); }},
    {"unshuffle", [](Node source, const Operands& with) { return unshuffled(source, 1 << with.bits()); }},
    {"butterfly", butterfly},
    {"bit-reversal", bit_reversal},
    {"transpose",
     [](Node source, const Operands& with) { return source % with.side() * with.side() + source / with.side(); }},
    {"reversal", [](Node source, const Operands& with) { return with.nodes() - 1 - source; }},
}};

/// Up to and with the colon.
std::string_view stem_of(std::string_view name) { return name.substr(0, std::min(name.find(':'), name.size()) + 1); }

/// Written out, since std::shuffle's result differs between libraries.
Permutation random_permutation(const Operands& with) {
  std::mt19937_64 random(with.number());
  Permutation permutation(with.nodes());
  std::iota(permutation.begin(), permutation.end(), 0);
  for (size_t at = 1; at < permutation.size(); ++at) std::swap(permutation[at], permutation[random() % (at + 1)]);
  return permutation;
}

Permutation read_list(const std::string& text, int nodes, std::vector<Diagnostic>& warnings) {
  const Tensor list = read_input(text, {.name = "perm", .type = Type::I64, .rank = 1, .origin = {0}}, warnings);
  if (list.size() != nodes)
    throw Error(fmt::format("the list has {} destinations, but the network has {} nodes", list.size(), nodes));
  Permutation permutation;
  std::vector<Node> source_of(nodes, -1);
  for (Node source = 0; source < nodes; ++source) {
    const int64_t destination = list.get(source).integer;
    if (destination < 0 || destination >= nodes)
      throw Error(fmt::format("source {} goes to {}, but the nodes are 0 to {}", source, destination, nodes - 1));
    if (source_of[destination] >= 0)
      throw Error(fmt::format("the list isn't a permutation: sources {} and {} both go to {}", source_of[destination],
                              source, destination));
    source_of[destination] = source;
    permutation.push_back(static_cast<Node>(destination));
  }
  return permutation;
}

}  // namespace

Permutation parse_permutation(const std::string& text, int nodes, std::vector<Diagnostic>& warnings) {
  const std::string name = data::lower_case(data::trimmed(text));
  const Operands operands(name, nodes);
  if (stem_of(name) == "random:") return random_permutation(operands);
  for (const Formula& formula : formulas) {
    if (stem_of(formula.name) != stem_of(name)) continue;
    Permutation permutation(nodes);
    for (Node source = 0; source < nodes; ++source) permutation[source] = formula.destination(source, operands);
    return permutation;
  }
  if (name.starts_with('[') || name == "-" || name.find_first_of("./") != std::string::npos)
    return read_list(text, nodes, warnings);
  throw Error(fmt::format("unknown permutation '{}'", data::excerpt(text)))
      .help(fmt::format("give a list such as [3,0,1,2], a file, or one of {}", fmt::join(permutation_names(), ", ")));
}

std::vector<std::string> permutation_names() {
  std::vector<std::string> names;
  names.reserve(formulas.size() + 1);
  for (const Formula& formula : formulas) names.emplace_back(formula.name);
  names.emplace_back("random:SEED");
  return names;
}

}  // namespace systole
