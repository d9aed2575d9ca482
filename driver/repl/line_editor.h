// Reading lines from a terminal, with editing, completion and a history that lasts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace systole {

/// The words that the end of a line may be the start of.
struct Completions {
  std::string stem;                ///< What has been typed of them.
  std::vector<std::string> words;  ///< One that is complete ends in a blank.
};

class LineEditor {
 public:
  using Completer = std::function<Completions(const std::string& line)>;

  explicit LineEditor(Completer completer);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// The next line without its end; nothing after Ctrl-D. Throws Interrupted after Ctrl-C.
  std::optional<std::string> read(std::string_view prompt);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace systole
