// SPDX-License-Identifier: GPL-2.0-or-later
// The tally counts exits by VM, vCPU and reason. Its size depends on those three, and not on the
// number of events.
#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "harness/host/facts/vms.hpp"

namespace vpmu::trace {

using Nanoseconds = std::chrono::nanoseconds;

// An exit's time runs until its vCPU next enters the guest. An exit whose entry was not seen is not
// timed.
struct ExitStats {
  std::uint64_t count = 0;
  std::uint64_t timed = 0;
  Nanoseconds total{};
  Nanoseconds shortest = Nanoseconds::max();
  Nanoseconds longest{};

  ExitStats& operator+=(const ExitStats& other);
};

using ExitsByReason = std::map<std::string, ExitStats, std::less<>>;

struct VmExits {
  std::string name;
  std::map<unsigned, ExitsByReason> vcpus;

  [[nodiscard]] ExitsByReason all_vcpus() const;
};

struct ExitReport {
  std::map<pid_t, VmExits> vms;
  std::uint64_t events = 0;
  std::uint64_t lost_events = 0;
  bool emulated = false;
};

class ExitTally {
 public:
  // `vm_of` is asked once for each thread.
  explicit ExitTally(std::function<host::VmProcess(pid_t thread)> vm_of)
      : vm_of_(std::move(vm_of)) {}

  void exited(pid_t thread, unsigned vcpu, std::string_view reason, Nanoseconds time);
  void entered(pid_t thread, Nanoseconds time);

  // After a gap in the events, no exit may be timed by the next entry.
  void forget_open_exits();

  [[nodiscard]] const ExitReport& report() const { return report_; }

 private:
  struct Thread {
    VmExits* vm = nullptr;
    ExitStats* open_exit = nullptr;
    Nanoseconds exited_at{};
  };

  std::function<host::VmProcess(pid_t)> vm_of_;
  std::map<pid_t, Thread> threads_;
  ExitReport report_;
};

}  // namespace vpmu::trace
