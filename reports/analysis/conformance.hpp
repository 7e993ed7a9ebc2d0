// SPDX-License-Identifier: GPL-2.0-or-later
// This file judges whether each feature works in one column of the matrix.
#pragma once

#include "harness/results/support.hpp"
#include "reports/analysis/matrix.hpp"

namespace vpmu {

// A shortfall is a bug, or a gap in the evidence.
struct Shortfall {
  Status status;  // Its tests failed, had an error, or are basic tests that were skipped.
  std::string sentence;
  std::string link;
  std::vector<const Row*> tests;
};

struct Conformance {
  const FeatureInfo* feature;
  Support support = Support::not_tested;
  std::string reason{};                 // This says why the feature is not offered or not tested.
  std::vector<Shortfall> shortfalls{};  // The worst comes first.
  std::span<const Row> tests{};         // These include the tests that only other columns ran.
  std::size_t ran = 0;                  // This count includes the skipped tests.
  std::size_t passed = 0;
};

// Judges each feature in order, and then the other tests if there are any. The `rows` come from
// Matrix::rows(), and must outlive the result.
std::vector<Conformance> conformance_of(const Column& column, std::span<const Row> rows);

}  // namespace vpmu
