// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>

#include "harness/base/errors.hpp"
#include "harness/commands/doctor/doctor.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/host/facts/contention.hpp"
#include "harness/host/facts/plain_vcpu.hpp"
#include "harness/host/facts/qemu.hpp"
#include "harness/host/perf_tool/perf_tool.hpp"
#include "harness/host/probe/refusal.hpp"
#include "harness/host/trace/tracepoints.hpp"
#include "harness/lab/debian/apt.hpp"
#include "harness/lab/image/guest_image.hpp"

namespace vpmu::doctor {
namespace {

std::optional<std::string> obstacle_to(const std::function<void()>& attempt) {
  try {
    attempt();
    return std::nullopt;
  } catch (const SetupError& error) {
    return error.what();
  } catch (const Timeout& error) {
    return error.what();
  }
}

// Where no kernel can be fetched, the Linux guest boots the running one.
void check_guest_kernel() {
  if (!lab::can_fetch_from_debian()) lab::guest_kernel(lab::image_of_running_kernel());
}

void look_at_counters(Symptoms& symptoms) {
  const bool may_ask = !probe::why_perf_is_refused(symptoms.checkup.access, symptoms.here);
  if (may_ask) symptoms.counters_left = host::counters_left_by_host(symptoms.facts);
  symptoms.vcpus_are_refused = symptoms.facts.is_mediated() && symptoms.kvm.error == 0 &&
                               host::error_creating_a_vcpu() == EBUSY;
  symptoms.perf_users = find_perf_users();
  symptoms.perf_tool_obstacle = obstacle_to([&] {
    const PerfTool tool(std::nullopt);
    if (!may_ask || !symptoms.facts.kernel_drives_pmu) return;
    symptoms.perf_tool_hides_guests =
        tool.first_attr({"stat", "-vv", "-e", "cycles", "cat"}).exclude_guest != 0;
  });
}

void look_at_programs(Symptoms& symptoms, const DoctorOptions& options) {
  symptoms.qemu_obstacle = obstacle_to([&] { host::Qemu::inspect(options.qemu); });
  symptoms.daemon_obstacle = obstacle_to(libvirt::find_daemon);
  if (options.connect)
    symptoms.connection_obstacle = obstacle_to([&] { libvirt::Connection::open(options.connect); });
  symptoms.guest_kernel_obstacle = obstacle_to(check_guest_kernel);
}

void look_at_rights(Symptoms& symptoms) {
  symptoms.tracing_obstacle = obstacle_to([] { const trace::KvmTracepoints tracepoints; });
  symptoms.locked_down =
      read_setting("/sys/kernel/security/lockdown").value_or("").ends_with("[confidentiality]");
  const UniqueFd log(open("/dev/kmsg", O_RDONLY | O_CLOEXEC));
  symptoms.log_error = log ? 0 : errno;
  symptoms.dmesg_restrict = read_setting("/proc/sys/kernel/dmesg_restrict") == "1";
}

}  // namespace

Symptoms Symptoms::gather(const DoctorOptions& options) {
  Symptoms symptoms{.facts = host::Facts::gather(),
                    .here = probe::Surroundings::gather(),
                    .checkup = perf::check_up(),
                    .kvm = KvmDevice::inspect(),
                    .has_own_libvirt = options.connect.has_value()};
  look_at_counters(symptoms);
  look_at_programs(symptoms, options);
  look_at_rights(symptoms);
  return symptoms;
}

}  // namespace vpmu::doctor
