// SPDX-License-Identifier: GPL-2.0-or-later
// What only a VMM can ask of KVM. These tests have a direct VMM, whatever the run's is.
#pragma once

#include <fmt/core.h>

#include <cstring>

#include "harness/guest/vm/direct/direct_vm.hpp"
#include "suites/common.hpp"

namespace vpmu {

namespace authority {
inline constexpr const char* api = "KVM's api.rst";
}  // namespace authority

struct ApiSuite : PmuSuite {
  static constexpr Area area = Area::api;
  static constexpr Machine machine{.direct = true};

  direct::DirectVm& vm() {
    leave_no_reproducer();
    return dynamic_cast<direct::DirectVm&>(guest().vm());
  }
  const kvm::System& system() { return vm().system(); }

  // KVM_GET_MSRS and KVM_SET_MSRS.
  std::optional<std::uint64_t> host_read(Msr msr, unsigned vcpu = 0) {
    return vm().vcpu(vcpu).call([msr](const kvm::VcpuFd& fd) { return fd.read(msr); });
  }
  bool host_write(Msr msr, std::uint64_t value, unsigned vcpu = 0) {
    return vm().vcpu(vcpu).call([=](const kvm::VcpuFd& fd) { return fd.write(msr, value); });
  }

  // Ends the test as failed if KVM refuses.
  void set_filter(const EventFilter& filter) {
    if (const int error = vm().set_event_filter(filter)) {
      throw UnexpectedFault(fmt::format("KVM refused an event filter: {}", std::strerror(error)));
    }
  }
  std::uint64_t code_of(Event event) { return event_code(pmu().vendor, event).value(); }
};

// NOLINTBEGIN(readability-identifier-naming): named as matchers are

// For whether KVM took a value.
inline Check<bool> IsTaken(bool expected = true) {
  const auto word = [](bool taken) { return taken ? "taken" : "refused"; };
  return {std::string("is ") + word(expected),
          [=](bool taken) { return CheckResult{taken == expected, word(taken), word(expected)}; }};
}
inline Check<bool> IsRefused() { return IsTaken(false); }

// For what KVM_GET_MSRS gave.
inline Check<std::optional<std::uint64_t>> Gives(std::uint64_t expected) {
  const std::string text = fmt::format("{:#x}", expected);
  return {"gives " + text, [=](const std::optional<std::uint64_t>& value) {
            return CheckResult{value == expected, value ? fmt::format("{:#x}", *value) : "refused",
                               text};
          }};
}

// NOLINTEND(readability-identifier-naming)

}  // namespace vpmu
