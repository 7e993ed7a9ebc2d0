// SPDX-License-Identifier: GPL-2.0-or-later
// For each pair of a matcher and the type of a value, EXPECT_THAT makes GoogleMock instantiate
// dozens of templates. The common pairs are compiled in compiled_checks.cpp alone. A pair that is
// not listed still works, and only takes longer to compile.
#pragma once

#include "harness/runner/fixture/matchers.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define VPMU_COMPILED_CHECK(keywords, Checked, Value)                                 \
  keywords testing::AssertionResult                                                   \
  testing::internal::PredicateFormatterFromMatcher<vpmu::Check<Checked>>::operator()( \
      const char*, const Value&) const;

#define VPMU_COMPILED_CHECKS(keywords)                        \
  VPMU_COMPILED_CHECK(keywords, vpmu::Reading, vpmu::Reading) \
  VPMU_COMPILED_CHECK(keywords, std::uint64_t, std::uint64_t) \
  VPMU_COMPILED_CHECK(keywords, std::uint64_t, unsigned)      \
  VPMU_COMPILED_CHECK(keywords, std::uint64_t, int)           \
  VPMU_COMPILED_CHECK(keywords, bool, bool)                   \
  VPMU_COMPILED_CHECK(keywords, std::string, std::string)     \
  VPMU_COMPILED_CHECK(keywords, std::optional<std::uint64_t>, std::optional<std::uint64_t>)
// NOLINTEND(bugprone-macro-parentheses)

VPMU_COMPILED_CHECKS(extern template)
