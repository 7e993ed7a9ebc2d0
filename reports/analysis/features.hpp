// SPDX-License-Identifier: GPL-2.0-or-later
// This file describes the features that users ask about, and says which one a result counts for.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/runner/fixture/feature.hpp"

namespace vpmu {

struct FeatureInfo {
  Feature id;
  std::string_view name;  // Links, JSON and `--feature` use this name.
  std::string_view title;
  std::string_view meaning;
  // If a PMU may come without the feature, this is the key of GuestPmu that advertises it.
  std::string_view advertised_as{};
};

// Returns the features in the order of the reports' tables. The last stands for the tests that are
// not in the suites, such as a user's own.
std::span<const FeatureInfo> features();
const FeatureInfo& info_of(Feature feature);
inline const FeatureInfo& other_tests() { return info_of(Feature::other); }

struct Membership {
  const FeatureInfo* feature;
  Weight weight;
};

// Returns the main feature and the weight that the test declares in the catalogue. The results of
// another release may have a test that the catalogue lacks. Such a test counts as most tests of its
// topic do, or among the other tests if the topic is unknown too.
Membership membership_of(const std::string& id);

}  // namespace vpmu
