// SPDX-License-Identifier: GPL-2.0-or-later
// The whole program under ASan and UBSan, which the unit tests alone would leave out: the reaper,
// the threads, libvirt's callbacks and the direct VMM.
#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

// The sanitized build puts its program beside the usual one, whose agents and model it uses.
// libvirt never frees its embedded driver, and the topic Leaks looks for our own leaks.
Words sanitized(const Words& words) {
  return Words{"env", "ASAN_OPTIONS=detect_leaks=0", built("vpmucheck-sanitized")} + words;
}

TEST(Sanitized, TheSuitesRunThroughLibvirt) {
  EXPECT_THAT(Finished(sanitized({"run", "--target", "model-intel", "--filter", "Counting",
                                  "--filter", "Overflow", "--filter", "Pebs"})),
              Exited(0));
}

TEST(Sanitized, TheDirectVmmRunsInALabHost) {
  EXPECT_THAT(Finished(sanitized({"run", "--target", "lab-amd", "--vmm", "direct", "--jobs", "2",
                                  "--filter", "Counting.Branches", "--filter", "TwoVcpus.Share*",
                                  "--filter", "HostAccess.RestoresInAnyOrder", "--append",
                                  "ASAN_OPTIONS=detect_leaks=0"})),
              Exited(0));
}

}  // namespace
}  // namespace vpmu
