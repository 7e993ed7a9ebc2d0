// SPDX-License-Identifier: GPL-2.0-or-later
// What a run found. docs/formats.md describes the same for readers of results.json.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/version.hpp"
#include "harness/results/failure.hpp"

namespace vpmu {

enum class Area { msr, lifecycle, api, perf, survival, tool, exits };
inline constexpr std::array area_names{"msr",      "lifecycle", "api",  "perf",
                                       "survival", "tool",      "exits"};

// `fail` is the system's fault, a dead guest included. `error` is ours or the set-up's.
enum class Status { pass, fail, known_fail, unexpected_pass, skip, error };
inline constexpr std::array status_names{"pass", "fail", "known-fail", "unexpected-pass",
                                         "skip", "error"};

inline const char* name_of(Area area) { return area_names.at(static_cast<std::size_t>(area)); }
inline const char* name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

inline bool runs_without_qemu(Area area) { return area <= Area::api; }

// Its tests are programs alone, and need nothing of the host but KVM.
inline bool is_replayable(Area area) { return area == Area::msr || area == Area::api; }

// Whether the hardware lacks something, or the host is set up in a way that can be changed.
enum class SkipCause { hardware, setup };
inline constexpr std::array skip_cause_names{"hardware", "setup"};

// The host that a test is written for. The lab boots one of each kind that is needed.
enum class HostSetup { standard, two_cpus, pebs_overshoots, pmu_disabled, vmware_backdoor };
inline constexpr std::array host_setup_names{"standard", "two-cpus", "pebs-overshoots",
                                             "pmu-disabled", "vmware-backdoor"};

inline const char* name_of(HostSetup setup) {
  return host_setup_names.at(static_cast<std::size_t>(setup));
}

// The more serious of two verdicts on one test.
Status worse_of(Status one, Status other);

// The numbers of one check.
struct CheckResult {
  bool right = false;
  std::string observed{};
  std::string expected{};
  std::string allowed{};  // empty: only what was expected
  std::string step{};     // of the program, if one made the observation

  bool operator==(const CheckResult&) const = default;
};

// A test's id and its guest's CPU model.
using TestKey = std::pair<std::string, std::string>;

// The topic of the tests that `--tests` adds.
inline constexpr const char* own_topic = "Own";

// Whether the glob matches the id or its topic, in any letter case.
bool names_test(const std::string& glob, const std::string& id);

struct TestResult {
  std::string id{};
  Area area = Area::msr;
  Status status = Status::error;
  std::string cpu_model{};
  double seconds = 0;
  std::string summary{};
  std::string authority{};
  std::vector<std::string> messages{};  // one for each failed check, or why it was skipped
  std::string known_issue{};            // its reason
  std::string known_issue_link{};
  std::map<std::string, double> measurements{};
  std::map<std::string, std::string> evidence{};  // by file name

  std::optional<SkipCause> skip_cause{};
  std::vector<CheckResult> findings{};  // the first few that were wrong, and that were right
  unsigned runs = 1;
  unsigned failures = 0;                 // among those
  std::string host{};                    // the name of its record in Results::hosts
  bool must_pass = false;                // so no known issue excuses it
  bool flaky = false;                    // its known issue strikes only now and then
  std::optional<Status> without_qemu{};  // if it failed, what the direct VMM then gave

  std::string command{};  // if it failed, the one that repeats it
  std::string doubt{};    // if it failed on hardware and not in the lab, a sentence that says so

  std::vector<Failure> failed_checks{};  // one for each of a failed test's messages
  bool fails_otherwise_without_qemu = false;

  // Adds a failure, and the text that shows it to the user. The second form is for a failure that
  // is not a check.
  void add_failure(Failure failure, std::string text);
  void add_failure(const std::string& text) { add_failure({.message = text}, text); }

  // A Failure for each message. Unlike `failed_checks`, this also serves for older stored results.
  [[nodiscard]] std::vector<Failure> all_failures() const;

  // Whose fault it may be. Empty if there is no doubt, and the direct VMM gave no verdict.
  [[nodiscard]] std::string blame() const;

  [[nodiscard]] TestKey key() const { return {id, cpu_model}; }
  bool operator==(const TestResult&) const = default;
};

// Where a part of a host came from: the lab's stack, a flag, or the machine that vpmucheck ran on.
enum class Origin { stack, user, machine };
inline constexpr std::array origin_names{"stack", "user", "machine"};

// A file that was under test, or that could change a verdict.
struct Component {
  Origin origin = Origin::machine;
  std::string file{};
  std::string hash{};     // "sha256:..." of the file, or "build-id:..." of what is loaded
  bool replaced = false;  // by --module, --qemu or --perf

  bool operator==(const Component&) const = default;
};

// By "kernel", "MODULE.ko", "qemu", "libvirt", "perf", "guest_kernel" and "libraries".
using Components = std::map<std::string, Component>;

// What a user's file allows a class of host. docs/tolerances.md has the keys.
struct UserTolerance {
  std::vector<std::string> host_cpu{};
  std::optional<std::uint64_t> skid{};
  std::uint64_t extra_events = 0;
  std::uint64_t extra_ppm = 0;
  std::string reason{};

