// SPDX-License-Identifier: GPL-2.0-or-later
// The lab's CPUs and modes, and which of them can tell two kernels apart.
#pragma once

#include "harness/arch/x86/pmu/cpuid.hpp"
#include "harness/lab/image/kernel.hpp"

namespace vpmu::compare {

struct Host {
  std::string cpu;
  Vendor vendor;
  bool mediated;

  // Such as "genoa-mediated".
  [[nodiscard]] std::string name() const { return mediated ? cpu + "-mediated" : cpu; }
};

// Each of `cpus`, or of the real ones if there is none, in each mode that it can have.
std::vector<Host> hosts_for(const std::vector<std::string>& cpus,
                            std::optional<bool> only_mediated);

// The image and the modules that such a host loads, from a folder of KernelTree's.
lab::Kernel kernel_for(const Host& host, const fs::path& folder);

bool can_run(const Host& host, const lab::Kernel& kernel);

// Changes with any byte of the image or the modules.
std::string content_key_of(const lab::Kernel& kernel);

}  // namespace vpmu::compare
