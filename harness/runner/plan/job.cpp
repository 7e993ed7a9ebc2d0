// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/job.hpp"

#include <algorithm>
#include <set>

#include "harness/base/json.hpp"
#include "harness/results/user_tolerances.hpp"
#include "harness/runner/fixture/replay.hpp"

namespace vpmu {

namespace explore {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Options, seed, duration)
}  // namespace explore
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OwnTest, file, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestSource, reproducer, exploration, own)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VmmOptions, backend)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EmulatedCpu, name, max_skid, overflows_late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, dedicated_host, soak, repeat, emulated_cpu, trace,
                                   keeps_programs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, host_name, source, test_ids, guest_cpu, guest_kernel, vmm,
                                   settings, tolerances, must_be_mediated, upstream_version,
                                   flaky_rates)

std::vector<TestInfo> TestSource::tests() const {
  if (reproducer) return {test_that_replays(*reproducer)};
  return exploration ? explore::rounds_of(*exploration) : catalogue_with(own);
}

void Job::emulate(const model::Config& cpu, const std::optional<fs::path>& emulator_source) {
  emulation = {cpu, emulator_source};
  settings.emulated_cpu = {std::string(cpu.cpu.name), cpu.cpu.max_skid, cpu.overflows_late()};
}

std::vector<TestInfo> Job::tests() const {
  const std::set<std::string> wanted(test_ids.begin(), test_ids.end());
  std::vector<TestInfo> tests = source.tests();
  std::erase_if(tests, [&](const TestInfo& test) { return !wanted.contains(test.id()); });
  return tests;
}

TestResult Job::blank_result(const TestInfo& test) const {
  return {.id = test.id(),
          .area = test.area,
          .cpu_model = guest_cpu,
          .summary = test.summary,
          .authority = test.authority,
          .host = host_name};
}

TestResult Job::blank_result(const std::string& id) const {
  return blank_result(select_tests(catalogue(), {}, {id}).front());
}

bool Job::needs_linux_guest() const {
  if (target == Target::self || source.reproducer) return false;
  return std::ranges::any_of(tests(), [&](const TestInfo& test) {
    const bool profiles_from_the_host = test.area == Area::perf || test.area == Area::survival;
    return test.machine.runs_linux || (profiles_from_the_host && !is_bare_model(target));
  });
}

bool Job::needs_perf_tool() const {
  if (is_bare_model(target) || source.reproducer) return false;
  return std::ranges::any_of(tests(), [](const TestInfo& test) {
    return test.area == Area::tool || test.area == Area::exits;
  });
}

std::string job_for_lab_host(const Job& job) {
  Job inside = job;
  inside.guest_kernel = lab::guest_kernel_in_image;
  inside.settings.dedicated_host = true;
  // A comment in a reproducer may hold any bytes.
  return nlohmann::json(inside).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Job read_job_in_lab_host(const fs::path& file) {
  return nlohmann::json::parse(read_file(file)).get<Job>();
}

}  // namespace vpmu
