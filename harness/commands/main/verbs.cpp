// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/main/verbs.hpp"

#include "harness/runner/run/jobs.hpp"

namespace vpmu::cli {

std::vector<VerbDefinition> all_verbs() {
  struct VerbRow {
    const char* name;
    const char* help;
    Action (*define)(VerbDefinition&);  // A group of verbs has no such function.
  };
  static constexpr auto rows = std::to_array<VerbRow>({
      {"run", "Run the conformance tests", define_run},
      {"list", "List the tests", define_list},
      {"replay", "Run a reproducer", define_replay},
      {"explore", "Look for new bugs with random programs", define_explore},
      {"compare", "Say what a patch series breaks and fixes, in the lab", define_compare},
      {"export", "Write a test as a KVM selftest, or for kvm-unit-tests", define_export},
      {"bisect", "Find where a test's verdict changed", nullptr},
      {"bisect kernels", "Search a list of kernels, in the lab", define_bisect_kernels},
      {"bisect git", "Search Linux's history, in the lab", define_bisect_git},
      {"bisect verdict", "Judge the running kernel, for git bisect run", define_bisect_verdict},
      {"doctor", "Say why a guest would get no PMU here, or a wrong one", define_doctor},
      {"bug-report", "Run what is safe on this machine, and pack it into one file",
       define_bug_report},
      {"report", "Merge results into one report", define_report},
      {"features", "Say what works on each CPU model", define_features},
      {"diff", "Show what changed between two runs", define_diff},
      {"exits", "Count and time the exits of running VMs", define_exits},
      {"cache", "Show what the cache holds, and prune it", define_cache},
      {"lab", "Work with the emulated lab", nullptr},
      {"lab exec", "Run a command in a lab host", define_lab_exec},
      {"lab shell", "Open a shell in a lab host", define_lab_shell},
      {"lab qemu", "Run the emulator itself, with the PMU model", define_lab_qemu},
      {"lab fetch", "Fetch Debian packages into the cache, and print where they are",
       define_lab_fetch},
      {"lab kernels", "List the kernel versions that Debian offers", define_lab_kernels},
      {"lab cpus", "List the CPUs that the lab can emulate", define_lab_cpus},
      {job_verb, "Run a job inside a lab host", define_lab_job},
  });
  std::vector<VerbDefinition> verbs;
  for (const VerbRow& row : rows) {
    VerbDefinition& verb = verbs.emplace_back();
    verb.name = row.name;
    verb.help = row.help;
    if (row.define != nullptr) verb.action = row.define(verb);
  }
  return verbs;
}

}  // namespace vpmu::cli
