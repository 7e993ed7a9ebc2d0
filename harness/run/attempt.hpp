// Runs one test, and notes what happens in it.
#pragma once

#include "harness/suite/guest_pool.hpp"

namespace vpmu {

// After the last test the guests stop, so that a warning as KVM tears them down is seen too.
enum class Last { no, yes };

// It runs as often as the user asked, and never "until it passes". `blank` has all but the outcome.
TestResult run_test(GuestPool& pool, const TestInfo& info, const TestResult& blank, Last last);

}  // namespace vpmu
