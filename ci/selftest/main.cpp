// SPDX-License-Identifier: GPL-2.0-or-later
// This is the main function of the unit tests and of the system tests.
#include <gtest/gtest.h>

#include "harness/base/supervisor.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  return vpmu::supervise([&] {
    vpmu::libvirt::set_environment();
    // The property tests draw the same cases on every run, unless the caller chooses another seed.
    setenv("RC_PARAMS", "seed=1", 0);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    // GoogleTest reports success even if no test ran.
    return testing::UnitTest::GetInstance()->successful_test_count() > 0 ? status : EXIT_FAILURE;
  });
}
