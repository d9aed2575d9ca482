// Loops that visit the points of isl sets in a given order.
#pragma once

#include <isl/cpp.h>

#include "backend/native/emitter.h"

namespace systole::native {

/// Writes the code of one point. `tuple` names its set. It is called once for each place where isl puts that set.
using Visit = std::function<void(const isl::id& tuple, const Values& point)>;

/// `order` is { Set[point] -> [time] }, with the system's params and as many time dimensions for each set.
/// A param that isn't the system's takes its value from `outer`, by name.
void scan(Emitter& emitter, const isl::union_map& order, const Visit& visit,
          const std::map<std::string, Value*>& outer = {});

/// A name for such a param, which may be any text. One that starts with `#` and a letter is free.
isl::id id_named(const std::string& name);

/// In lexicographic order.
void scan(Emitter& emitter, const isl::set& points, const Visit& visit,
          const std::map<std::string, Value*>& outer = {});

}  // namespace systole::native