  bool operator==(const UserTolerance&) const = default;
};

// A host that tests ran on. In the lab, that is the emulated one.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): few exist, so meaning sets the order
struct HostInfo {
  bool emulated = false;
  std::string target{};
  std::optional<std::uint64_t> noise_seed{};
  std::string vendor{};
  std::string cpu{};
  unsigned family = 0;
  unsigned model = 0;
  unsigned stepping = 0;
  std::string kernel{};  // empty where no KVM took part
  Version kernel_version{};
  Version qemu{};
  Version libvirt{};
  std::map<std::string, std::string> kvm_parameters{};
  bool nmi_watchdog = false;
  std::string microcode{};
  std::string core_types{};  // such as "atom+core" on a hybrid CPU
  std::string smt{};
  std::string hypervisor{};  // empty on bare metal
  std::string kernel_build{};
  std::optional<int> perf_event_paranoid{};
  std::optional<Version> perf{};
  std::vector<std::string> cpu_models{};  // the guests'
  std::string revision{};                 // vpmucheck's
  std::string hostname{};

  std::string name{};  // unique within a run
  HostSetup setup = HostSetup::standard;
  std::string stack{};    // of a lab host
  std::string lab_cpu{};  // of a lab host or the bare model
  Components parts{};
  bool mediated = false;                  // KVM gives guests the PMU directly
  std::string appended{};                 // to a lab host's command line
  bool kernel_version_is_stated = false;  // by the user, and not read from the kernel
  std::optional<UserTolerance> tolerance{};
  bool direct_vmm = false;  // no guest had libvirt or QEMU

  // By its name, its `--lab-cpu`, "family 25 model 1", or that with " stepping 1".
  [[nodiscard]] bool has_cpu(const std::string& glob) const;

  // Each with the start of its hash, such as "kvm.ko (1a2b3c4d)".
  [[nodiscard]] std::vector<std::string> replaced_modules() const;

  // Its release, with all that sets it apart from that kernel as it is shipped and booted.
  [[nodiscard]] std::string describe_kernel() const;

  [[nodiscard]] bool is_a_lab_host() const { return target.starts_with("lab-"); }

  bool operator==(const HostInfo&) const = default;
};

inline bool fails_the_run(Status status) {
  return status == Status::fail || status == Status::error;
}

inline bool has_passed(Status status) {
  return status == Status::pass || status == Status::unexpected_pass;
}

inline bool has_failed(Status status) {
  return status == Status::fail || status == Status::known_fail;
}

// A skip and an error say nothing about the system under test.
inline bool is_a_verdict(Status status) { return has_passed(status) || has_failed(status); }

// What a guest's PMU says it has, by names such as "general_counters". More is always better.
using GuestPmu = std::map<std::string, unsigned>;

// How the warning begins with which a host says that it can give guests no PMU.
inline constexpr const char* nothing_was_tested = "nothing was tested, because ";

struct Results {
  HostInfo host{};        // the first of `hosts` by HostSetup, with the parts of all of them
  std::string started{};  // UTC, as RFC 3339 writes it
  bool complete = false;
  std::vector<std::string> warnings{};
  std::vector<TestResult> tests{};
  std::vector<HostInfo> hosts{};  // none in the files of release 0.1
  // Whether this is a later part of the run in the folder above. Release 0.1 did not say.
  std::optional<bool> part_of_parent{};
  std::map<std::string, GuestPmu> guests{};  // by CPU model
  std::string part{};                        // the name of its folder, if it is such a later part
  // Whether every host was judged from boot to shutdown. A test of host_results.hpp that has no
  // result has then passed.
  bool hosts_were_judged = false;

  // Adds a record to `hosts`, and brings `host` up to date.
  void add_host(const HostInfo& record);
  [[nodiscard]] const HostInfo& host_of(const TestResult& test) const;
  // Empty if no guest has reported it.
  [[nodiscard]] GuestPmu guest_of(const TestResult& test) const;

  [[nodiscard]] std::size_t count(Status status) const;
  [[nodiscard]] bool had_no_pmu() const;
  bool operator==(const Results&) const = default;
};

// A name that may come from a lab host, whose kernel is under test, and so is not trusted.
std::string as_file_name(std::string name);

// Below the run's own folder.
std::filesystem::path evidence_folder_of(const TestResult& test, const Results& run);

// A run has a part for each lab CPU. The key is its folder below the run's own, which is ".".
using ResultsByFolder = std::map<std::string, Results>;

enum class ExitStatus { success = 0, failure = 1, cannot_start = 2, all_skipped = 77 };
ExitStatus exit_status_of(const Results& results);

// Receives a run's events as they happen.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  virtual void host_found(const HostInfo& host) = 0;  // before any test that names it
  virtual void guest_found(const std::string& cpu_model, const GuestPmu& pmu) = 0;
  virtual void warn(const std::string& warning) = 0;
  virtual void test_started(const TestResult& test) = 0;
  virtual void test_finished(const TestResult& test) = 0;
  virtual void append_to_log(const std::string& /*file_name*/, const std::string& /*text*/) {}
};

}  // namespace vpmu
