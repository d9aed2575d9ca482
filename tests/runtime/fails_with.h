// Testing for a user's mistake.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "runtime/error.h"

namespace systole {

/// Whether the action throws an Error whose text has these words.
inline testing::AssertionResult fails_with(std::string_view words, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error lacks \"" << words << "\":\n" << error.what();
  }
  return testing::AssertionFailure() << "no error says \"" << words << '"';
}

}  // namespace systole
