// SPDX-License-Identifier: GPL-2.0-or-later
// The guests that tests work with. A boot is slow, so tests share a guest where they can.
#pragma once

#include <any>
#include <exception>
#include <list>

#include "harness/guest/guest.hpp"
#include "harness/guest/linux_guest.hpp"
#include "harness/perf/kernel_log.hpp"
#include "harness/suite/catalogue.hpp"
#include "harness/suite/counter_contention.hpp"
#include "harness/suite/platform.hpp"
#include "harness/suite/skip.hpp"

namespace vpmu {

class GuestPool {
 public:
  explicit GuestPool(Platform platform);

  [[nodiscard]] const Platform& platform() const { return platform_; }
  CounterContention& contention() { return contention_; }

  // The first call runs a probe in the shared guest, so make it before a test gets that guest.
  const Tolerances& tolerances();

  // The part of them that needs no guest.
  [[nodiscard]] Overcount overcount() const {
    return {platform_.tolerance.extra_events, platform_.tolerance.extra_ppm};
  }

  // The platform's.
  std::shared_ptr<perf::KernelLog> host_log;

  // For each guest that boots from now on.
  decltype(Guest::on_start) on_program_start;

  // The shared guest, in whatever state the last test left it.
  Guest& any_guest(const Machine& machine);

  // The shared guest, with all counters off and zero and the global control open.
  Guest& cleared_guest(const Machine& machine);

  // The shared guest, booted anew if any of its PMU registers has been written.
  Guest& fresh_guest(const Machine& machine);

  // One more guest with a cleared PMU, until the test ends.
  Guest& extra_guest(const Machine& machine);

  // The shared guest that runs Linux.
  LinuxGuest& linux_guest();

  // What has run since the last call, in all guests.
  Guest::History take_history();
  // What the Linux guest's kernel, if one runs, has warned of since the last call.
  std::string take_guest_warnings() { return linux_ ? linux_->take_warnings() : ""; }

  // Returns once KVM has torn them down.
  void stop_guests();
  // Leaves the shared guests as the next test expects them.
  void end_test(bool keep_shared_guests = true);

  // Outcomes of costly experiments that several tests judge, by topic.
  std::map<std::string, std::any> experiments;

  [[deprecated("use guest().vm().migrate()")]] void migrate() { shared_->vm().migrate(); }
  [[deprecated("use cleared_guest()")]] Guest& tidy_guest(const Machine& machine) {
    return cleared_guest(machine);
  }

 private:
  VmBackend& backend_for(const Machine& machine);
  std::unique_ptr<Guest> boot(const Machine& machine);
  void clear_pmu(Guest& guest);

  Platform platform_;
  CounterContention contention_;
  std::optional<Tolerances> tolerances_;
  Machine shared_machine_;
  std::unique_ptr<Guest> shared_;
  std::unique_ptr<LinuxGuest> linux_;
  std::exception_ptr failed_linux_boot_;
  std::list<std::unique_ptr<Guest>> extras_;
  std::list<std::pair<Machine, std::exception_ptr>> failed_boots_;
};

}  // namespace vpmu
