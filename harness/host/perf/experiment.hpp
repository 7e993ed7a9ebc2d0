// SPDX-License-Identifier: GPL-2.0-or-later
// Opens events, runs a known workload under them, and reports what it saw. It judges nothing.
#pragma once

#include "harness/host/perf/checkup.hpp"
#include "harness/host/perf/event.hpp"
#include "harness/host/perf/support.hpp"

namespace vpmu::perf {

// Rounds of a loop of two instructions, one a branch, in user mode, and then some system calls.
// For the event `loads`, the loop has a load too.
struct Workload {
  std::uint64_t turns = 1;
  std::uint64_t system_calls = 0;
  std::uint64_t min_milliseconds = 0;  // 0: one round
  // Goes on until it has so many, or has done `max_rounds`. Time says nothing on a busy machine.
  std::uint64_t samples_in_loop = 0;
};
inline constexpr std::uint64_t max_rounds = 500;
inline constexpr std::uint64_t instructions_per_turn = 2;

inline constexpr unsigned max_copies = 32;

struct Experiment {
  Attr attr{};
  Scope scope = Scope::task;
  Workload work{};
  unsigned copies = 1;  // of the event; the first's samples are kept
  bool grouped = false;
};

struct Measurement {
  int error = 0;  // of the first copy that the kernel refused; nothing ran then
  unsigned opened = 0;
  std::array<Count, max_copies> counts{};
  std::optional<std::uint64_t> count_by_rdpmc{};  // the first copy's, across the workload
  Samples samples{};                              // their window is the loop
  std::uint64_t turns = 0;                        // in all rounds
  double seconds = 0;
};

// What the NMI watchdog did while a CPU was kept busy for up to a few of its periods.
struct WatchdogOutcome {
  bool enabled = false;
  std::uint64_t nmis = 0;
};

// A kernel whose perf is under test: the host's, or a Linux guest's.
class Subject {
 public:
  Subject() = default;
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  virtual KernelSupport support() = 0;
  virtual Measurement run_experiment(const Experiment& request) = 0;
  virtual WatchdogOutcome await_watchdog(std::uint64_t nmis) = 0;
  virtual Checkup check_up() = 0;
};

// The kernel that this process runs on.
class ThisKernel : public Subject {
 public:
  KernelSupport support() override { return KernelSupport::gather(); }
  Measurement run_experiment(const Experiment& request) override;
  WatchdogOutcome await_watchdog(std::uint64_t nmis) override;
  Checkup check_up() override { return perf::check_up(); }
};

// The number of NMIs that one CPU has taken, from /proc/interrupts.
std::uint64_t nmis_on(int cpu);

}  // namespace vpmu::perf
