// Python's objects, owned and converted. All of this needs the GIL.
#pragma once

#include <Python.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace systole::python {

/// Thrown when Python's own error indicator is set.
struct Raised {};

/// A reference that is owned.
class Object {
 public:
  Object() = default;
  /// Takes what a function of Python's C interface returned. Throws Raised if that is null.
  explicit Object(PyObject* result) : object_(result) {
    if (result == nullptr) throw Raised();
  }
  static Object borrowed(PyObject* object) { return Object(Py_NewRef(object)); }

  Object(const Object& other) : object_(Py_XNewRef(other.object_)) {}
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

  /// These call it.
  Object operator()(const Object& only) const;
  Object operator()(const Object& first, const Object& second) const;

 private:
  PyObject* object_ = nullptr;
};

/// What the extension uses of NumPy and of the package's Python code. It is looked up at the first call.
struct Imports {
  Object ndarray;
  Object empty;
  Object dtype;
  Object plain_data;
  Object error;
  Object warn;
  Object python_name;
};

const Imports& imports();

/// Bytes that aren't UTF-8 become escapes.
Object str_of(std::string_view text);
/// Of `bytes`, or of a `str` as a path is encoded, so that a file's name survives.
std::string text_of(PyObject* text);
std::vector<std::string> texts_of(PyObject* list);
std::map<std::string, std::string> assignments_of(PyObject* dict);
/// A program's name as a keyword: `lambda_` for `lambda`.
std::string keyword_of(const std::string& name);
Object tuple_of(std::vector<Object> items);

/// Takes the GIL back. Python ends a thread that asks for it while the interpreter exits, by unwinding through code
/// that would then touch its objects. Such a thread waits here for the end instead.
void restore_thread(PyThreadState* state);

}  // namespace systole::python
