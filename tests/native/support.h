// Native code against the interpreter.
#pragma once

#include <gtest/gtest.h>

#include "backend/native/native.h"

namespace systole {

System system_of(const std::string& text);
std::string example_text(const std::string& name);

/// The shape chosen for the group that computes the variable.
std::string shape_of(const NativeProgram& program, const std::string& variable);

/// Expects that the variable gets the shape, and that the outputs have the interpreter's bits at each of the sizes, on
/// one thread and on three.
void expect_agrees(const std::string& text, const std::string& variable, const std::string& shape,
                   const std::vector<Sizes>& all_sizes, const std::string& cpu = "");

void expect_same(const Tensors& actual, const Tensors& expected);

}  // namespace systole
