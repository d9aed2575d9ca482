#include "runtime/data/read.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/data/file.h"
#include "runtime/data/formats.h"
#include "runtime/data/number.h"

namespace systole {
namespace data {
namespace {

using namespace std::string_view_literals;

bool looks_compressed(std::string_view content) {
  // gzip, xz, Zstandard and zip; that of bzip2 has a block size in its middle.
  constexpr std::array signatures{"\x1F\x8B\x08"sv,
                                  "\xFD"
                                  "7zXZ\0"sv,
                                  "\x28\xB5\x2F\xFD"sv, "PK\x03\x04"sv};
  return (content.starts_with("BZh") && content.substr(0, 10).ends_with("1AY&SY")) ||
         std::ranges::any_of(signatures, [&](std::string_view start) { return content.starts_with(start); });
}

/// A file's content, and how it is to be read.
class Input {
 public:
  Input(File& file, const Slot& slot, std::vector<Diagnostic>& warnings)
      : name_(file.name()), content_(file.read()), slot_(slot), warnings_(warnings) {
    if (content_.empty()) throw error("the file is empty");
  }

  /// Standard input is a byte vector's exact bytes, whatever they look like.
  Tensor read_standard_input() {
    if (!slot_.is_byte_vector()) return read(Format::Unknown);
    if (looks_like_fasta(lines()))
      warnings_.push_back({.severity = Diagnostic::Severity::Warning,
                           .message = "this looks like FASTA, but is read as exact bytes, with its name and line ends",
                           .place = lines().file(),
                           .helps = {fmt::format("to read the sequence, use --in {}=/dev/stdin", slot_.name)}});
    return bytes(content_);
  }

  Tensor read(Format named) {
    switch (format(named)) {
      case Format::Npy:
        return read_npy(name_, content_, slot_);
      case Format::Csv:
      case Format::Tsv:
        return read_table(text(), slot_, warnings_);
      case Format::MatrixMarket:
        return read_matrix_market(text(), slot_);
      case Format::Fasta:
        require_byte_vector("a FASTA sequence");
        return bytes(read_fasta(text(), warnings_));
      case Format::Fastq:
        throw refusal("this is FASTQ, which holds reads and their qualities, and an input is one sequence",
                      "convert the read that you want to FASTA");
      case Format::Compressed:
        throw refusal("the file is compressed", "unpack it first");
      case Format::Foreign:
        throw refusal(fmt::format("{} files can't be read", std::filesystem::path(name_).extension().string()),
                      "save the data as .csv or .npy");
      case Format::Bytes:
      case Format::Unknown:
        break;
    }
    require_byte_vector("a file of raw bytes");
    return bytes(content_);
  }

 private:
  /// The ending decides, unless the content is plainly something else or the ending says nothing.
  Format format(Format named) const {
    if (named == Format::Bytes) return named;
    if (named == Format::Foreign) return slot_.is_byte_vector() ? Format::Bytes : named;
    if (looks_compressed(content_)) return Format::Compressed;
    if (content_.starts_with(npy_magic)) return Format::Npy;
    if (looks_like_fastq(lines())) return Format::Fastq;
    if (named != Format::Unknown) return looks_like_matrix_market(lines()) ? Format::MatrixMarket : named;
    if (slot_.is_byte_vector()) return looks_like_fasta(lines()) ? Format::Fasta : Format::Bytes;
    return looks_like_matrix_market(lines()) ? Format::MatrixMarket : Format::Csv;
  }

  Lines lines() const { return {name_, content_}; }

  Lines text() const {
    if (content_.starts_with("\xFF\xFE") || content_.starts_with("\xFE\xFF"))
      throw error("the file is in UTF-16").help("save it as UTF-8");
    if (content_.find('\0') != std::string::npos)
      throw error("the file isn't text: it holds zero bytes").help("save the data as .npy, or as .csv in UTF-8");
    return lines();
  }

  Tensor bytes(std::string_view bytes) const { return tensor_of(slot_.type, {std::ssize(bytes)}, bytes); }

  void require_byte_vector(std::string_view what) const {
    if (!slot_.is_byte_vector())
      throw error(fmt::format("{} can fill only a vector of u8, i8 or gf256, and '{}' isn't one", what, slot_.name));
  }

  Error error(std::string message) const { return Error(std::move(message)).at(lines().file()); }

  Error refusal(std::string message, std::string fix) const {
    if (slot_.is_byte_vector())
      fix += fmt::format("; for the file's exact bytes, use --in {}=- < {}", slot_.name, name_);
    return error(std::move(message)).help(std::move(fix));
  }

  std::string name_;
  std::string content_;
  const Slot& slot_;
  std::vector<Diagnostic>& warnings_;
};

/// A missing file is often a literal whose quotes or brackets were left out, or taken by the shell.
void require_file(const std::string& path, const Slot& slot) {
  if (path.empty()) throw Error(fmt::format("expected a path or a literal after '{}='", slot.name));
  if (::access(path.c_str(), F_OK) == 0) return;
  Error error = file_error("read", path);
  if (path.find(',') != std::string::npos && is_literal(path.substr(0, path.find(','))))
    throw std::move(error).help(fmt::format("a list needs brackets: --in '{}=[{}]'", slot.name, path));
  if (slot.is_byte_vector() && path.find_first_of("./") == std::string::npos)
    throw std::move(error).help(
        fmt::format("a string needs quotes that the shell leaves: --in '{}=\"{}\"'", slot.name, path));
  throw std::move(error);
}

Tensor read_file(const std::string& path, const Slot& slot, std::vector<Diagnostic>& warnings) {
  if (path == "-") {
    static bool is_used = false;
    if (std::exchange(is_used, true))
      throw Error(fmt::format("can't read '{}' from standard input, which has been read already", slot.name));
    File file(STDIN_FILENO, "<stdin>");
    return Input(file, slot, warnings).read_standard_input();
  }
  require_file(path, slot);
  const Format format = format_named_by(path);
  File file(path, O_RDONLY);
  if (format == Format::Npy && file.size()) return read_npy(path, slot);
  return Input(file, slot, warnings).read(format);
}

}  // namespace
}  // namespace data

bool is_literal(std::string_view source) {
  source = data::trimmed(source);
  return source.starts_with('[') || source.starts_with('"') || data::parse_number(source, Type::F64);
}

Tensor read_input(const std::string& source, const Slot& slot, std::vector<Diagnostic>& warnings) {
  try {
    return is_literal(source) ? data::read_literal(source, slot) : data::read_file(source, slot, warnings);
  } catch (const std::bad_alloc&) {
    throw Error(fmt::format("not enough memory to read {}", source));
  }
}

}  // namespace systole
