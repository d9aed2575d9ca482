#include "python/extension/function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/non_finite.h"
#include "driver/flags.h"
#include "python/extension/work.h"
#include "runtime/interrupt.h"
#include "runtime/limits.h"

namespace systole::python {
namespace {

constexpr size_t layouts_kept = 4096;
constexpr double brief_seconds = 1e-3;
/// Any machine has room for this much, and finding its limit takes longer than such a call.
constexpr double few_bytes = 1 << 20;

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

std::string described(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

}  // namespace

Function::Function(Program program, NativeOptions options)
    : program_(std::move(program)), options_(std::move(options)) {
  const auto port = [&](VariableId id) {
    const Variable& variable = program_.system().variables[id];
    return Port{&variable, slot_of(variable), str_of(variable.name), dtype_of(variable.type)};
  };
  for (const VariableId id : program_.system().inputs()) inputs_.push_back(port(id));
  for (const VariableId id : program_.system().outputs()) outputs_.push_back(port(id));
}

std::vector<Argument> Function::arguments_of(const Call& call) const {
  std::vector<Argument> arguments;
  std::vector<std::string> missing;
  arguments.reserve(inputs_.size());
  for (const Port& input : inputs_) {
    if (PyObject* value = PyDict_GetItem(call.inputs, input.name.get()))
      arguments.emplace_back(value, input.slot);
    else
      missing.push_back(input.slot.name);
  }
  if (!missing.empty())
    throw missing_inputs(missing).help(fmt::format("give the keyword {}=DATA", keyword_of(missing.front())));
  return arguments;
}

Sizes Function::prepare(const SizeClues& clues, int threads) {
  const Problem problem(program_, deduce_sizes(program_.system(), clues));
  if (const std::scoped_lock lock(compiling_); !code_) {
    NativeProgram code = compile(program_, options_);
    check_interrupt();  // An interrupt makes isl return early, so the code may be slower than it could be.
    code_ = std::move(code);
  }
  const int64_t workspace = code_->workspace_bytes(problem.sizes(), threads);
  if (problem.bytes() + static_cast<double>(workspace) > few_bytes) problem.require_room(workspace);
  return problem.sizes();
}

std::shared_ptr<Function::Layout> Function::layout_of(const Call& call, const std::vector<Argument>& arguments) {
  const System& system = program_.system();
  SizeClues clues{.values_name = "the keyword", .rest_name = "the keyword size"};
  if (call.size) clues.rest = parse_integer("size", *call.size, 1, limits::size);
  std::vector<int64_t> key;
  key.reserve(limits::dimensions);
  key.push_back(clues.rest.value_or(0));
  for (const Argument& argument : arguments) key.insert(key.end(), argument.shape().begin(), argument.shape().end());
  for (const auto& [name, text] : call.sizes) {
    key.push_back(std::ranges::find(system.params, name, &Param::name) - system.params.begin());
    key.push_back(clues.values[name] = parse_integer("the size " + name, text, 1, limits::size));
  }
  if (const auto known = layouts_.find(key); known != layouts_.end()) return known->second;

  for (size_t at = 0; const VariableId input : system.inputs()) clues.shapes[input] = arguments[at++].shape();
  auto layout = std::make_shared<Layout>();
  compiler_work([&] { layout->sizes = prepare(clues, call.threads); });
  for (const Port& output : outputs_) {
    layout->shapes.push_back(output.variable->shape(layout->sizes));
    layout->tuples.push_back(shape_tuple(layout->shapes.back()));
  }
  if (layouts_.size() == layouts_kept) layouts_.clear();
  return layouts_[std::move(key)] = std::move(layout);
}

std::optional<Object> Function::direct_target(const Call& call, size_t output, const Shape& shape,
                                              const std::vector<Argument>& taken) const {
  const Port& port = outputs_[output];
  PyObject* given = call.out != nullptr ? PyDict_GetItem(call.out, port.name.get()) : nullptr;
  if (given == nullptr) return std::nullopt;
  const Buffer buffer = Buffer::of(Object::borrowed(given), true).value();
  if (buffer.shape() != shape)
    throw Error(fmt::format("the output '{}' has the shape {}, but its array in out= has {}", port.slot.name,
                            described(shape), described(buffer.shape())));
  if (buffer.encoding() != data::Encoding::of(port.slot.type)) return std::nullopt;
  for (const Argument& argument : taken)
    if (overlap(argument.borrowed(), buffer.bytes())) return std::nullopt;
  return Object::borrowed(given);
}

std::vector<Diagnostic> Function::warnings_of(const std::vector<Argument>& arguments, const Layout& layout,
                                              std::span<void* const> arrays) const {
  const auto view = [&](const Port& port, const Shape& shape, size_t position) {
    return TensorView(port.slot.type, shape, static_cast<const std::byte*>(arrays[position]));
  };
  const auto expects_infinity = [&] {
    for (size_t at = 0; at < inputs_.size(); ++at)
      if (non_finite_in(view(inputs_[at], arguments[at].shape(), at)).infinities.count > 0) return true;
    return is_given_infinity(program_.system(), {});
  };
  std::vector<Diagnostic> warnings;
  for (size_t at = 0; at < outputs_.size(); ++at) {
    const TensorView values = view(outputs_[at], layout.shapes[at], inputs_.size() + at);
    for (Diagnostic& warning : non_finite_warnings(*outputs_[at].variable, values, std::cref(expects_infinity)))
      warnings.push_back(std::move(warning));
  }
  return warnings;
}

Object Function::call(const Call& call) {
  std::vector<Argument> arguments = arguments_of(call);
  const std::shared_ptr<Layout> layout = layout_of(call, arguments);

  std::vector<void*> arrays(inputs_.size() + outputs_.size());
  std::vector<Object> results;
  results.reserve(outputs_.size());
  for (size_t at = 0; at < outputs_.size(); ++at) {
    std::optional<Object> target = direct_target(call, at, layout->shapes[at], arguments);
    results.push_back(target ? std::move(*target) : imports().empty(layout->tuples[at], outputs_[at].dtype));
    arrays[inputs_.size() + at] = Buffer::of(results.back(), true).value().bytes().data();
  }

  std::vector<Diagnostic> warnings;
  double seconds = 0;
  const auto work = [&](const std::atomic<bool>* interrupt) {
    for (size_t at = 0; at < arguments.size(); ++at)
      arrays[at] = const_cast<std::byte*>(arguments[at].elements().data());
    seconds = code_->run_in_place(layout->sizes, arrays, {call.threads, interrupt}).seconds;
    warnings = warnings_of(arguments, *layout, arrays);
  };
  native_work(layout->is_brief, std::cref(work));
  layout->is_brief = seconds < brief_seconds;
  warn_of(warnings);
  return tuple_of(std::move(results));
}

}  // namespace systole::python
