// SPDX-License-Identifier: GPL-2.0-or-later
// This benchmark measures what libvirt and the harness add to a guest's start. It times how soon
// the agent is ready, through libvirt and under QEMU alone. Both use the system's QEMU with TCG.
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <thread>

#include "harness/base/errors.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/guest/agent/guest.hpp"
#include "harness/guest/vm/libvirt/domain.hpp"
#include "harness/host/facts/qemu.hpp"

namespace vpmu {
namespace {

constexpr std::size_t rounds = 21;

Seconds through_libvirt(const libvirt::DomainSpec& spec) {
  const Clock::time_point started = Clock::now();
  libvirt::Domain domain(libvirt::Connection::embedded(), spec);
  domain.receive(sizeof(protocol::Header), 60s);
  return Clock::now() - started;
}

Seconds directly(const libvirt::DomainSpec& spec) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  const UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  const std::string options = fmt::format(
      "-no-user-config -nodefaults -display none -machine pc,usb=off -accel tcg,tb-size={} -m {} "
      "-cpu {},pmu=on -serial null -device pvpanic -device virtio-serial-pci,max_ports=1,addr={} "
      "-chardev socket,id=channel,fd={} -device virtconsole,chardev=channel",
      spec.vm.memory_mib / 2, spec.vm.memory_mib, spec.vm.cpu_model, protocol::channel_pci_slot,
      ends[1]);
  Command command{{spec.qemu, "-bios", spec.firmware.value(), "-kernel", spec.vm.kernel}};
  std::ranges::move(split(options, ' '), std::back_inserter(command.arguments));

  const Clock::time_point started = Clock::now();
  const Child qemu(command, STDERR_FILENO);
  if (!wait_readable(ours.get(), after(60s))) throw Timeout("the agent never became ready");
  return Clock::now() - started;
}

double median_milliseconds(std::vector<Seconds> times) {
  std::ranges::sort(times);
  return times.at(times.size() / 2).count() * 1000;
}

int compare() {
  libvirt::set_environment();
  const host::Qemu qemu = host::Qemu::inspect(std::nullopt);
  libvirt::DomainSpec spec{agent_vm(), libvirt::Accelerator::tcg, qemu.binary,
                           host::find_firmware(qemu.firmware_folders(), "qboot.rom")};
  spec.vm.cpu_model = "qemu64";
  // The first start only warms the caches.
  through_libvirt(spec);

  std::vector<Seconds> ours;
  std::vector<Seconds> bare;
  for (std::size_t round = 0; round < rounds; ++round) {
    // libvirt needs a moment to destroy the last domain.
    std::this_thread::sleep_for(300ms);
    bare.push_back(directly(spec));
    ours.push_back(through_libvirt(spec));
  }
  fmt::print("median of {}: QEMU alone {:.0f} ms, through libvirt {:.0f} ms, ratio {:.2f}\n",
             rounds, median_milliseconds(bare), median_milliseconds(ours),
             median_milliseconds(ours) / median_milliseconds(bare));
  fmt::print("peak memory of the harness:{}\n", process_status(getpid(), "VmHWM"));
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace vpmu

int main() { return vpmu::supervise(vpmu::compare); }  // NOLINT(bugprone-exception-escape)
