// SPDX-License-Identifier: GPL-2.0-or-later
// Results as text for a terminal or a CI log.
#pragma once

#include "harness/results/result.hpp"

namespace vpmu {

std::string describe_host(const HostInfo& host);

// One line; for a failure or an error, its messages too.
std::string describe_test(const TestResult& test, bool show_cpu_model);

// Lists the failures, errors and warnings, and then the totals.
std::string summarize(const Results& results);

}  // namespace vpmu
