// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/facts/facts.hpp"

#include <sys/utsname.h>

#include <cstring>
#include <fstream>

#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/host/perf/affinity.hpp"

namespace vpmu::host {
namespace {

std::map<std::string, std::string> read_kvm_parameters() {
  std::map<std::string, std::string> parameters;
  for (const char* module : {"kvm", "kvm_amd", "kvm_intel"}) {
    for (const char* name : {"enable_pmu", "enable_mediated_pmu", "enable_vmware_backdoor",
                             "force_emulation_prefix", "ignore_msrs"}) {
      if (const auto value = read_setting(fs::path("/sys/module") / module / "parameters" / name)) {
        parameters[name] = *value;
      }
    }
  }
  return parameters;
}

std::string read_microcode() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line) && !line.empty();) {
    if (line.starts_with("microcode")) return line.substr(line.rfind(' ') + 1);
  }
  return "";
}

// On a hybrid CPU, perf has a PMU for each type of core.
std::string read_core_types() {
  std::string types;
  for (const char* type : {"atom", "core", "lowpower"}) {
    if (!fs::exists(fmt::format("/sys/bus/event_source/devices/cpu_{}", type))) continue;
    types += fmt::format("{}{}", types.empty() ? "" : "+", type);
  }
  return types.empty() ? "uniform" : types;
}

}  // namespace

Facts Facts::gather() {
  const auto paranoid = read_setting("/proc/sys/kernel/perf_event_paranoid");
  utsname system{};
  checked(uname(&system), "uname");
  return {.cpu = identify_cpu(native_cpuid),
          .pmu = enumerate_pmu(native_cpuid),
          .kernel_release = system.release,
          .kernel = kernel_version(system.release, system.version),
          .kvm_parameters = read_kvm_parameters(),
          .kernel_drives_pmu = fs::exists("/sys/bus/event_source/devices/cpu"),
          .nmi_watchdog = read_setting("/proc/sys/kernel/nmi_watchdog") == "1",
          .kernel_build = system.version,
          .hostname = system.nodename,
          .microcode = read_microcode(),
          .core_types = read_core_types(),
          .smt = read_setting("/sys/devices/system/cpu/smt/control").value_or(""),
          .perf_event_paranoid = paranoid ? std::optional(std::stoi(*paranoid)) : std::nullopt};
}

bool Facts::kvm_has(const std::string& parameter, std::string_view value) const {
  const auto found = kvm_parameters.find(parameter);
  return found != kvm_parameters.end() && found->second == value;
}

Version kernel_version(std::string_view release, std::string_view build) {
  constexpr std::string_view marker = "Debian ";
  const std::size_t found = build.find(marker);
  const auto packaged = found == std::string_view::npos
                            ? std::nullopt
                            : parse_version(build.substr(found + marker.size()));
  return packaged.value_or(parse_version(release).value_or(Version{}));
}

std::optional<std::string> why_kvm_is_unusable() {
  if (access("/dev/kvm", R_OK | W_OK) == 0) return std::nullopt;
  if (errno == ENOENT)
    return "there is no /dev/kvm: enable virtualization and load kvm_intel or kvm_amd";
  return fmt::format("cannot use /dev/kvm ({}): join the kvm group", std::strerror(errno));
}

std::optional<std::string> why_guests_get_no_pmu(const Facts& facts) {
  if (facts.cpu.vendor == Vendor::unknown)
    return "the CPU's vendor is unknown, so vpmucheck cannot tell whether its PMU follows Intel's "
           "or AMD's";
  if (facts.cpu.hybrid) return "KVM gives guests no PMU on a hybrid CPU";
  if (!facts.kernel_drives_pmu) {
    return facts.cpu.hypervisor.empty() ? "the host's kernel found no PMU"
                                        : "this host is a VM, and its hypervisor gives it no PMU";
  }
  if (facts.kvm_has("enable_pmu", "N")) return "KVM runs with enable_pmu=N";
  return std::nullopt;
}

std::optional<std::string> why_pmu_is_not_mediated(const Facts& facts) {
  if (facts.is_mediated()) return std::nullopt;
  if (!facts.kvm_parameters.contains("enable_mediated_pmu")) {
    return fmt::format("the KVM of Linux {} has no mediated PMU", facts.kernel_release);
  }
  if (!facts.pmu.can_be_mediated()) {
    return "the mediated PMU needs Intel's PMU version 4 or AMD's PerfMonV2";
  }
  return fmt::format(
      "KVM has the mediated PMU off: load kvm_{} with enable_mediated_pmu=1, and kvm with "
      "enable_pmu=Y",
      name_of(facts.cpu.vendor));
}

std::vector<unsigned> usable_cpus() { return perf::allowed_cpus(); }

}  // namespace vpmu::host
