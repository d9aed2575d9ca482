// FASTA: a `>` line that names a sequence, then its residues on any number of lines.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/data/formats.h"

namespace systole::data {
namespace {

bool is_residue(char c) { return is_letter(c) || c == '*' || c == '-'; }
bool is_lower_case(char c) { return c >= 'a' && c <= 'z'; }

void append_residues(const Lines& lines, std::string& residues) {
  const std::string_view line = lines.line();
  for (size_t at = 0; at < line.size(); ++at) {
    if (is_residue(line[at]))
      residues += line[at];
    else if (!is_blank(line[at]))
      throw Error("a sequence holds only letters, '*' and '-'").at(lines.place(line.substr(at, 1)));
  }
}

}  // namespace

bool looks_like_fasta(Lines lines) {
  bool named = false;
  bool has_residues = false;
  while (lines.next()) {
    const std::string_view line = trimmed(lines.line());
    if (line.starts_with('>')) {
      named = true;
    } else if (!line.empty()) {
      if (!named || !std::ranges::all_of(line, is_residue)) return false;
      has_residues = true;
    }
  }
  return has_residues;
}

bool looks_like_fastq(Lines lines) {
  return lines.next() && lines.line().starts_with('@') && lines.next() && !lines.line().empty() &&
         std::ranges::all_of(lines.line(), is_residue) && lines.next() && lines.line().starts_with('+');
}

std::string read_fasta(Lines lines, std::vector<Diagnostic>& warnings) {
  std::string residues;
  bool named = false;
  while (lines.next()) {
    const std::string_view line = trimmed(lines.line());
    if (line.starts_with('>')) {
      if (named || !residues.empty())
        throw Error("a second FASTA record begins here, but an input is one sequence")
            .at(lines.place())
            .help("put the record that you want in a file of its own");
      named = true;
    } else if (!line.starts_with(';')) {
      append_residues(lines, residues);
    }
  }
  if (residues.empty()) throw Error("the FASTA file holds no sequence").at(lines.file());
  if (std::ranges::any_of(residues, is_lower_case))
    warnings.push_back({.severity = Diagnostic::Severity::Warning,
                        .message = "the sequence has lower-case letters, which are kept and differ from capitals",
                        .place = lines.file()});
  return residues;
}

void write_fasta(std::ostream& out, const Slot& slot, const Tensor& tensor) {
  constexpr size_t line_length = 60;
  const std::string_view residues = bytes_in(tensor);
  if (const int64_t at = std::ranges::find_if_not(residues, is_residue) - residues.begin(); at < tensor.size())
    throw Error(fmt::format("FASTA holds only letters, but {} is {}", slot.element(at, tensor.shape()),
                            to_string(tensor.get(at))))
        .help("write a .bin file for the exact bytes");
  out << '>' << slot.name << '\n';
  for (size_t at = 0; at < residues.size(); at += line_length) out << residues.substr(at, line_length) << '\n';
}

}  // namespace systole::data
