// SPDX-License-Identifier: GPL-2.0-or-later
// A quick look at the counters of the machine that this process is on, with no rights. It is what
// vpmucheck-probe, the doctor and the topic GuestCheckup see. It judges nothing.
#pragma once

#include <linux/perf_event.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

namespace vpmu::perf {

struct GenericEvent {
  const char* name;  // as the perf tool has it
  perf_hw_id id;
  bool has_fixed_counter;  // on Intel
};

// Those that any CPU counts in a loop that misses caches and branches, if it opens them at all.
inline constexpr std::array generic_events{
    GenericEvent{"cycles", PERF_COUNT_HW_CPU_CYCLES, true},
    GenericEvent{"instructions", PERF_COUNT_HW_INSTRUCTIONS, true},
    GenericEvent{"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, false},
    GenericEvent{"branch-misses", PERF_COUNT_HW_BRANCH_MISSES, false},
    GenericEvent{"cache-references", PERF_COUNT_HW_CACHE_REFERENCES, false},
    GenericEvent{"cache-misses", PERF_COUNT_HW_CACHE_MISSES, false},
    GenericEvent{"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES, true}};

// How a check ended. Each runs in a process of its own, as seccomp or RDPMC may kill it.
struct Ending {
  bool finished = false;
  int signal = 0;  // SIGALRM if its time ran out
  int error = 0;   // of the system call that stopped it
};

struct Checkup {
  struct Access : Ending {
    bool reaches_the_kernel = false;  // which refuses a bad flag before it looks at rights
    int error_for_own_code = 0;       // these two are for a software event
    int error_for_a_cpu = 0;
  };

  struct EventCount {
    int error = 0;
    bool had_a_counter = false;  // from this kernel
    std::uint64_t count = 0;

    [[nodiscard]] bool stays_at_zero() const { return had_a_counter && count == 0; }
  };

  struct Counting : Ending {
    std::array<EventCount, generic_events.size()> events{};
    // The general counters that this kernel handed out at once, and those of them that counted.
    // Both are 0 if no event that needs one counts.
    unsigned counters_granted = 0;
    unsigned counters_counting = 0;
    // What each exit adds to a count in user mode. Nothing if that event does not count.
    std::optional<double> instructions_per_exit{};
    std::optional<double> branches_per_exit{};
  };

  struct Sampled : Ending {
    int refusal = 0;  // the errno of perf_event_open()
    std::uint64_t periods = 0;
    std::uint64_t samples = 0;  // for branch records, those that have the loop's branch
  };

  struct Rdpmc : Ending {
    bool allowed = false;
    std::uint64_t by_rdpmc = 0;
    std::uint64_t by_system_call = 0;  // over a little more than the same span
    double nanoseconds = 0;
  };

  struct CounterWrite : Ending {
    double nanoseconds = 0;  // for perf to stop a counter, write it and start it
  };

  Access access{};
  Counting counting{};
  Sampled clock_sampling{};  // with cpu-clock, which needs no PMU
  // These are tried only if an event counts.
  Sampled sampling{};
  Rdpmc rdpmc{};
  CounterWrite write{};
  Sampled precise_sampling{};
  Sampled branch_records{};

  // The first that counts. With `on_a_general_counter`, the first that can count only there.
  [[nodiscard]] const GenericEvent* working_event(bool on_a_general_counter = false) const;
};

// For callers that have no promise of time to keep.
inline constexpr std::chrono::seconds unhurried{30};

// The checks that are not done within `limit` are left unfinished.
Checkup check_up(std::chrono::duration<double> limit = unhurried);

}  // namespace vpmu::perf
