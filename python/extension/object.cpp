#include "python/extension/object.h"

#include <unistd.h>

namespace systole::python {
namespace {

/// Python's C code throws nothing: what unwinds it is `pthread_exit`.
auto unless_exiting(const auto& action) {
  try {
    return action();
  } catch (...) {
    for (;;) ::pause();
  }
}

Object imported(const char* module, const char* name) {
  return Object(PyObject_GetAttrString(Object(PyImport_ImportModule(module)).get(), name));
}

}  // namespace

Object Object::operator()(const Object& only) const { return (*this)(only, Object()); }

Object Object::operator()(const Object& first, const Object& second) const {
  return Object(
      unless_exiting([&] { return PyObject_CallFunctionObjArgs(get(), first.get(), second.get(), nullptr); }));
}

const Imports& imports() {
  // An import may release the GIL, so a static's own lock could deadlock. These outlive the interpreter.
  static const Imports* found = nullptr;
  if (found == nullptr)
    found = new Imports{imported("numpy", "ndarray"),
                        imported("numpy", "empty"),
                        imported("numpy", "dtype"),
                        imported("systole._data", "plain_data"),
                        imported("systole._errors", "Error"),
                        imported("systole._errors", "warn"),
                        imported("systole._names", "python_name")};
  return *found;
}

Object str_of(std::string_view text) {
  return Object(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

std::string text_of(PyObject* text) {
  const Object bytes = PyBytes_Check(text) ? Object::borrowed(text)
                                           : Object(PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape"));
  return {PyBytes_AsString(bytes.get()), static_cast<size_t>(PyBytes_Size(bytes.get()))};
}

std::vector<std::string> texts_of(PyObject* list) {
  std::vector<std::string> texts;
  for (Py_ssize_t at = 0; at < PyList_Size(list); ++at) texts.push_back(text_of(PyList_GetItem(list, at)));
  return texts;
}

std::map<std::string, std::string> assignments_of(PyObject* dict) {
  std::map<std::string, std::string> assignments;
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &name, &value);) assignments[text_of(name)] = text_of(value);
  return assignments;
}

std::string keyword_of(const std::string& name) { return text_of(imports().python_name(str_of(name)).get()); }

Object tuple_of(std::vector<Object> items) {
  Object tuple(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t at = 0; at < std::ssize(items); ++at) PyTuple_SetItem(tuple.get(), at, items[at].release());
  return tuple;
}

void restore_thread(PyThreadState* state) {
  unless_exiting([&] { PyEval_RestoreThread(state); });
}

}  // namespace systole::python
