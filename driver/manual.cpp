#include "driver/manual.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <set>

#include "driver/help.h"

namespace systole {
namespace {

constexpr std::string_view man_top = R"(.TH SYSTOLE 1 "" "systole )" SYSTOLE_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
systole \- compile recurrence equations to systolic arrays and native code
.SH SYNOPSIS
.B systole
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
Systole reads a system of recurrence equations from a .sys file and proves it well-formed.
It derives a systolic array, draws it, simulates it cycle by cycle, and emits Verilog or native code.
With no command, on a terminal, it starts the REPL.
.SH COMMANDS
)";

constexpr std::string_view man_bottom = R"(.SH EXIT STATUS
0 on success, 1 for a mistake in the program, data or flags, and 101 for a bug in Systole.
A command that fails writes no file.
.SH ENVIRONMENT
.TP
.B SYSTOLE_THREADS
The most threads that native code uses.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B XDG_STATE_HOME
The REPL's history is systole/history in this folder, by default \(ti/.local/state.
.SH SEE ALSO
The manual in share/doc/systole and the programs in share/systole/examples, under the prefix of the installation.
)";

/// One line of text that roff prints as it is.
std::string roff(std::string_view text) {
  static const std::map<wchar_t, std::string_view> escapes = {
      {'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'"', "\\(dq"}, {'`', "\\(ga"}, {'^', "\\(ha"}, {'~', "\\(ti"}};
  std::wstring characters;
  llvm::ConvertUTF8toWide(text, characters);
  std::string line = "\\&";
  for (const wchar_t character : characters)
    if (escapes.contains(character))
      line += escapes.at(character);
    else
      line += character < 0x80 ? std::string(1, static_cast<char>(character))
                               : fmt::format("\\[u{:04X}]", static_cast<unsigned>(character));
  return line;
}

std::string man_section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", roff(usage_of(command, "systole ")), roff(command.summary));
  for (const Flag& flag : command.flags)
    text += fmt::format(".TP\n.B {}\n{}.\n", roff(term_of(flag)), roff(description_of(flag)));
  text += ".PP\nFor example:\n.IP\n.EX\n";
  for (const std::string& example : command.examples) text += roff("systole " + command.name + " " + example) + "\n";
  return text + ".EE\n";
}

/// Bash parts words at `=`, so the path in `--in A=PATH` is a word of its own. With no words, it completes paths.
constexpr std::string_view bash_frame = R"(# Bash completion for systole.
_systole() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} flags= words=
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{}  esac
  [[ -z $words && $current == -* ]] && words="$flags --help"
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _systole systole
)";

std::string bash_case(const Command& command) {
  std::vector<std::string> flags;
  std::string choices;
  for (const Flag& flag : command.flags) {
    if (!flag.is_positional()) flags.push_back(flag.name);
    if (!flag.choices.empty())
      choices += fmt::format("      [[ $previous == {} ]] && words='{}'\n", flag.name, fmt::join(flag.choices, " "));
  }
  return fmt::format("    '{} '*)\n      flags='{}'\n{}      ;;\n", command.name, fmt::join(flags, " "), choices);
}

}  // namespace

std::string man_page(std::span<const Command> table) {
  std::string text(man_top);
  for (const Command& command : table) text += man_section(command);
  return text.append(man_bottom);
}

std::string bash_completion(std::span<const Command> table) {
  std::set<std::string> first_words;
  std::map<std::string, std::vector<std::string>> second_words;
  for (const Command& command : table) {
    const size_t blank = command.name.find(' ');
    first_words.insert(command.name.substr(0, blank));
    if (blank != std::string::npos)
      second_words[command.name.substr(0, blank)].push_back(command.name.substr(blank + 1));
  }
  std::string cases = fmt::format("    ' ' | 'help ') words='{} --help --version' ;;\n", fmt::join(first_words, " "));
  for (const auto& [first, seconds] : second_words)
    cases += fmt::format("    '{} ') words='{}' ;;\n", first, fmt::join(seconds, " "));
  for (const Command& command : table) cases += bash_case(command);
  return fmt::format(bash_frame, cases);
}

}  // namespace systole
