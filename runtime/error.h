// What can go wrong: a user's mistake (Error, exit status 1) or a bug in the compiler (Bug, exit status 101).
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace systole {

/// A place in a source or data file. Lines and columns count from 1, columns in characters; 0 is unknown.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;
  int width = 1;     ///< Characters to underline.
  std::string text;  ///< The whole line, to show above the caret; may be empty.
};

struct Diagnostic {
  enum class Severity { Error, Warning };
  struct Note {
    std::string message;
    std::optional<Place> place;
  };

  Severity severity = Severity::Error;
  std::string message;  ///< Lower case, with no full stop.
  std::optional<Place> place;
  std::vector<Note> notes;
  std::vector<std::string> helps;  ///< Each gives a fix.
};

/// `file:line:col: error: message`, the line, a caret, then the notes and helps. Ends in a line end.
std::string render(const Diagnostic& diagnostic, bool colour = false);

/// One or more mistakes in the program, data or flags: `throw Error("...").at(place).help("...")`.
class Error : public std::exception {
 public:
  explicit Error(std::string message);
  explicit Error(std::vector<Diagnostic> diagnostics);

  /// These add to the last diagnostic.
  Error at(Place place) &&;
  Error note(std::string message, std::optional<Place> place = std::nullopt) &&;
  Error help(std::string message) &&;

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  /// All the diagnostics, rendered without colour.
  const char* what() const noexcept override { return rendered_.c_str(); }

 private:
  std::vector<Diagnostic> diagnostics_;
  std::string rendered_;
};

/// A broken invariant. No input may cause one.
class Bug : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Throws a Bug unless the invariant holds.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw Bug(invariant);
}

}  // namespace systole
