// What lasts from one command to the next. It is empty on the command line, and the REPL fills it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>

#include "api/program.h"
#include "runtime/interrupt.h"

namespace systole {

/// Remembers the last value made of each type, so that it never grows.
class Cache {
 public:
  /// The value that `make` returns, which is called only if the key differs from the last for its type.
  template <typename Make>
  auto get(const std::string& key, const Make& make) {
    using Value = decltype(make());
    Entry& entry = entries_[typeid(Value)];
    if (!entry.value || entry.key != key) {
      entry.value.reset();
      const std::shared_ptr<Value> value(new Value(make()));
      check_interrupt();  // What isl gave up on may have been made in some lesser way.
      entry = {key, value};
    }
    return std::static_pointer_cast<Value>(entry.value);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<void> value;
  };
  std::map<std::type_index, Entry> entries_;
};

/// A command's own FILE, -D and --in take precedence over these.
struct Workspace {
  /// A program that runs commands in its own process, as the Python package does, and passes their data in memory.
  /// FILE only names its `source`.
  struct Host {
    std::map<std::string, std::string> keywords;  ///< How its users write each input's name.
    Tensors inputs;
    Tensors outputs;
    std::string stats = "{}";  ///< As --stats would write them.
  };

  bool in_repl = false;
  std::optional<Host> host;
  std::optional<Source> source;
  std::string source_path;  ///< Of the file that the source was loaded from or saved to.
  Defines defines;
  std::map<std::string, std::string> inputs;  ///< A path or a literal for each name.
  Cache cache;
};

}  // namespace systole
