// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a repeated test fails more often than it did, by more than chance.
#pragma once

namespace vpmu {

struct FailureCount {
  unsigned failures;
  unsigned runs;
};

// True if a test that fails at `rate` would fail that often less than once in 100 tries.
// A single failure fits any rate.
bool exceeds_rate(FailureCount count, double rate);

// How often to run a test that has failed once, to see whether it fails more often than `rate`.
unsigned runs_to_judge(double rate);

// Fisher's exact test, one-sided.
bool has_become_more_frequent(FailureCount before, FailureCount now, double significance = 0.05);

}  // namespace vpmu
