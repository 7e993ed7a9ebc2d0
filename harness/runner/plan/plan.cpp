// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/plan.hpp"

#include <algorithm>

#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/base/errors.hpp"
#include "harness/host/facts/facts.hpp"
#include "harness/lab/boot/capacity.hpp"
#include "harness/results/json.hpp"
#include "harness/results/user_tolerances.hpp"
#include "harness/runner/plan/arguments.hpp"
#include "harness/runner/plan/checks.hpp"
#include "harness/runner/plan/cpu_models.hpp"
#include "harness/runner/plan/test_times.hpp"

namespace vpmu {
namespace {

TestSource source_of(const RunRequest& request) {
  TestSource source{.exploration = request.exploration, .own = load_own_tests(request.tests)};
  if (request.reproducer) {
    source.reproducer = read_typed_file(*request.reproducer, "reproducer", max_reproducer_bytes);
  }
  return source;
}

std::vector<Target> labs_for(const RunRequest& request, const TestSource& source) {
  std::optional<Vendor> vendor;
  if (source.reproducer) {
    const auto forms = parse_for_each_vendor(*source.reproducer, *request.reproducer);
    if (forms.size() == 1) vendor = forms.front().vendor;
  }
  if (!vendor) vendor = lab::required_vendor(request.lab);
  std::vector labs{Target::lab_amd, Target::lab_intel};
  std::erase_if(labs, [&](Target lab) { return vendor && vendor != vendor_of(lab); });
  return labs;
}

bool asks_for_the_lab(const lab::Options& lab) {
  return lab.kernel || !lab.modules.empty() || lab.noise_seed || lab.cpu || lab.stack ||
         !lab.append.empty() || lab.cold_boot || lab.gdb;
}

std::optional<std::string> why_this_machine_will_not_do(const RunRequest& request) {
  const host::Facts facts = host::Facts::gather();
  auto obstacle = host::why_kvm_is_unusable();
  if (!obstacle) obstacle = host::why_guests_get_no_pmu(facts);
  if (!obstacle && request.lab.mediated) obstacle = host::why_pmu_is_not_mediated(facts);
  return obstacle;
}

// If `auto` falls back to the lab, stores the reason in `why_emulated`.
std::vector<Target> choose_targets(const RunRequest& request, const TestSource& source,
                                   std::string& why_emulated) {
  std::vector<Target> labs = labs_for(request, source);  // which also refuses a damaged reproducer
  if (request.target != Target::automatic) return {request.target};
  if (!asks_for_the_lab(request.lab)) {
    const auto obstacle = request.connect ? std::nullopt : why_this_machine_will_not_do(request);
    if (!obstacle) return {Target::kvm};
    why_emulated = *obstacle;
  }
  // Only the suites have a place for a second lab's results.
  if (source.reproducer || source.exploration) labs.resize(1);
  return labs;
}

// The jobs of one target, and of one lab CPU if any is named.
struct PartOfRun {
  RunRequest request;
  Target target;
  std::string name;  // as a Job has it
};

std::vector<PartOfRun> choose_parts(RunRequest request, const TestSource& source,
                                    std::string& why_emulated) {
  std::vector<PartOfRun> parts;
  for (const std::string& cpu : request.lab_cpus) {
    if (std::ranges::count(parts, cpu, &PartOfRun::name) > 0) continue;
    request.lab.cpu = cpu;
    parts.push_back({request, choose_targets(request, source, why_emulated).front(), cpu});
  }
  if (parts.empty()) {
    for (const Target target : choose_targets(request, source, why_emulated))
      parts.push_back({request, target, second_lab_folder});
  }
  parts.front().name.clear();
  return parts;
}

std::vector<TestInfo> choose_tests(const RunRequest& request, const TestSource& source) {
  std::vector<TestInfo> tests = select_tests(source.tests(), request.areas, request.filters);
  if (request.vmm == direct_vmm) {
    std::erase_if(tests, [](const TestInfo& test) { return !runs_without_qemu(test.area); });
    if (tests.empty() || !std::ranges::all_of(request.areas, runs_without_qemu))
      throw SetupError("--vmm direct runs only the areas msr, lifecycle and api");
  }
  if (request.target != Target::self) return tests;
  std::erase_if(tests, [](const TestInfo& test) { return !test.machine.runs_linux; });
  if (tests.empty()) throw SetupError("the target self runs only the Guest* tests of area perf");
  return tests;
}

// All that the target's jobs have in common.
Job job_template(const RunRequest& request, Target target, const TestSource& source) {
  Job job{.host_name = name_of(target),
          .target = target,
          .source = source,
          .guest_kernel =
              request.guest_kernel.value_or(lab::kernel_of_stack(lab::stack_of(request.lab))),
          .guest_kernel_origin = request.guest_kernel ? Origin::user : Origin::stack,
          .vmm = {.qemu = request.lab.qemu, .connect = request.connect},
          .settings = request.settings,
          .must_be_mediated = request.lab.mediated,
          .upstream_version = request.upstream_version};
  RunRequest settled = request;
  settled.target = target;
  job.setup_arguments = setup_arguments(settled);
  if (request.tolerances) job.tolerances = load_tolerances(*request.tolerances);
  // The explorer can draw more on the direct VMM, so it takes that unless QEMU is asked for.
  const bool asks_for_qemu = request.lab.qemu || request.connect || !request.cpu_models.empty();
  if (request.exploration && !asks_for_qemu && (target == Target::kvm || is_lab(target)))
    job.vmm.backend = direct_vmm;
  if (request.vmm) job.vmm.backend = *request.vmm;
  return job;
}

std::vector<std::string> ids_of(const std::vector<TestInfo>& tests) {
  std::vector<std::string> ids;
  std::ranges::transform(tests, std::back_inserter(ids), &TestInfo::id);
  return ids;
}

// For the targets whose tests run in this process: a job for each guest CPU.
std::vector<Job> plan_local_jobs(const RunRequest& request, Job job,
                                 const std::vector<TestInfo>& tests, const Plan& plan) {
  job.test_ids = ids_of(tests);
  if (is_bare_model(job.target)) {
    job.emulate(lab::cpu_for_bare_model(request.lab, vendor_of(job.target)),
                request.lab.emulator_source);
  }
  std::vector<Job> jobs;
  for (const std::string& name : plan.cpu_models) {
    // Without KVM, the emulated CPU is the nearest thing to the host's.
    const bool is_emulated_cpu = job.emulation && is_the_hosts_cpu(name);
    job.guest_cpu = is_emulated_cpu ? job.emulation->cpu.cpu.qemu_model : name;
    if (std::ranges::count(jobs, job.guest_cpu, &Job::guest_cpu) == 0) jobs.push_back(job);
  }
  return jobs;
}

// Area `lifecycle` is short, and shares the lab hosts of `msr`. Each other area takes long enough
// to be worth a boot, and so a core, of its own.
Area boot_shared_by(Area area) { return area == Area::lifecycle ? Area::msr : area; }

// From its probe, libvirt takes the features of every guest CPU but the host's own. Area
// `lifecycle` starts such guests, whatever the job's CPU is.
lab::CapabilityCache capability_cache_for(const Job& job, const lab::Options& options) {
  if (options.cold_boot) return lab::CapabilityCache::none;
  const bool needs_cpu_features =
      !job.vmm.is_direct() &&
      (job.guest_cpu != host_passthrough ||
       std::ranges::count(job.tests(), Area::lifecycle, &TestInfo::area) > 0);
  return needs_cpu_features ? lab::CapabilityCache::same_kvm : lab::CapabilityCache::same_series;
}

void give_lab_host(Job& job, const RunRequest& request, HostSetup setup, std::size_t number) {
  const Vendor vendor = vendor_of(job.target);
  job.emulate(lab::cpu_for(request.lab, vendor, setup == HostSetup::pebs_overshoots),
              request.lab.emulator_source);
  lab::HostSpec software = lab::host_spec_for(request.lab, vendor);
  software.perf = request.settings.perf;
  software.guest_kernel = request.guest_kernel;
  software.with_perf = job.needs_perf_tool();
  software.with_linux_guest = job.needs_linux_guest();
  std::vector<std::string> arguments =
      lab::kernel_arguments_for(request.lab, job.emulation->cpu.cpu);
  if (setup == HostSetup::pmu_disabled) arguments.emplace_back("kvm.enable_pmu=N");
  if (setup == HostSetup::vmware_backdoor) arguments.emplace_back("kvm.enable_vmware_backdoor=Y");
  // With no PMU to give, KVM turns mediation off.
  job.must_be_mediated = request.lab.mediated && setup != HostSetup::pmu_disabled;
  job.lab_host = {.software = software,
                  .setup = setup,
                  .kernel_arguments = arguments,
                  .appended = request.lab.append,
                  .console_log = fmt::format("lab-console-{}.log", number),
                  .uses_snapshot = request.lab.uses_snapshots(),
                  .capability_cache = capability_cache_for(job, request.lab),
                  .waits_for_gdb = request.lab.gdb};
}

// A job for each guest CPU, kind of host and area, or several where one would keep the other cores
// waiting. The longest start first.
std::vector<Job> plan_lab_jobs(const RunRequest& request, Job job,
                               const std::vector<TestInfo>& tests, const Plan& plan) {
  // A lab host spends seconds on its first guest, so a shorter job would not pay.
  constexpr Seconds shortest_part = 30s;
  const TestTimes times(job.target);
  const Seconds share_of_a_core =
      times.expected(tests) * plan.cpu_models.size() / plan.hosts_at_once;
  const Seconds limit = job.source.is_the_suites()
                            ? std::max(share_of_a_core, shortest_part / request.settings.repeat)
                            : Seconds::max();
  std::map<std::pair<HostSetup, Area>, std::vector<TestInfo>> kinds;
  for (const TestInfo& test : tests) kinds[{test.host, boot_shared_by(test.area)}].push_back(test);

  std::multimap<Seconds, Job, std::greater<>> longest_first;
  for (const std::string& cpu_model : plan.cpu_models) {
    job.guest_cpu = cpu_model;
    for (const auto& [kind, of_kind] : kinds) {
      const auto [setup, area] = kind;
      std::string name = name_of(area);
      if (setup != HostSetup::standard) name += fmt::format("-{}", name_of(setup));
      if (plan.cpu_models.size() > 1) name += '-' + cpu_model;
      unsigned number = 0;
      for (const std::vector<TestInfo>& part : times.split(of_kind, limit)) {
        job.host_name = ++number == 1 ? name : fmt::format("{}-part-{}", name, number);
        job.test_ids = ids_of(part);
        give_lab_host(job, request, setup, longest_first.size() + 1);
        longest_first.emplace(times.expected(part), job);
      }
    }
  }
  std::vector<Job> jobs;
  for (auto& [time, planned] : longest_first) jobs.push_back(std::move(planned));
  return jobs;
}

}  // namespace

std::vector<std::string> Plan::parts() const {
  std::vector<std::string> parts;
  for (const Job& job : jobs) {
    if (std::ranges::count(parts, job.part) == 0) parts.push_back(job.part);
  }
  return parts;
}

Plan Plan::only(const std::string& part) const {
  Plan plan = *this;
  std::erase_if(plan.jobs, [&](const Job& job) { return job.part != part; });
  return plan;
}

void Plan::drop(const std::set<TestKey>& done) {
  for (Job& job : jobs) {
    std::erase_if(job.test_ids,
                  [&](const std::string& id) { return done.contains({id, job.guest_cpu}); });
  }
  std::erase_if(jobs, [](const Job& job) { return job.test_ids.empty(); });
}

std::vector<Target> suitable_labs(const RunRequest& request) {
  return labs_for(request, source_of(request));
}

Plan make_plan(const RunRequest& request) {
  Plan plan;
  const TestSource source = source_of(request);
  const std::vector<PartOfRun> parts = choose_parts(request, source, plan.why_emulated);
  const std::vector<TestInfo> tests = choose_tests(request, source);
  check_request(parts.front().request, parts.front().target);
  plan.cpu_models = resolve_cpu_models(request, parts.front().target);
  plan.hosts_at_once = request.lab.gdb ? 1 : request.jobs.value_or(lab::hosts_that_fit());
  for (const PartOfRun& part : parts) {
    Job job = job_template(part.request, part.target, source);
    job.part = part.name;
    const auto plan_jobs = is_lab(part.target) ? plan_lab_jobs : plan_local_jobs;
    std::ranges::move(plan_jobs(part.request, job, tests, plan), std::back_inserter(plan.jobs));
  }
  require_every_module_loaded(request, plan.jobs);
  return plan;
}

}  // namespace vpmu
