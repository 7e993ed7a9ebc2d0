// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/run/exploration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/arch/x86/reproducer/text.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/text.hpp"
#include "harness/results/host_results.hpp"
#include "harness/results/terminal.hpp"
#include "harness/runner/run/collector.hpp"
#include "harness/runner/run/jobs.hpp"
#include "harness/runner/run/policy_files.hpp"
#include "harness/runner/run/run.hpp"

namespace vpmu {
namespace {

// Its letters and digits, with dashes between words.
std::string file_name_for(const std::string& shape) {
  std::string name;
  for (const char letter : shape) {
    const bool kept = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (kept || !name.ends_with('-')) name += kept ? letter : '-';
  }
  return name + ".txt";
}

// A reproducer of an earlier exploration may have been edited, and may never be found again.
void keep(const fs::path& file, const std::string& text) {
  spare_unless_equal(file, text);
  write_file(file, text);
}

class Findings {
 public:
  explicit Findings(fs::path folder) : folder_(std::move(folder)) {}

  void take(const TestResult& round) {
    for (const auto& [name, count] : round.measurements) {
      (name == explore::programs_measured ? programs_ : groups_[name].times) += count;
    }
    for (const auto& [name, text] : round.evidence) {
      const auto group = groups_.find(name);
      if (group == groups_.end()) {  // evidence from a host that died
        keep(folder_ / round.id / fs::path(name).filename(), text);
      } else if (group->second.steps == 0) {
        keep(folder_ / file_name_for(name), text);
        group->second.steps = parse_reproducer(text, name).lines().size();
        say("found " + name);
      }
    }
    const auto is_a_shape = [&](const std::string& message) { return groups_.contains(message); };
    if (!std::ranges::all_of(round.messages, is_a_shape) && round.status != Status::skip) {
      other_failures_ += describe_test(round, false);
    }
    if (round.status == Status::skip) skip_reason_ = round.messages.at(0);
    progress_.update(fmt::format("{:.0f} programs", programs_));
  }

  [[nodiscard]] ExitStatus summarize(const std::vector<KnownIssue>& issues, const HostInfo& host,
                                     const std::string& guest_cpu) const {
    std::map<std::string, std::string> by_issue;
    std::size_t unknown = 0;
    for (const auto& [shape, group] : groups_) {
      const auto issue = std::ranges::find_if(issues, [&, &name = shape](const KnownIssue& one) {
        return one.applies_to(host, guest_cpu) && !one.why_outdated_on(host) && one.has_shape(name);
      });
      if (issue == issues.end()) ++unknown;
      by_issue[issue == issues.end() ? "NEW:" : "Known: " + issue->reason] +=
          fmt::format("  {} (met {:.0f}x)\n    {} steps in {}\n", shape, group.times, group.steps,
                      (folder_ / file_name_for(shape)).string());
    }
    std::string text = describe_host(host) + other_failures_;
    for (const auto& [heading, groups] : by_issue) text += fmt::format("{}\n{}", heading, groups);
    text += programs_ == 0 && !skip_reason_.empty()
                ? fmt::format("Nothing ran: {}\n", skip_reason_)
                : fmt::format("{:.0f} programs, {} kinds of difference, {} of them new\n",
                              programs_, groups_.size(), unknown);
    write_all(STDOUT_FILENO, without_controls(text));
    if (unknown > 0 || !other_failures_.empty()) return ExitStatus::failure;
    return programs_ > 0 ? ExitStatus::success : ExitStatus::all_skipped;
  }

 private:
  struct Group {
    double times = 0;
    std::size_t steps = 0;
  };

  fs::path folder_;
  std::map<std::string, Group> groups_;  // by shape
  double programs_ = 0;
  std::string other_failures_;
  std::string skip_reason_;
  Progress progress_{"exploring"};
};

}  // namespace

ExitStatus explore_and_record(const RunRequest& request) {
  const Plan plan = make_plan(request);
  const verdict::Policy policy = load_policy(request, plan);
  const std::vector<KnownIssue>& issues = policy.issues;
  const std::string& guest_cpu = plan.jobs.front().guest_cpu;
  const UniqueFd lock = claim_folder(request.out);
  std::optional<Findings> findings;
  Collector collector;
  collector.on_result = [&](TestResult round) {
    if (judges_the_host(round.id)) verdict::apply_policy(round, policy, collector.results.host);
    if (round.status == Status::known_fail) return say(round.id + " has a known failure");
    (findings ? *findings : findings.emplace(request.out)).take(round);
  };
  try {
    announce(plan);
    run_plan(plan, collector);
  } catch (...) {
    if (findings) std::ignore = findings->summarize(issues, collector.results.host, guest_cpu);
    throw;
  }
  std::ranges::for_each(collector.results.warnings, say);
  return findings.value().summarize(issues, collector.results.host, guest_cpu);
}

}  // namespace vpmu
