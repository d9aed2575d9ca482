// The data of an input or output.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/type.h"

namespace systole {

/// The extent of each dimension; empty for a scalar.
using Shape = std::vector<int64_t>;

/// A row-major box of elements of one type, laid out as in the C interface. Copies share the elements.
class Tensor {
 public:
  /// All zeros, aligned for any vector. Throws an Error if there isn't memory for it.
  Tensor(Type type, Shape shape);

  Type type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t bytes() const { return static_cast<size_t>(size_) * bytes_of(type_); }
  std::byte* data() { return data_.get(); }
  const std::byte* data() const { return data_.get(); }

  /// The element at a row-major position. `set` takes a value of the tensor's type.
  Scalar get(int64_t position) const;
  void set(int64_t position, const Scalar& value);

 private:
  Type type_;
  Shape shape_;
  int64_t size_ = 1;
  std::shared_ptr<std::byte> data_;
};

/// Inputs or outputs by name.
using Tensors = std::map<std::string, Tensor>;

}  // namespace systole
