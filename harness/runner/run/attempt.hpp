// SPDX-License-Identifier: GPL-2.0-or-later
// Runs one test, and notes what happens in it.
#pragma once

#include "harness/host/trace/timeline_tracer.hpp"
#include "harness/runner/fixture/guest_pool.hpp"

namespace vpmu {

// In a failed test's evidence.
inline constexpr const char* listings_file_name = "programs.txt";
inline constexpr const char* timeline_file_name = "timeline.txt";

// After the last test the guests stop, so that a warning as KVM tears them down is seen too.
enum class Last { no, yes };

// It runs as often as the user asked, and never "until it passes". `blank` has all but the outcome.
TestResult run_test(GuestPool& pool, const TestInfo& info, const TestResult& blank, Last last,
                    trace::TimelineTracer* tracer = nullptr);

// Runs a failed test again and adds the runs to `result`, until they can show whether it fails more
// often than a flaky known issue allows. The test stays failed whatever they give.
void measure_rate_of_failure(GuestPool& pool, const TestInfo& info, const TestResult& blank,
                             Last last, double allowed_rate, TestResult& result);

}  // namespace vpmu
