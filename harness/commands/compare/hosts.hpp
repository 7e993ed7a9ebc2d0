// SPDX-License-Identifier: GPL-2.0-or-later
// This file lists the lab hosts on which a comparison runs, and finds the kernel files that each
// one loads.
#pragma once

#include "harness/lab/image/kernel.hpp"

namespace vpmu::compare {

struct ComparedHost {
  std::string cpu;
  std::string_view family;  // This is the name of the CPU's PMU family.
  bool mediated;

  // Returns a name such as "genoa-mediated".
  [[nodiscard]] std::string name() const { return mediated ? cpu + "-mediated" : cpu; }
};

// Returns a host for each of `cpus` in each mode that the CPU can have. If `cpus` is empty, it uses
// the real CPUs.
std::vector<ComparedHost> hosts_for(const std::vector<std::string>& cpus,
                                    std::optional<bool> only_mediated);

// Returns the image and the modules that `host` loads, from a folder that KernelTree has built.
lab::Kernel kernel_for(const ComparedHost& host, const fs::path& folder);

// Returns false if `host` needs the mediated PMU and the kernel lacks it.
bool can_run(const ComparedHost& host, const lab::Kernel& kernel);

}  // namespace vpmu::compare
