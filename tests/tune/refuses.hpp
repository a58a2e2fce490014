#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "warpstep/error.hpp"

namespace warpstep::test {

/// Whether `action` throws `Thrown` with `words` in its message.
template <class Thrown = InputError, class Action>
testing::AssertionResult refuses(Action action, std::string_view words) {
  try {
    action();
  } catch (const Thrown& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "The message was: " << error.what();
  }
  return testing::AssertionFailure() << "Nothing was thrown";
}

}  // namespace warpstep::test
