// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a feature works in one column of the matrix.
#pragma once

#include "harness/results/support.hpp"
#include "reports/analysis/matrix.hpp"

namespace vpmu {

// A fault, or a gap in the evidence.
struct Shortfall {
  Status status;  // of its tests: a failure, known or not, an error, or a basic test's skip
  std::string sentence;
  std::string link;
  std::vector<const Row*> tests;
};

struct Conformance {
  const FeatureInfo* feature;
  Support support = Support::not_tested;
  std::string reason{};                 // why it is not offered or not tested
  std::vector<Shortfall> shortfalls{};  // the worst first
  std::span<const Row> tests{};         // with those that only other columns ran
  std::size_t ran = 0;                  // or were skipped
  std::size_t passed = 0;
};

// For each feature in order, and for the other tests if there are any. `rows` are those of
// Matrix::rows(), and must outlive the result.
std::vector<Conformance> conformance_of(const Column& column, std::span<const Row> rows);

}  // namespace vpmu
