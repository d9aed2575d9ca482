// Data written on the command line: a number, nested lists, or a string.
#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "runtime/data/formats.h"
#include "runtime/data/number.h"
#include "runtime/limits.h"

namespace systole::data {
namespace {

class LiteralReader {
 public:
  LiteralReader(std::string_view text, const Slot& slot) : text_(text), rest_(trimmed(text)), slot_(slot) {}

  Tensor read() {
    if (rest_.starts_with('"')) return read_string();
    const Shape written = read_item(0);
    expect_end();
    Tensor tensor(slot_.type, slot_.fit(written, place(text_)));
    for (int64_t at = 0; at < tensor.size(); ++at) {
      const auto& [word, value] = numbers_[at];
      if (!store(value, slot_.type, tensor.data() + at * bytes_of(slot_.type)))
        throw slot_.misfit(word, slot_.element(at, tensor.shape())).at(place(word));
    }
    return tensor;
  }

 private:
  static constexpr std::string_view example = "a vector is written [1,2], and a matrix [[1,2],[3,4]]";

  /// The literal counts as one line of a file named after the input.
  Place place(std::string_view part) const {
    return place_in_line(fmt::format("<data for {}>", slot_.name), 1, text_, part);
  }

  Error expected(std::string_view what) const {
    return Error(fmt::format("expected {}", what)).at(place(rest_.substr(0, 1)));
  }

  bool accept(char c) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect_end() {
    rest_ = trimmed(rest_);
    if (!rest_.empty()) throw expected("the end of the data").help(std::string(example));
  }

  /// Reads a number or a list, and returns its shape.
  Shape read_item(size_t depth) {
    if (accept('[')) return read_list(depth + 1);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(",[]"));
    if (word.empty()) throw expected("a number");
    read_number(trimmed(word));
    rest_.remove_prefix(word.size());
    return {};
  }

  void read_number(std::string_view word) {
    const std::optional<Number> value = parse_number(word, slot_.type);
    if (!value)
      throw Error(fmt::format("'{}' isn't a number", excerpt(word))).at(place(word)).help(std::string(example));
    numbers_.emplace_back(word, *value);
  }

  Shape read_list(size_t depth) {
    if (depth > limits::dimensions) throw expected(fmt::format("lists nested at most {} deep", limits::dimensions));
    Shape shape;
    int64_t count = 0;
    while (!accept(']')) {
      const std::string_view start = rest_;
      const Shape item = read_item(depth);
      if (count++ > 0 && item != shape)
        throw Error(fmt::format("item {} of this list differs in length from the first", count))
            .at(place(start.substr(0, start.size() - rest_.size())));
      shape = item;
      if (!accept(',') && !rest_.starts_with(']')) throw expected("',' or ']'").help(std::string(example));
    }
    shape.insert(shape.begin(), count);
    return shape;
  }

  Tensor read_string() {
    if (!slot_.is_byte_vector())
      throw Error(fmt::format("a string is a vector of bytes, and '{}' isn't one", slot_.name)).at(place(text_));
    std::string bytes;
    for (rest_.remove_prefix(1); !rest_.starts_with('"');) {
      if (rest_.empty()) throw expected("a closing '\"'");
      bytes += rest_.starts_with('\\') ? read_escape() : take(1)[0];
    }
    take(1);
    expect_end();
    return tensor_of(slot_.type, {std::ssize(bytes)}, bytes);
  }

  char read_escape() {
    constexpr std::string_view letters = "nrt0\\\"";
    constexpr std::string_view meanings("\n\r\t\0\\\"", letters.size());
    if (const size_t at = rest_.size() > 1 ? letters.find(rest_[1]) : letters.npos; at != letters.npos) {
      take(2);
      return meanings[at];
    }
    uint8_t code = 0;
    if (!rest_.starts_with("\\x") || rest_.size() < 4 ||
        std::from_chars(rest_.data() + 2, rest_.data() + 4, code, 16).ptr != rest_.data() + 4)
      throw expected(R"(one of the escapes \n \r \t \0 \\ \" \xFF)");
    take(4);
    return static_cast<char>(code);
  }

  std::string_view take(size_t count) { return std::exchange(rest_, rest_.substr(count)).substr(0, count); }

  std::string_view text_;
  std::string_view rest_;
  const Slot& slot_;
  std::vector<std::pair<std::string_view, Number>> numbers_;
};

}  // namespace

Tensor read_literal(std::string_view text, const Slot& slot) { return LiteralReader(text, slot).read(); }

}  // namespace systole::data
