// SPDX-License-Identifier: GPL-2.0-or-later
// This file builds the lab emulator, which is QEMU with hooks that call the PMU model, and
// describes the machines that it runs.
#pragma once

#include <functional>

#include "harness/arch/architecture.hpp"
#include "harness/guest/vm/libvirt/domain_spec.hpp"

namespace vpmu::lab {

// Returns the emulator's path. The first call builds it, from Debian's source package or from a
// copy of `source_tree`. Only during such a build is `meanwhile` called, in another thread. If that
// function throws, the build may be abandoned.
fs::path emulator(
    const std::optional<fs::path>& source_tree, const std::function<void()>& meanwhile = [] {},
    const arch::Architecture& architecture = arch::native());

// Returns the emulator's name in the cache, which changes with anything that it is built from.
std::string cache_entry_of_emulator(const std::optional<fs::path>& source_tree,
                                    const arch::Architecture& architecture = arch::native());

// Describes what emulator() would have to fetch and build, if anything. It fetches nothing.
std::optional<std::string> emulator_to_build(
    const std::optional<fs::path>& source_tree,
    const arch::Architecture& architecture = arch::native());

// Returns a machine whose CPU has the modelled PMU, and which only the emulator can run.
// `cpu_model` is explained at Architecture::emulator_launch().
libvirt::DomainSpec emulated_machine(const arch::LabCpuConfig& config,
                                     std::string_view cpu_model = {});

}  // namespace vpmu::lab
