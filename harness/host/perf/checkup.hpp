// SPDX-License-Identifier: GPL-2.0-or-later
// A checkup takes a quick look at this machine's counters, needs no rights, and judges nothing.
// vpmucheck-probe, the doctor and the topic GuestCheckup all use it.
#pragma once

#include <linux/perf_event.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

namespace vpmu::perf {

struct GenericEvent {
  const char* name;  // The perf tool gives the event this name.
  perf_hw_id id;
  bool has_fixed_counter;  // A PMU with fixed counters has one for this event.
};

// Any CPU that opens one of these events counts it in a loop that misses caches and branches.
inline constexpr std::array generic_events{
    GenericEvent{"cycles", PERF_COUNT_HW_CPU_CYCLES, true},
    GenericEvent{"instructions", PERF_COUNT_HW_INSTRUCTIONS, true},
    GenericEvent{"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, false},
    GenericEvent{"branch-misses", PERF_COUNT_HW_BRANCH_MISSES, false},
    GenericEvent{"cache-references", PERF_COUNT_HW_CACHE_REFERENCES, false},
    GenericEvent{"cache-misses", PERF_COUNT_HW_CACHE_MISSES, false},
    GenericEvent{"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES, true}};

// An Ending says how a check ended. Each check runs in a process of its own, because seccomp or
// RDPMC may kill it.
struct Ending {
  bool finished = false;
  int signal = 0;  // The signal is SIGALRM if the check's time ran out.
  int error = 0;   // A system call stopped the check with this errno.
};

struct Checkup {
  struct Access : Ending {
    bool reaches_the_kernel = false;  // The kernel refuses a bad flag before it looks at rights.
    int error_for_own_code = 0;       // Opening a software event gave these two errnos.
    int error_for_a_cpu = 0;
  };

  struct EventCount {
    int error = 0;
    bool had_a_counter = false;  // This kernel gave the event a counter.
    std::uint64_t count = 0;

    [[nodiscard]] bool stays_at_zero() const { return had_a_counter && count == 0; }
  };

  struct CountingCheck : Ending {
    std::array<EventCount, generic_events.size()> events{};
    // These members count the general counters that this kernel handed out at once, and those of
    // them that counted. Both are 0 if no event that needs a general counter counts.
    unsigned counters_granted = 0;
    unsigned counters_counting = 0;
    // Each exit adds these amounts to a count in user mode. An amount is absent if its event does
    // not count.
    std::optional<double> instructions_per_exit{};
    std::optional<double> branches_per_exit{};
  };

  struct Sampled : Ending {
    int refusal = 0;  // perf_event_open() gave this errno.
    std::uint64_t periods = 0;
    std::uint64_t samples = 0;  // For branch records, only samples with the loop's branch count.
  };

  struct RdpmcCheck : Ending {
    bool allowed = false;
    std::uint64_t by_rdpmc = 0;
    std::uint64_t by_system_call = 0;  // This count covers a slightly longer span.
    double nanoseconds = 0;
  };

  struct CounterWrite : Ending {
    double nanoseconds = 0;  // perf takes this long to stop a counter, write it and start it.
  };

  Access access{};
  CountingCheck counting{};
  Sampled clock_sampling{};  // This check samples cpu-clock, which needs no PMU.
  // The remaining checks run only if some event counts.
  Sampled sampling{};
  RdpmcCheck rdpmc{};
  CounterWrite write{};
  Sampled precise_sampling{};
  Sampled branch_records{};

  // Returns the first event that counts, or null. With `on_a_general_counter`, events that have a
  // fixed counter are passed over.
  [[nodiscard]] const GenericEvent* working_event(bool on_a_general_counter = false) const;
};

// This limit suits callers that have not promised to finish in a given time.
inline constexpr std::chrono::seconds unhurried{30};

// The checks that are not done within `limit` are left unfinished.
Checkup check_up(std::chrono::duration<double> limit = unhurried);

}  // namespace vpmu::perf
