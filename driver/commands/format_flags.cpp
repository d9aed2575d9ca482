#include "driver/commands/format_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/data/file.h"

namespace systole {

Flags format_flags(const std::vector<std::string>& formats) {
  return {{"--format", "FORMAT", fmt::format("By default from the ending of -o, else {}", formats.front()), formats},
          {"-o", "PATH", "Where to write it; it is printed otherwise"}};
}

std::string format_of(const Job& job, const std::vector<std::string>& formats) {
  if (const auto format = job.arguments().text("--format")) return *format;
  const std::filesystem::path path = job.arguments().text("-o").value_or("");
  const std::string ending = data::ending_of(path);
  if (ending.empty() || ending == ".txt") return formats.front();
  if (std::ranges::count(formats, ending.substr(1)) > 0) return ending.substr(1);
  throw Error(fmt::format("can't tell the format from the ending of {}", path.string()))
      .help(fmt::format("the formats are {}: use one as the ending, or after --format", fmt::join(formats, ", ")));
}

}  // namespace systole
