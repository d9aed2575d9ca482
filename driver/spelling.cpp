#include "driver/spelling.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace systole {

Error with_suggestion(Error error, const std::string& word, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& name) { return llvm::StringRef(word).edit_distance_insensitive(name); };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest == names.end() || distance(*nearest) > (word.size() + 1) / 3) return error;
  return std::move(error).help(fmt::format("did you mean '{}'?", *nearest));
}

}  // namespace systole
