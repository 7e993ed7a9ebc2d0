// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/perf/affinity.hpp"

#include <sched.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstring>

#include "harness/base/testing/support.hpp"

namespace {

std::atomic<unsigned> pretended_cpus = 0;

}  // namespace

// No machine at hand has more than 1024 CPUs, so this function replaces the C library's. Like
// Linux, it refuses a mask that is too short for all CPUs.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t thread, std::size_t size, cpu_set_t* mask) noexcept {
  std::memset(mask, 0, size);
  if (pretended_cpus == 0) return syscall(SYS_sched_getaffinity, thread, size, mask) < 0 ? -1 : 0;
  if (8 * size < pretended_cpus) {
    errno = EINVAL;
    return -1;
  }
  CPU_SET_S(pretended_cpus - 1, size, mask);
  return 0;
}

namespace vpmu::perf {
namespace {

TEST(Affinity, ServesMoreThan1024Cpus) {
  pretended_cpus = 1920;
  EXPECT_THAT(allowed_cpus(), ElementsAre(1919));
  pretended_cpus = 0;
}

TEST(Affinity, CanBeNarrowedAndRestored) {
  const std::vector<unsigned> all = allowed_cpus();
  ASSERT_EQ(allow_cpus({all.back()}), 0);
  EXPECT_THAT(allowed_cpus(), ElementsAre(all.back()));
  ASSERT_EQ(allow_cpus(all), 0);
  EXPECT_EQ(allowed_cpus(), all);
}

}  // namespace
}  // namespace vpmu::perf
