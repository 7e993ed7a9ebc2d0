// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/jobs.hpp"

namespace vpmu {

void run_plan(const Plan& plan, Listener& listener) {
  if (!plan.jobs.empty() && plan.jobs.front().lab_host) return run_lab_jobs(plan, listener);
  for (const Job& job : plan.jobs) run_local_job(job, Place::users_machine, listener);
}

}  // namespace vpmu
