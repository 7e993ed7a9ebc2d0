// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/checks.hpp"

#include <strings.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/host/perf_tool/perf_tool.hpp"
#include "harness/lab/image/guest_image.hpp"

namespace vpmu {
namespace {

// An option that did nothing would make a run seem to have tested what it did not.
void refuse_options_without_effect(const RunRequest& request, Target target) {
  const auto refuse = [&](bool has_no_effect, std::string_view option) {
    if (has_no_effect)
      throw SetupError("{} has no effect on the target {}", option, name_of(target));
  };
  const bool has_guests = target != Target::self;
  const bool has_kvm = target == Target::kvm || is_lab(target);
  const bool is_emulated = is_lab(target) || is_bare_model(target);
  const bool names_a_guest_cpu = std::ranges::any_of(request.cpu_models, [](const auto& name) {
    return strcasecmp(name.c_str(), host_passthrough) != 0;
  });
  refuse(request.lab.kernel && !is_lab(target), "--kernel");
  refuse(!request.lab.modules.empty() && !is_lab(target), "--module");
  refuse(!request.lab.append.empty() && !is_lab(target), "--append");
  refuse(request.jobs && !is_lab(target), "--jobs");
  refuse(request.lab.cold_boot && !is_lab(target), "--cold-boot");
  refuse(request.lab.gdb && !is_lab(target), "--gdb");
  refuse(request.settings.trace && !has_kvm, "--trace");
  refuse(!request.tests.empty() && !has_guests, "--tests");
  refuse(request.lab.mediated && !has_kvm, "--mediated");
  refuse(request.upstream_version && is_bare_model(target), "--upstream-version");
  refuse(request.lab.qemu && !has_kvm, "--qemu");
  refuse(request.settings.perf && !has_kvm, "--perf");
  refuse(request.vmm && !has_kvm, "--vmm");
  refuse(request.connect && (is_lab(target) || !has_guests), "--connect");
  refuse(request.guest_kernel && !has_guests, "--guest-kernel");
  refuse(request.lab.stack && !has_guests, "--stack");
  refuse(names_a_guest_cpu && !has_guests, "--cpu-model");
  refuse(request.lab.noise_seed && !is_emulated, "--noise");
  refuse(request.lab.cpu && !is_emulated, "--lab-cpu");
  if (request.settings.trace && request.connect)
    throw SetupError(
        "--trace follows only this run's own processes, so it cannot go with --connect");
  if (request.vmm == direct_vmm && (request.lab.qemu || request.connect)) {
    throw SetupError("{} has no effect with --vmm direct",
                     request.connect ? "--connect" : "--qemu");
  }
}

}  // namespace

void check_request(const RunRequest& request, Target target) {
  refuse_options_without_effect(request, target);
  lab::check_files(request.lab);
  if (request.guest_kernel && !lab::names_a_version(*request.guest_kernel)) {
    lab::guest_kernel(*request.guest_kernel);
  }
  if (request.settings.perf) std::ignore = PerfTool(request.settings.perf);
  if (request.exploration && target == Target::kvm && !request.settings.dedicated_host) {
    throw SetupError("random programs could crash this host; allow that with --dedicated-host");
  }
}

void require_every_module_loaded(const RunRequest& request, const std::vector<Job>& jobs) {
  for (const fs::path& module : request.lab.modules) {
    const auto loads_it = [&](const Job& job) {
      return job.lab_host && std::ranges::count(job.lab_host->software.modules, module) > 0;
    };
    if (std::ranges::any_of(jobs, loads_it)) continue;
    throw SetupError("the module {} would never be loaded on the target {}", module.string(),
                     name_of(jobs.front().target));
  }
}

}  // namespace vpmu
