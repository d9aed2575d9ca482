#include "runtime/data/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "runtime/data/formats.h"

namespace systole::data {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int64_t longest_header = 1 << 20;

class HeaderReader {
 public:
  explicit HeaderReader(const ByteSource& source) : source_(source) {}

  NpyHeader read() {
    read_dictionary();
    read_encoding();
    read_order();
    read_shape();
    check_size();
    return header_;
  }

 private:
  Error error(std::string message) const { return Error(std::move(message)).at({.file = source_.name}); }
  Error damaged(std::string_view key) const {
    return error(fmt::format("the .npy header is damaged: it has no valid '{}'", key));
  }

  std::string take(int64_t count) {
    if (header_.length + count > source_.size) throw error("the file is truncated: it ends inside its header");
    std::string bytes(count, '\0');
    source_.read(header_.length, std::as_writable_bytes(std::span(bytes)));
    header_.length += count;
    return bytes;
  }

  void read_dictionary() {
    if (source_.size == 0) throw error("the file is empty");
    const std::string magic = take(std::min<int64_t>(source_.size, npy_magic.size()));
    if (magic.starts_with("PK"))
      throw error("this is a compressed .npz archive, not a .npy file").help("save the one array with numpy.save");
    if (!npy_magic.starts_with(magic))
      throw error("this isn't a .npy file: it lacks NumPy's signature")
          .help("save it with numpy.save, or name it .csv if it is text");
    const int version = static_cast<unsigned char>(take(2)[0]);
    if (version < 1 || version > 3) throw error(fmt::format("version {} of the .npy format is unknown", version));
    const int length_bytes = version == 1 ? 2 : 4;
    int64_t length = 0;
    take(length_bytes).copy(reinterpret_cast<char*>(&length), length_bytes);
    if (length > longest_header) throw damaged("length");
    dictionary_ = take(length);
    std::erase_if(dictionary_, is_blank);
    std::ranges::replace(dictionary_, '"', '\'');
  }

  /// The dictionary from the key's value on.
  std::string_view after(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const size_t at = dictionary_.find(label);
    if (at == std::string::npos) throw damaged(key);
    return std::string_view(dictionary_).substr(at + label.size());
  }

  void read_encoding() {
    std::string_view code = after("descr");
    if (code.starts_with('['))
      throw error("the array holds records, not numbers")
          .help("save one field of it: numpy.save(path, array['field'])");
    if (!code.starts_with('\'')) throw damaged("descr");
    code = code.substr(1, code.find('\'', 1) - 1);
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.empty()) throw damaged("descr");
    header_.encoding = {.kind = code == "S1" ? 'u' : code[0], .bytes = 0};
    std::from_chars(code.data() + 1, code.data() + code.size(), header_.encoding.bytes);
    if (!header_.encoding.is_known())
      throw error(fmt::format("the array's type is '{}', which isn't a number type", excerpt(code)))
          .help("convert it before saving: array.astype(float)");
  }

  void read_order() {
    const std::string_view value = after("fortran_order");
    header_.column_major = value.starts_with("True");
    if (!header_.column_major && !value.starts_with("False")) throw damaged("fortran_order");
  }

  void read_shape() {
    std::string_view rest = after("shape");
    if (!rest.starts_with('(')) throw damaged("shape");
    rest.remove_prefix(1);
    while (!rest.starts_with(')')) {
      int64_t extent = -1;
      rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), extent).ptr - rest.data());
      if (extent < 0) throw damaged("shape");
      header_.shape.push_back(extent);
      if (rest.starts_with('L')) rest.remove_prefix(1);  // Python 2 wrote `3L`.
      if (rest.starts_with(',')) rest.remove_prefix(1);
    }
  }

  void check_size() const {
    int64_t needed = header_.encoding.bytes;
    for (const int64_t extent : header_.shape)
      if (__builtin_mul_overflow(needed, extent, &needed)) throw damaged("shape");
    const int64_t held = source_.size - header_.length;
    if (held < needed)
      throw error(fmt::format("the file is truncated: it has {} of its {} bytes of data", held, needed));
    if (held > needed)
      throw error(fmt::format("the file goes on for {} bytes after its array", held - needed))
          .help("save each array in a file of its own");
  }

  const ByteSource& source_;
  std::string dictionary_;  ///< Without blanks, and with single quotes only.
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(const ByteSource& source) { return HeaderReader(source).read(); }

std::string npy_header(Type type, const Shape& shape) {
  constexpr size_t alignment = 64;
  constexpr size_t preamble = npy_magic.size() + 4;
  const Encoding encoding = Encoding::of(type);
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", encoding.bytes == 1 ? '|' : '<',
                  encoding.kind, encoding.bytes, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  dictionary.append(alignment - 1 - (preamble + dictionary.size()) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size()),
                                       static_cast<char>(dictionary.size() >> 8)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

}  // namespace systole::data
