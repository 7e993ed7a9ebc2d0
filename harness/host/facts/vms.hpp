// SPDX-License-Identifier: GPL-2.0-or-later
// The VMs on this host, whoever started them, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace vpmu::host {

struct VmProcess {
  pid_t pid = 0;
  std::string name{};  // libvirt's or QEMU's name for it, or else its program's
  bool ours = false;   // started by this run
};

VmProcess describe_vm(pid_t pid);

// Processes that hold a KVM VM. Another user's can only be told by its program's name.
std::vector<VmProcess> running_vms();

// Throws SetupError, naming one, if any VM runs that is not ours.
void require_no_other_vm();

std::vector<pid_t> threads_of(pid_t pid);

// For a QEMU that libvirt started.
pid_t vcpu_thread(pid_t qemu, unsigned vcpu);

// Finds the VM's name in QEMU's command line.
std::string vm_name_in(const std::vector<std::string>& arguments);

}  // namespace vpmu::host
