// SPDX-License-Identifier: GPL-2.0-or-later
// The lab's CPUs and modes, and which of them can tell two kernels apart.
#pragma once

#include "harness/pmu/cpuid.hpp"
#include "harness/sysroot/kernel.hpp"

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

// The image and the modules that such a host loads, from a folder of Workshop's.
sysroot::Kernel kernel_for(const Host& host, const fs::path& folder);

bool can_run(const Host& host, const sysroot::Kernel& kernel);

// Changes with any byte of the image or the modules.
std::string content_key_of(const sysroot::Kernel& kernel);

}  // namespace vpmu::compare
