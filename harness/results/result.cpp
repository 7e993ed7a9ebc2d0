// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/results/result.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace vpmu {

bool names_test(const std::string& glob, const std::string& id) {
  return matches_glob(glob, id) || matches_glob(glob, id.substr(0, id.find('.')));
}

Status worse_of(Status one, Status other) {
  using enum Status;
  constexpr std::array worst_first{fail, error, known_fail, unexpected_pass, pass, skip};
  return *std::ranges::find_if(worst_first,
                               [&](Status status) { return status == one || status == other; });
}

void TestResult::add_failure(Failure failure, std::string text) {
  failed_checks.push_back(std::move(failure));
  messages.push_back(std::move(text));
}

std::vector<Failure> TestResult::all_failures() const {
  if (failed_checks.size() == messages.size()) return failed_checks;
  std::vector<Failure> parsed;
  std::ranges::transform(messages, std::back_inserter(parsed), failure_in_stored_message);
  return parsed;
}

std::string TestResult::blame() const {
  std::string text;
  if (without_qemu == Status::pass)
    text = "It passes without QEMU, which points to QEMU or libvirt.";
  if (without_qemu == Status::fail) {
    text = fails_otherwise_without_qemu ? "Without QEMU it fails in another way."
                                        : "It fails without QEMU too, which points to the kernel.";
  }
  return text.empty() || doubt.empty() ? text + doubt : text + ' ' + doubt;
}

std::string as_file_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name.empty() || name.starts_with('.') ? "_" + name : name;
}

std::filesystem::path evidence_folder_of(const TestResult& test, const Results& run) {
  return std::filesystem::path("evidence") /
         as_file_name(run.host.cpu_models.size() > 1 ? test.id + '.' + test.cpu_model : test.id);
}

bool HostInfo::has_cpu(const std::string& glob) const {
  const std::string numbers = fmt::format("family {} model {}", family, model);
  return matches_glob(glob, cpu) || matches_glob(glob, lab_cpu) || matches_glob(glob, numbers) ||
         matches_glob(glob, fmt::format("{} stepping {}", numbers, stepping));
}

std::vector<std::string> HostInfo::replaced_modules() const {
  constexpr std::size_t digits_shown = 8;
  std::vector<std::string> modules;
  for (const auto& [module, part] : parts) {
    if (!part.replaced || !module.ends_with(".ko")) continue;
    modules.push_back(
        fmt::format("{} ({})", module, part.hash.substr(part.hash.find(':') + 1, digits_shown)));
  }
  return modules;
}

std::string HostInfo::describe_kernel() const {
  std::vector<std::string> changes;
  if (mediated) changes.emplace_back("the mediated PMU");
  for (const std::string& module : replaced_modules()) changes.push_back("another " + module);
  if (!appended.empty()) changes.push_back(appended);
  if (kernel_version_is_stated) changes.push_back("the stated version " + to_text(kernel_version));
  return changes.empty() ? kernel : fmt::format("{} with {}", kernel, fmt::join(changes, " and "));
}

void Results::add_host(const HostInfo& record) {
  // Lab hosts that run side by side report in any order, and the file must not depend on it.
  const auto rank = [](const HostInfo& one) { return std::tie(one.setup, one.name); };
  hosts.insert(std::ranges::upper_bound(hosts, rank(record), {}, rank), record);
  host = hosts.front();
  host.name.clear();
  for (const HostInfo& other : hosts) {
    host.parts.insert(other.parts.begin(), other.parts.end());
    if (!host.perf) host.perf = other.perf;
  }
}

GuestPmu Results::guest_of(const TestResult& test) const {
  const auto found = guests.find(test.cpu_model);
  return found != guests.end() ? found->second : GuestPmu{};
}

const HostInfo& Results::host_of(const TestResult& test) const {
  const auto found = std::ranges::find(hosts, test.host, &HostInfo::name);
  return found != hosts.end() ? *found : host;
}

std::size_t Results::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(tests, status, &TestResult::status));
}

bool Results::had_no_pmu() const {
  return std::ranges::any_of(
      warnings, [](const std::string& text) { return text.starts_with(nothing_was_tested); });
}

ExitStatus exit_status_of(const Results& results) {
  if (!results.complete || results.count(Status::fail) + results.count(Status::error) > 0) {
    return ExitStatus::failure;
  }
  if (results.count(Status::pass) + results.count(Status::unexpected_pass) > 0) {
    // One host's passes do not make up for another that could test nothing.
    return results.had_no_pmu() ? ExitStatus::failure : ExitStatus::success;
  }
  const bool all_skipped = results.count(Status::skip) == results.tests.size();
  return all_skipped ? ExitStatus::all_skipped : ExitStatus::failure;
}

}  // namespace vpmu
