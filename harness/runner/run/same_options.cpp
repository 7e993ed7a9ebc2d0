// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/same_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/manifest.hpp"
#include "harness/base/progress.hpp"
#include "harness/lab/debian/stacks.hpp"
#include "harness/results/host_results.hpp"

namespace vpmu {
namespace {

std::string in_any_order(const auto& items, const auto& name) {
  std::set<std::string> names;
  for (const auto& item : items) names.emplace(name(item));
  return fmt::format("{}", fmt::join(names, " "));
}

// A file may move between two boots, so it goes by what it holds.
std::string by_content(const fs::path& file) {
  return "a file with the hash " + content_key(read_file(file));
}

void require_no_stray_result(const JournaledRun& earlier, const Plan& plan) {
  std::set<TestKey> strays = earlier.settled_tests();
  for (const Job& job : plan.jobs) {
    for (const std::string& id : job.test_ids) strays.erase({id, job.guest_cpu});
  }
  std::erase_if(strays, [](const TestKey& key) { return judges_the_host(key.first); });
  if (strays.empty()) return;
  throw SetupError("cannot resume: the run has {} [{}], which these options leave out",
                   strays.begin()->first, strays.begin()->second);
}

}  // namespace

RecordedOptions options_to_record(const RunRequest& request, const Plan& plan) {
  const auto named = [](auto value) { return name_of(value); };
  const auto flag = [](bool is_given) { return is_given ? "on" : "off"; };
  return {{"--target", in_any_order(plan.jobs, [](const Job& job) { return name_of(job.target); })},
          {"--area", in_any_order(request.areas, named)},
          {"--filter", in_any_order(request.filters, std::identity())},
          {"--cpu-model", in_any_order(plan.cpu_models, std::identity())},
          {"--lab-cpu", fmt::format("{}", fmt::join(request.lab_cpus, " "))},
          {"--tolerances", request.tolerances ? by_content(*request.tolerances) : ""},
          {"--tests", in_any_order(plan.jobs.front().source.own,
                                   [](const auto& named) {
                                     return fmt::format("{} ({})", named.first,
                                                        content_key(named.second.text));
                                   })},
          {"--connect", request.connect.value_or("")},
          {"--vmm", plan.jobs.front().vmm.backend},
          {"--repeat", std::to_string(request.settings.repeat)},
          {"--soak", fmt::format("{}s", request.settings.soak.count())},
          {"--dedicated-host", flag(request.settings.dedicated_host)},
          {"--require", request.required ? by_content(*request.required) : ""},
          {"--must-pass", request.must_pass ? by_content(*request.must_pass) : ""},
          {"--known-issues", in_any_order(request.known_issues, by_content)},
          {"--no-default-known-issues", flag(request.no_default_known_issues)}};
}

void take_defaults_of(const JournaledRun& earlier, RunRequest& request) {
  constexpr const char* stack_of_release_0_1 = "debian12";
  if (earlier.results.hosts.empty()) return;
  const HostInfo& host = earlier.results.host;
  request.lab.cpus_of_release_0_1 = host.lab_cpu.empty();
  const bool ran_in_the_lab =
      host.target == name_of(Target::lab_amd) || host.target == name_of(Target::lab_intel);
  if (!ran_in_the_lab) return;
  // Debian may have moved on since the run began. The hosts' records show whether a part changed.
  if (!request.lab.stack) {
    request.lab.stack = lab::stack_or_newer(host.stack.empty() ? stack_of_release_0_1 : host.stack);
  }
  const std::string exact = to_text(host.kernel_version);
  if (request.lab.kernel && exact.starts_with(*request.lab.kernel + '.'))
    request.lab.kernel = exact;
}

void require_same_options(const JournaledRun& earlier, const RunRequest& request,
                          const Plan& plan) {
  RecordedOptions now = options_to_record(request, plan);
  const auto in_words = [](const std::string& value) {
    return value.empty() ? "none" : '\'' + value + '\'';
  };
  RecordedOptions then = earlier.options;
  then.insert({{"--lab-cpu", ""},
               {"--tolerances", ""},
               {"--tests", ""}});  // which release 0.1 did not have
  for (const auto& [flag, value] : then) {
    if (value == now[flag]) continue;
    throw SetupError("cannot resume: for {} the run began with {}, and now has {}", flag,
                     in_words(value), in_words(now[flag]));
  }
  require_no_stray_result(earlier, plan);
  if (earlier.options.empty())
    say("this journal does not record its run's options, so they cannot be compared");
}

}  // namespace vpmu
