// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bug_report/host_files.hpp"

#include "harness/base/testing/support.hpp"

namespace vpmu::bug_report {
namespace {

TEST(HostFiles, NameNoUserOrHost) {
  const Files files = files_about_this_host(
      {.facts = {.kernel_build = "#1 SMP", .hostname = "db1"},
       .here = {.kernel = "6.12.0-db1"},
       .kvm = {.error = EACCES, .group = "kim"},
       .qemu_obstacle = "the QEMU /u/kim/qemu-kvm is missing",
       .connection_obstacle =
           "cannot connect to qemu+ssh://kim@db1/system: db1: No route to host"});
  EXPECT_THAT(files.at("doctor.txt"), AllOf(HasSubstr("join the GROUP group"),
                                            HasSubstr("the QEMU .../qemu-kvm is missing"),
                                            HasSubstr("qemu+ssh://HOST/system: No route to host"),
                                            HasSubstr("leave --connect out")));
  for (const char* name : {"doctor.txt", "probe.txt"}) {
    EXPECT_THAT(files.at(name), AllOf(HasSubstr("Linux 6.12.0-HOST"), Not(HasSubstr("kim")),
                                      Not(HasSubstr("db1"))));
  }
}

TEST(HostFiles, HaveTheSubleavesOfThePmu) {
  EXPECT_THAT(files_about_this_host({}).at("cpuid.txt"),
              AllOf(HasSubstr("0x0000000a: eax="), HasSubstr("0x00000007.1: eax="),
                    HasSubstr("0x00000023: eax="), HasSubstr("0x00000023.3: eax=")));
}

TEST(HostFiles, HaveOnlyWhatTheKernelItselfSaidOfPerfAndKvm) {
  EXPECT_EQ(lines_about_perf_and_kvm("<6>[    0.100000] Performance Events: AMD PMU driver.\n"
                                     "<6>[    0.200000] usb 1-1: SerialNumber: 1234\n"
                                     "<4>[    0.300000][    T1] kvm [7]: ignored rdmsr\n"
                                     "<12>[    0.400000] kvm-agent: running on db1\n"
                                     "<3>perf: interrupt took too long\n"),
            "Performance Events: AMD PMU driver.\nkvm [7]: ignored rdmsr\n"
            "perf: interrupt took too long\n");
}

}  // namespace
}  // namespace vpmu::bug_report
