// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/diff.hpp"

#include <algorithm>
#include <set>

#include "harness/results/json.hpp"
#include "reports/analysis/result_files.hpp"

namespace vpmu {
namespace {

// This maps the folder of each new run to the folder of an old run.
using Pairs = std::map<std::string, std::string>;

// Returns the facts that stay the same on a host from one night to the next.
std::string identity_of(const HostInfo& host) {
  return host.hostname + '\n' + host.target + '\n' + host.cpu + '\n' + host.lab_cpu +
         (host.mediated ? "\nmediated" : "") + (host.direct_vmm ? "\ndirect" : "");
}

using PairingKey = std::string (*)(const std::string& folder, const HostInfo& host);

// Pairs the runs that have no partner yet, wherever exactly one on each side has the same key.
void pair_by(PairingKey key_of, const StoredRuns& older, const StoredRuns& newer, Pairs& pairs) {
  std::set<std::string> taken;
  for (const auto& [new_folder, old_folder] : pairs) taken.insert(old_folder);
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> by_key;
  for (const auto& [folder, run] : older.by_folder) {
    if (!taken.contains(folder)) by_key[key_of(folder, run.host)].first.push_back(folder);
  }
  for (const auto& [folder, run] : newer.by_folder) {
    if (!pairs.contains(folder)) by_key[key_of(folder, run.host)].second.push_back(folder);
  }
  for (const auto& [key, folders] : by_key) {
    const auto& [olds, news] = folders;
    if (olds.size() == 1 && news.size() == 1) pairs[news.front()] = olds.front();
  }
}

Pairs pair_hosts(const StoredRuns& older, const StoredRuns& newer) {
  if (older.by_folder.size() == 1 && newer.by_folder.size() == 1) {
    return {{newer.by_folder.begin()->first, older.by_folder.begin()->first}};
  }
  Pairs pairs;
  pair_by([](const std::string& folder,
             const HostInfo& host) { return folder + '\n' + identity_of(host); },
          older, newer, pairs);
  pair_by([](const std::string&, const HostInfo& host) { return identity_of(host); }, older, newer,
          pairs);
  pair_by([](const std::string& folder, const HostInfo&) { return folder; }, older, newer, pairs);
  return pairs;
}

// This says whether the new side is meant to have all of the old side's hosts.
enum class HostCoverage { some_hosts, all_hosts };

Difference compare(StoredRuns older, const StoredRuns& newer, double drift_percent,
                   HostCoverage coverage) {
  Difference difference{.left_out = older.left_out};
  std::ranges::copy(newer.left_out, std::back_inserter(difference.left_out));
  const Pairs pairs = pair_hosts(older, newer);
  for (const auto& [folder, run] : newer.by_folder) {
    if (pairs.contains(folder)) {
      const Results before = std::move(older.by_folder.extract(pairs.at(folder)).mapped());
      difference.hosts.push_back({folder, label_of(before.host), label_of(run.host),
                                  changes_between(before, run, drift_percent)});
      difference.tests_compared += judged_on_both_sides(before, run).size();
    } else {
      std::vector<Change> changes = changes_between({}, run, drift_percent);
      std::erase_if(changes, [](const Change& change) { return !change.is_regression(); });
      changes.push_back({ChangeKind::not_judged, "the old results lack this host"});
      difference.hosts.push_back({folder, "", label_of(run.host), changes});
    }
  }
  for (const auto& [folder, run] : older.by_folder) {
    if (coverage == HostCoverage::all_hosts) {
      difference.hosts.push_back(
          {folder, label_of(run.host), "", {{ChangeKind::not_run, "the whole host"}}});
    } else {
      difference.left_out.push_back(label_of(run.host) + ": the new results are not of this host");
    }
  }
  return difference;
}

}  // namespace

StoredRuns load_runs(const fs::path& source, const Triage& triage) {
  const ResultFiles found = find_runs(source);
  StoredRuns runs{.left_out = found.left_out};
  load_in_order(found.files, [&](const fs::path& file, Results& loaded) {
    const fs::path folder = file.lexically_relative(source).parent_path();
    Results& run = runs.by_folder[folder.empty() ? "." : folder.string()] = std::move(loaded);
    if (triage) triage(run);
    // The evidence makes up most of the size of a fleet's results.
    for (TestResult& test : run.tests) test.evidence.clear();
  });
  return runs;
}

bool Difference::regressed() const {
  return std::ranges::any_of(hosts, [](const HostChanges& host) {
    return std::ranges::any_of(host.changes, &Change::is_regression);
  });
}

bool Difference::is_judged() const {
  return tests_compared > 0 && std::ranges::none_of(hosts, [](const HostChanges& host) {
           return std::ranges::count(host.changes, ChangeKind::not_judged, &Change::kind) > 0;
         });
}

ExitStatus Difference::exit_status() const {
  if (regressed()) return ExitStatus::failure;
  return is_judged() ? ExitStatus::success : ExitStatus::all_skipped;
}

Difference compare_files(const fs::path& older, const fs::path& newer, double drift_percent,
                         const Triage& triage) {
  // Beside a folder, a results.json stands for its own folder, with the run's later subruns.
  const auto widened = [](const fs::path& path, const fs::path& other) {
    const bool widens = fs::is_directory(other) && path.filename() == results_file_name &&
                        fs::is_regular_file(path);
    return widens ? ("." / path).parent_path() : path;
  };
  StoredRuns before = load_runs(widened(older, newer), triage);
  return compare(std::move(before), load_runs(widened(newer, older), triage), drift_percent,
                 fs::is_directory(newer) ? HostCoverage::all_hosts : HostCoverage::some_hosts);
}

Difference compare_with_baseline(StoredRuns baseline, const ResultsByFolder& runs) {
  std::set<TestKey> selected;
  for (const auto& [folder, run] : runs) {
    for (const TestResult& test : run.tests) selected.insert(test.key());
  }
  for (auto& [folder, run] : baseline.by_folder) {
    std::erase_if(run.tests,
                  [&](const TestResult& test) { return !selected.contains(test.key()); });
  }
  return compare(std::move(baseline), {runs}, default_drift_percent, HostCoverage::some_hosts);
}

}  // namespace vpmu
