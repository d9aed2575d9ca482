#include "driver/spelling.h"

#include <fmt/format.h>

#include "frontend/mistakes.h"

namespace systole {

Error with_suggestion(Error error, const std::string& word, const std::vector<std::string>& names) {
  const std::optional<std::string> nearest = nearest_name(word, names);
  if (!nearest) return error;
  return std::move(error).help(fmt::format("did you mean '{}'?", *nearest));
}

}  // namespace systole
