#include "driver/flags.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "runtime/error.h"

namespace systole {

Flags operator+(Flags first, const Flags& second) {
  for (const Flag& flag : second)
    if (std::ranges::count(first, flag.name, &Flag::name) == 0) first.push_back(flag);
  return first;
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  if (!has(flag)) return std::nullopt;
  return values_.at(flag).back();
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
  return has(flag) ? values_.at(flag) : std::vector<std::string>();
}

std::optional<int64_t> Arguments::integer(const std::string& flag, int64_t least, int64_t most) const {
  if (!has(flag)) return std::nullopt;
  return parse_integer(flag, *text(flag), least, most);
}

std::map<std::string, std::string> Arguments::assignments(const std::string& flag) const {
  std::map<std::string, std::string> result;
  for (const std::string& text : all(flag)) {
    const auto [name, value] = parse_assignment(flag, text);
    if (!result.emplace(name, value).second) throw Error(fmt::format("{} is given twice for '{}'", flag, name));
  }
  return result;
}

std::map<std::string, std::string> Arguments::listed_assignments(const std::string& flag) const {
  Arguments apart;
  for (const std::string& list : all(flag))
    for (const llvm::StringRef item : llvm::split(list, ',')) apart.add(flag, item.str());
  return apart.assignments(flag);
}

int64_t parse_integer(std::string_view what, std::string_view text, int64_t least, int64_t most) {
  int64_t value = 0;
  const bool is_number = !llvm::StringRef(text).getAsInteger(10, value);
  if (is_number && value >= least && value <= most) return value;
  const bool is_too_large = is_number ? value > most : !text.empty() && llvm::all_of(text, llvm::isDigit);
  if (is_too_large) throw Error(fmt::format("{} must be at most the limit of {}, not {}", what, most, text));
  if (!is_number && least < 0) throw Error(fmt::format("{} must be a whole number, not '{}'", what, text));
  throw Error(fmt::format("{} must be a whole number of at least {}, not '{}'", what, least, text));
}

std::pair<std::string, std::string> parse_assignment(std::string_view what, std::string_view text) {
  const auto [name, value] = llvm::StringRef(text).split('=');
  if (name.trim().empty() || value.trim().empty())
    throw Error(fmt::format("{} takes NAME=VALUE, not '{}'", what, text));
  return {name.trim().str(), value.trim().str()};
}

}  // namespace systole
