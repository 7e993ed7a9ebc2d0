// SPDX-License-Identifier: GPL-2.0-or-later
// The lab emulator: QEMU 7.2 with hooks that call the PMU model.
#pragma once

#include <functional>

#include "harness/arch/x86/model/config.hpp"
#include "harness/guest/vm/libvirt/domain_spec.hpp"

namespace vpmu::lab {

// Builds it on first use, from Debian's source package or a copy of `source_tree`. Only then is
// `meanwhile` called, in another thread. If it throws, the build may be given up.
fs::path emulator(
    const std::optional<fs::path>& source_tree, const std::function<void()>& meanwhile = [] {});

// The emulator's name in the cache, which changes with anything that it is built from.
std::string cache_entry_of_emulator(const std::optional<fs::path>& source_tree);

// What emulator() would have to fetch and build, in words. This fetches nothing.
std::optional<std::string> emulator_to_build(const std::optional<fs::path>& source_tree);

// A machine whose CPU has the modelled PMU. Only the emulator can run it. With a `cpu_model` other
// than the profile's, the CPU is that one of QEMU's, and only its PMU is the profile's.
libvirt::DomainSpec emulated_machine(const model::Config& config, std::string_view cpu_model = {});

}  // namespace vpmu::lab
