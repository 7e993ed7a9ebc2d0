// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/jobs.hpp"

namespace vpmu {

void run_plan(const Plan& plan, Listener& listener) {
  for (const Subrun& subrun : plan.subruns) run_subrun(subrun, listener);
}

void run_subrun(const Subrun& subrun, Listener& listener) {
  if (!subrun.jobs.empty() && subrun.jobs.front().lab_host) return run_lab_jobs(subrun, listener);
  for (const Job& job : subrun.jobs) run_local_job(job, JobPlace::users_machine, listener);
}

}  // namespace vpmu
