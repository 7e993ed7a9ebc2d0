// SPDX-License-Identifier: GPL-2.0-or-later
// Why a guest here would get no PMU or a wrong one, or tests would be skipped.
#pragma once

#include "harness/base/files.hpp"
#include "harness/commands/doctor/kvm_device.hpp"
#include "harness/commands/doctor/perf_users.hpp"
#include "harness/host/facts/facts.hpp"
#include "harness/host/perf/checkup.hpp"

namespace vpmu::doctor {

// As `run` takes them.
struct Choices {
  std::optional<fs::path> qemu{};
  std::optional<std::string> connect{};
};

// Gathering these changes nothing, and starts no guest.
struct Symptoms {
  host::Facts facts{};
  probe::Surroundings here{};
  perf::Checkup checkup{};
  KvmDevice kvm{};
  bool has_own_libvirt = false;             // by --connect; it opens /dev/kvm with its own rights
  bool vcpus_are_refused = false;           // with EBUSY, by the mediated PMU
  std::optional<unsigned> counters_left{};  // on the busiest CPU; nothing if perf may not be asked
  PerfUsers perf_users{};
  std::optional<std::string> qemu_obstacle{};
  std::optional<std::string> connection_obstacle{};
  std::optional<std::string> daemon_obstacle{};
  std::optional<std::string> perf_tool_obstacle{};
  bool perf_tool_hides_guests = false;  // it sets exclude_guest unless told not to
  std::optional<std::string> tracing_obstacle{};
  bool locked_down = false;  // for confidentiality, which closes tracefs
  int log_error = 0;         // of opening /dev/kmsg
  bool dmesg_restrict = false;
  std::optional<std::string> guest_kernel_obstacle{};

  static Symptoms gather(const Choices& choices);

  // Whether it is a VM that can have no guests of its own.
  [[nodiscard]] bool is_only_a_guest() const { return here.hypervisor && !kvm.cpu_can_virtualize; }
};

// A problem leaves guests without a working PMU, and so may what is unchecked. A warning costs some
// tests or counters.
enum class Severity { problem, unchecked, warning, note };

struct Diagnosis {
  Severity severity;
  std::string cause;
  std::string remedy;  // empty if none is known
};

// The worst first.
std::vector<Diagnosis> diagnose(const Symptoms& symptoms);

// Only if it could look at everything that matters.
bool is_fit(const std::vector<Diagnosis>& diagnoses);

std::string to_text(const Symptoms& symptoms, const std::vector<Diagnosis>& diagnoses);
std::string diagnoses_as_json(const Symptoms& symptoms, const std::vector<Diagnosis>& diagnoses);

}  // namespace vpmu::doctor
