// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/commands/bisect/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/base/manifest.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/text.hpp"
#include "harness/lab/boot/emulator.hpp"
#include "harness/runner/run/collector.hpp"
#include "harness/runner/run/jobs.hpp"

namespace vpmu::bisect {
namespace {

RunRequest request_for(const BisectRequest& bisection) {
  RunRequest request = bisection.request;
  if (names_a_file(bisection.test)) {
    request.reproducer = bisection.test;
  } else {
    request.filters = {bisection.test};
  }
  return request;
}

}  // namespace

Target lab_for(const BisectRequest& bisection) {
  return suitable_labs(request_for(bisection)).front();
}

std::string to_text(const Trial& trial) {
  const char* verdict = verdict_names.at(static_cast<std::size_t>(trial.verdict));
  if (trial.verdict == Verdict::skip) {
    return fmt::format("{}: {}", verdict, trial.detail.substr(0, trial.detail.find('\n')));
  }
  return fmt::format("{} {}/{}", verdict,
                     trial.verdict == Verdict::fail ? trial.failures : trial.runs, trial.runs);
}

std::string to_text(const BisectRequest& bisection) {
  const RunRequest& request = bisection.request;
  std::string text =
      fmt::format("{}\n{}\n{}\n{}\n{}\n", try_read_file(bisection.test).value_or(bisection.test),
                  bisection.symptom, name_of(request.target), fmt::join(request.cpu_models, " "),
                  request.lab.noise_seed ? std::to_string(*request.lab.noise_seed) : "");
  text +=
      fmt::format("{}\n{}\n{}\n", request.lab.qemu.value_or("").string(),
                  request.guest_kernel.value_or(""), request.settings.perf.value_or("").string());
  // Only if given, so that a search that release 0.1 began is still the same search.
  for (const auto& choice : {request.lab.stack, request.lab.cpu, request.vmm}) {
    if (choice) text += *choice + '\n';
  }
  if (request.tolerances) text += read_file(*request.tolerances);
  for (const std::string& word : request.lab.append) text += word + '\n';
  return request.lab.mediated ? text + "mediated\n" : text;
}

std::string key_of_kernel(const std::string& kernel) {
  if (lab::names_a_version(kernel) && std::ranges::count(kernel, '.') > 1) return "";
  try {
    const auto found = lab::Kernel::find(kernel, {}, {"kvm_amd", "kvm_intel"});
    std::string content = read_file(found.image);
    for (const lab::Module& module : found.modules) content += module.content;
    return ' ' + content_key(content);
  } catch (const SetupError&) {
    return "";  // its trial will say what is wrong with it
  }
}

std::string key_of_builds(const BisectRequest& bisection) {
  const RunRequest& request = bisection.request;
  std::string keys = request.guest_kernel ? key_of_kernel(*request.guest_kernel) : "";
  for (const auto& program : {request.lab.qemu, request.settings.perf}) {
    if (program) keys += ' ' + content_key(read_file(find_program(*program).value_or(*program)));
  }
  if (request.lab.emulator_source)
    keys += ' ' + lab::cache_entry_of_emulator(request.lab.emulator_source);
  return keys;
}

void check(const BisectRequest& bisection) {
  std::set<std::string> ids;
  for (const Job& job : make_plan(request_for(bisection)).jobs) {
    ids.insert(job.test_ids.begin(), job.test_ids.end());
  }
  if (ids.size() > 1) {
    throw SetupError("'{}' names {} tests, such as {}; give one", bisection.test, ids.size(),
                     *ids.begin());
  }
}

bool needs_more_than_kvm(const BisectRequest& bisection) {
  const Area area = make_plan(request_for(bisection)).jobs.front().tests().front().area;
  return !is_replayable(area);
}

Trial trial_from(const TestResult& result, const std::string& symptom) {
  Trial trial{Verdict::skip, result.runs, result.failures,
              without_controls(fmt::format("{}", fmt::join(result.messages, "\n"))),
              result.evidence.contains(console_evidence)};
  if (result.status == Status::pass) trial.verdict = Verdict::pass;
  if (result.status != Status::fail) return trial;
  if (trial.detail.find(symptom) == std::string::npos) {
    trial.detail = "another failure: " + last_lines(trial.detail, 1);
  } else {
    trial.verdict = Verdict::fail;
  }
  return trial;
}

Trial run_trial(const BisectRequest& bisection, const std::optional<std::string>& kernel,
                unsigned runs, const std::optional<fs::path>& console) {
  RunRequest request = request_for(bisection);
  request.lab.kernel = kernel;
  request.lab.kernel_is_used_once = true;
  request.settings.repeat = runs;
  Collector collector;
  if (console) {
    collector.on_log = [&](const std::string& text) {
      spare_unless_marked(*console, lab::console_mark);
      write_file(*console, text);
    };
  }
  std::string id;
  try {
    const Plan plan = make_plan(request);
    id = plan.jobs.front().test_ids.front();
    run_plan(plan, collector);
  } catch (const std::runtime_error& error) {
    return {.detail = without_controls(error.what())};
  }
  for (const std::string& warning : collector.results.warnings) say(warning);
  Trial trial{.detail = "the test gave no result"};
  for (const TestResult& test : collector.results.tests) {
    if (test.id == id) {
      trial = trial_from(test, bisection.symptom);
    } else {
      say(fmt::format("{} failed too: {}", test.id, fmt::join(test.messages, "; ")));
    }
  }
  return trial;
}

}  // namespace vpmu::bisect
