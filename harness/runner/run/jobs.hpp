// SPDX-License-Identifier: GPL-2.0-or-later
// Carries out a plan's jobs. All of these throw SetupError if a target cannot start.
#pragma once

#include "harness/runner/plan/plan.hpp"

namespace vpmu {

// The plan must have one target.
void run_plan(const Plan& plan, Listener& listener);

// Runs the job's tests in this process, on the targets `kvm`, `self` and the bare models.
// A lab host exists for this one job, so its kernel is judged from boot to shutdown. It leaves the
// hashing of its parts, which is slow under emulation, to the process that made its image.
enum class Place { users_machine, lab_host };
void run_local_job(const Job& job, Place place, Listener& listener);

// Boots a lab host for each job, several at once.
void run_lab_jobs(const Plan& plan, Listener& listener);

// The other end of that, and the verb that calls it and prints its events.
void run_job_in_lab_host();
inline constexpr const char* job_verb = "lab-job";

}  // namespace vpmu
