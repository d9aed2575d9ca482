#include "driver/stats.h"

#include <llvm/Support/JSON.h>

namespace systole {

std::string to_json(const Stats& stats) {
  llvm::json::Object object;
  for (const auto& [name, figure] : stats)
    object[name] = std::visit([](const auto& value) { return llvm::json::Value(value); }, figure);
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream(stream, 2).value(std::move(object));
  return text + "\n";
}

}  // namespace systole
