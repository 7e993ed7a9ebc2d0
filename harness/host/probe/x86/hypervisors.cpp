// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/probe/x86/hypervisors.hpp"

#include <fmt/core.h>

#include <map>

#include "harness/base/text.hpp"

namespace vpmu::probe {
namespace {

const Hypervisor& kvm() {
  static const Hypervisor row{
      .name = "KVM",
      .pmu_setting =
          "give the VM the host's CPU, and start it anew\n"
          "QEMU: -cpu host, with no pmu=off\n"
          "libvirt: <cpu mode='host-passthrough'/>, with no <pmu state='off'/>\n"
          "Proxmox: qm set VMID --cpu host\n"
          "OpenStack: cpu_mode = host-passthrough in nova.conf, and hw:pmu=True in the flavor\n"
          "If it has that, run 'vpmucheck doctor' on the host. In a cloud, choose an instance "
          "type with a PMU",
      .precise_setting =
          "KVM needs an Ice Lake server or a later one, and QEMU -cpu host,migratable=off",
      .branch_records_setting =
          "KVM needs a CPU from before architectural LBR, and QEMU -cpu host,migratable=off",
      .nesting_setting =
          "load the outer host's KVM with nested=1, and give this VM the host's CPU"};
  return row;
}

std::map<std::string, Hypervisor> by_signature() {
  return {
      {"KVMKVMKVM", kvm()},
      {"Linux KVM Hv", kvm()},
      {"VMwareVMware",
       {.name = "VMware",
        .pmu_setting = "turn on the VM's virtual CPU performance counters: vpmc.enable = \"TRUE\"",
        .nesting_setting = "expose hardware virtualization to the VM: vhv.enable = \"TRUE\""}},
      {"Microsoft Hv",
       {.name = "Hyper-V",
        .pmu_setting = "Set-VMProcessor NAME -Perfmon pmu",
        .precise_setting = "Set-VMProcessor NAME -Perfmon pmu,pebs",
        .branch_records_setting = "Set-VMProcessor NAME -Perfmon pmu,lbr",
        .nesting_setting = "Set-VMProcessor NAME -ExposeVirtualizationExtensions $true"}},
      {"XenVMMXenVMM",
       {.name = "Xen",
        .pmu_setting = "boot Xen with vpmu=on",
        .nesting_setting = "nestedhvm = 1 in the domain's configuration"}},
      {"VBoxVBoxVBox",
       {.name = "VirtualBox", .nesting_setting = "VBoxManage modifyvm NAME --nested-hw-virt on"}},
      {"TCGTCGTCGTCG",
       {.name = "QEMU without KVM", .pmu_setting = "start QEMU with -accel kvm -cpu host"}},
      {"bhyve bhyve ", {.name = "bhyve"}},
      {" lrpepyh  vr", {.name = "Parallels"}},
      {"ACRNACRNACRN", {.name = "ACRN"}}};
}

}  // namespace

std::optional<Hypervisor> identify_hypervisor(const Cpuid& cpuid) {
  if ((cpuid(leaf::features, 0).ecx & feature::ecx_hypervisor) == 0) return std::nullopt;
  const auto known = by_signature();
  // A hypervisor that poses as Hyper-V, for Windows' sake, keeps its own name in the next range of
  // leaves.
  constexpr std::uint32_t next_range = 0x100;
  for (const std::uint32_t number : {leaf::hypervisor + next_range, leaf::hypervisor}) {
    if (const auto row = known.find(hypervisor_signature(cpuid, number)); row != known.end())
      return row->second;
  }
  const std::string signature = hypervisor_signature(cpuid, leaf::hypervisor);
  return Hypervisor{signature.empty()
                        ? "a hypervisor that hides its name"
                        : fmt::format("the hypervisor '{}'", made_visible(signature))};
}

}  // namespace vpmu::probe
