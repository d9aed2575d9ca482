#include "frontend/mistakes.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "runtime/limits.h"

namespace systole {

void Mistakes::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    add(error);
  }
}

void Mistakes::add(const Error& error) {
  found_.insert(found_.end(), error.diagnostics().begin(), error.diagnostics().end());
  if (found_.size() < limits::errors_shown) return;
  found_.back().notes.push_back({fmt::format("stopping after {} errors", found_.size()), std::nullopt});
  raise();
}

void Mistakes::raise() {
  if (found_.empty()) return;
  std::ranges::stable_sort(found_, {}, [](const Diagnostic& found) { return found.place ? found.place->line : 0; });
  throw Error(std::move(found_));
}

std::optional<std::string> nearest_name(const std::string& name, const std::vector<std::string>& candidates) {
  std::optional<std::string> nearest;
  unsigned bound = (name.size() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    unsigned distance = llvm::StringRef(name).edit_distance_insensitive(candidate);
    if (distance == 2 && std::ranges::is_permutation(name, candidate)) distance = 1;  // Two letters swapped.
    if (distance >= bound) continue;
    nearest = candidate;
    bound = distance;
  }
  return nearest;
}

}  // namespace systole
