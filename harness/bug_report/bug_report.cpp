// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/bug_report/bug_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"
#include "harness/bug_report/anonymity.hpp"
#include "harness/perf/kernel_log.hpp"
#include "harness/probe/output.hpp"
#include "harness/results/json.hpp"
#include "harness/results/terminal.hpp"
#include "harness/sysroot/archives.hpp"

namespace vpmu::bug_report {
namespace {

// What a new CPU of the lab's is written from.
std::string cpuid_as_text() {
  std::string text;
  for (const std::uint32_t number :
       {leaf::vendor, leaf::features, leaf::more_features, leaf::intel_pmu, leaf::extended_features,
        leaf::ibs, leaf::amd_pmu}) {
    const auto [eax, ebx, ecx, edx] = leaf_if_present(native_cpuid, number);
    text += fmt::format("{:#010x}: eax={:#010x} ebx={:#010x} ecx={:#010x} edx={:#010x}\n", number,
                        eax, ebx, ecx, edx);
  }
  return text;
}

// Only its lines about perf and KVM, as the others have addresses and serial numbers.
std::string kernel_log_as_text() {
  perf::KernelLog log(perf::KernelLog::Since::boot);
  if (!log.is_readable()) return fmt::format("It {}\n", perf::KernelLog::needs);
  constexpr std::array topics{"performance events:*", "... *",          "perf*", "kvm*",
                              "nmi watchdog*",        "*unchecked msr*"};
  std::string text;
  for (const auto& [microseconds, line] : log.take_messages()) {
    if (std::ranges::any_of(
            topics, [&message = line](const char* glob) { return matches_glob(glob, message); }))
      text += on_one_line(line) + '\n';
  }
  return text;
}

std::string summary_of(const Results& run) {
  std::string text = describe_host(run.host);
  for (const TestResult& test : run.tests) {
    if (fails_the_run(test.status)) text += describe_test(test, run.host.cpu_models.size() > 1);
  }
  return text + summarize(run);
}

}  // namespace

fs::path pack(const fs::path& folder, const doctor::Choices& choices,
              const std::function<std::string(const Results&)>& as_html) {
  const Results stored = load_results(folder);
  const Anonymizer anonymize = Anonymizer::for_run(stored, choices.connect);
  const Results run = anonymize(stored);
  const doctor::Symptoms symptoms = doctor::Symptoms::gather(choices);

  std::map<fs::path, std::string> files{
      {"summary.txt", summary_of(run)},
      {results_file_name, results_to_json(run)},
      {"report.html", as_html(run)},
      {"doctor.txt", anonymize(to_text(symptoms, diagnose(symptoms)))},
      {"probe.txt", anonymize(probe::heading_for(symptoms.here)) +
                        probe::answer_as_text(symptoms.checkup, symptoms.here)},
      {"cpuid.txt", cpuid_as_text()},
      {"kernel-log.txt", anonymize(kernel_log_as_text())}};
  for (const TestResult& test : run.tests) {
    for (const auto& [name, content] : test.evidence)
      files[evidence_folder_of(test, run) / as_file_name(name)] = content;
  }
  write_file(folder / file_name, sysroot::tar_gz_of("vpmucheck-bug-report", files));
  return folder / file_name;
}

}  // namespace vpmu::bug_report
