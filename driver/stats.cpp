#include "driver/stats.h"

#include <llvm/Support/JSON.h>

namespace systole {
namespace {

llvm::json::Value json_of(const auto& figure) { return figure; }

llvm::json::Value json_of(const std::map<std::string, int64_t>& counts) {
  llvm::json::Object object;
  for (const auto& [name, count] : counts) object[name] = count;
  return object;
}

}  // namespace

std::string to_json(const Stats& stats) {
  llvm::json::Object object;
  for (const auto& [name, figure] : stats)
    object[name] = std::visit([](const auto& value) { return json_of(value); }, figure);
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream(stream, 2).value(std::move(object));
  return text + "\n";
}

}  // namespace systole
