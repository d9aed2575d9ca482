// A command's flags as plain data, and the values that a user gave them.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace systole {

/// For example {"--threads", "N", "Runs on N threads"}, {"--explain", "", "Says why"} or {"FILE", "", "The source"}.
struct Flag {
  std::string name;   ///< With no dash in front it is a positional argument.
  std::string value;  ///< What the help calls its value; empty for a switch. One that ends in PATH completes as a path.
  std::string help;
  std::vector<std::string> choices;  ///< If there are any, other values are refused.
  bool repeats = false;
  bool required = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_switch() const { return !is_positional() && value.empty(); }
  bool takes_path() const { return name == "FILE" || name.ends_with("PATH") || value.ends_with("PATH"); }
};

using Flags = std::vector<Flag>;

/// The flags of both, each name once.
Flags operator+(Flags first, const Flags& second);

/// The values given to a command, by the flag's name with its dashes. A flag that it doesn't have is never given.
class Arguments {
 public:
  void add(const std::string& flag, std::string value) { values_[flag].push_back(std::move(value)); }

  bool has(const std::string& flag) const { return values_.contains(flag); }
  std::optional<std::string> text(const std::string& flag) const;
  std::vector<std::string> all(const std::string& flag) const;
  /// Throws an Error unless the value is a whole number in least..most.
  std::optional<int64_t> integer(const std::string& flag, int64_t least,
                                 int64_t most = std::numeric_limits<int64_t>::max()) const;
  /// The NAME=VALUE pairs of a flag that repeats. Throws an Error if a name comes twice.
  std::map<std::string, std::string> assignments(const std::string& flag) const;
  /// The same, where a value may also be several with commas between them.
  std::map<std::string, std::string> listed_assignments(const std::string& flag) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

/// Throws an Error that names `what` unless the text is a whole number in least..most.
int64_t parse_integer(std::string_view what, std::string_view text, int64_t least, int64_t most);
/// The two sides of NAME=VALUE, without the blanks around them. Throws an Error that names `what` if one is missing.
std::pair<std::string, std::string> parse_assignment(std::string_view what, std::string_view text);

}  // namespace systole
