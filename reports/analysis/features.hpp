// SPDX-License-Identifier: GPL-2.0-or-later
// The features that a user would name, and the tests of each.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vpmu {

// Each list has topics and globs for ids, with spaces between them.
struct FeatureInfo {
  std::string_view name;  // in links, JSON and `--feature`
  std::string_view title;
  std::string_view meaning;
  std::string_view basic_tests;      // it works only if one passes, and is broken if one fails
  std::string_view vital_tests{};    // it is also broken if one of these fails
  std::string_view advertised_as{};  // the key of GuestPmu, if a PMU may come without it
};

// In the order of the reports' tables. The last takes the tests that no other does, such as a
// user's.
std::span<const FeatureInfo> features();
inline const FeatureInfo& other_tests() { return features().back(); }

enum class Weight { ordinary, vital, basic };

struct Membership {
  const FeatureInfo* feature;
  Weight weight;
};

// It goes by the id alone, so that the results of any release have features.
Membership membership_of(const std::string& id);

}  // namespace vpmu
