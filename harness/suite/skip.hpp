// SPDX-License-Identifier: GPL-2.0-or-later
// How a test is skipped.
#pragma once

#include "harness/base/errors.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

// Thrown, because GTEST_SKIP() in a helper would let the test go on.
struct Skipped {
  std::string reason;
  SkipCause cause = SkipCause::hardware;
};

// Calls `obtain`. If that throws SetupError, the test is skipped, with the message as its reason.
auto skip_if_missing(const auto& obtain) {
  try {
    return obtain();
  } catch (const SetupError& error) {
    throw Skipped{error.what(), SkipCause::setup};
  }
}

}  // namespace vpmu
