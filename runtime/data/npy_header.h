// The header of a .npy file, in versions 1.0 to 3.0 of NumPy's format.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "runtime/data/number.h"
#include "runtime/tensor.h"

namespace systole::data {

/// A file's name, size and bytes, wherever they are held.
struct ByteSource {
  std::string name;
  int64_t size = 0;
  std::function<void(int64_t offset, std::span<std::byte> bytes)> read;
};

struct NpyHeader {
  Encoding encoding;
  bool big_endian = false;
  bool column_major = false;
  Shape shape;
  int64_t length = 0;  ///< Bytes before the first element.
};

/// Also checks that the file holds exactly the elements that the header announces.
NpyHeader read_npy_header(const ByteSource& source);

/// The header of a row-major, little-endian file.
std::string npy_header(Type type, const Shape& shape);

}  // namespace systole::data
