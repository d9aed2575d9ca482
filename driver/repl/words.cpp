#include "driver/repl/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/terminal.h"

namespace systole {
namespace {

constexpr std::string_view blanks = " \t\r\n";

class Splitter {
 public:
  explicit Splitter(std::string_view line) : rest_(line) {}

  Words split() {
    for (skip_blanks(); !rest_.empty() && rest_.front() != '#'; skip_blanks()) result_.words.push_back(word());
    result_.unfinished = depth_ > 0;
    return result_;
  }

 private:
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size())); }

  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string word() {
    std::string text;
    while (!rest_.empty()) {
      if (depth_ == 0 && blanks.find(rest_.front()) != std::string_view::npos) {
        skip_blanks();
        if (!text.ends_with('=') && !rest_.starts_with('=')) break;
      } else {
        text += piece(text);
      }
    }
    return text;
  }

  std::string_view piece(const std::string& before) {
    const char first = rest_.front();
    if (first == '\'' || first == '"') return quoted(first == '"' && before.ends_with('=') && gives_input());
    if (first == '\\' && rest_.size() > 1) return take(2).substr(1);
    if (rest_.starts_with("~/") && (before.empty() || before.ends_with('='))) {
      take(1);
      return environment("HOME");
    }
    if (first == '[') ++depth_;
    if (first == ']' && depth_ > 0) --depth_;
    const std::string_view character = take(1);
    return first == '\n' ? " " : character;
  }

  bool gives_input() const {
    return !result_.words.empty() && (result_.words.front() == "in" || result_.words.back() == "--in");
  }

  std::string_view quoted(bool is_string) {
    const char quote = rest_.front();
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote) end += is_string && rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) throw Error(fmt::format("the quote that opens {} isn't closed", rest_));
    const std::string_view whole = take(end + 1);
    return is_string ? whole : whole.substr(1, end - 1);
  }

  std::string_view rest_;
  int depth_ = 0;
  Words result_;
};

}  // namespace

Words split_words(std::string_view line) { return Splitter(line).split(); }

}  // namespace systole
