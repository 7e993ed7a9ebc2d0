// SPDX-License-Identifier: GPL-2.0-or-later
// A VM that runs Linux, with the perf probe as its init.
#pragma once

#include "guest-payloads/protocol.hpp"
#include "harness/guest/vm/backends.hpp"
#include "harness/host/perf/experiment.hpp"

namespace vpmu {

// Every member throws VmDied if the guest does not answer.
class LinuxGuest : public perf::Subject {
 public:
  LinuxGuest(VmBackend& backend, const VmSpec& spec);

  perf::KernelSupport support() override;
  perf::Measurement run_experiment(const perf::Experiment& request) override;
  perf::WatchdogOutcome await_watchdog(std::uint64_t nmis) override;
  perf::Checkup check_up() override;

  // What has happened to it since the last call.
  struct Health {
    std::uint64_t nmis;
    std::uint64_t damaged_words;
    std::string warnings;
  };
  Health check_health();

  // What its kernel warned of since the last call of this or check_health(), and while it booted.
  std::string take_warnings();
  [[nodiscard]] const std::string& boot_warnings() const { return boot_warnings_; }

  // Damages the guest on purpose, so that the project's own tests can check that this is noticed.
  void misbehave(protocol::InjectedFault fault);

  Vm& vm() { return *vm_; }
  void set_timeout(Seconds timeout) { timeout_ = timeout; }

  [[deprecated("use vm()")]] Vm& domain() { return vm(); }
  [[deprecated("use set_timeout()")]] void set_patience(Seconds timeout) { set_timeout(timeout); }

 private:
  std::string call(protocol::Kind kind, const std::string& body, Seconds extra_timeout = {});
  std::string await(protocol::Kind kind, Seconds timeout);

  std::unique_ptr<Vm> vm_;
  Seconds timeout_ = 60s;
  std::uint64_t nmis_so_far_ = 0;
  std::string boot_warnings_;
};

}  // namespace vpmu
