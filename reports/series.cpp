// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "reports/changes.hpp"
#include "reports/diff.hpp"
#include "reports/writer.hpp"

namespace vpmu {
namespace {

using OfHost = SeriesResults::OfHost;

// One change, with all the hosts that show it.
struct SharedChange {
  std::vector<std::string> hosts{};
  std::string details{};  // from the first of them
};
// By a test's id, or nothing for a whole host, and then by what changed.
using SharedChanges = std::map<std::pair<std::string, std::string>, SharedChange>;

std::string name_of(const OfHost& host) {
  return host.mediated ? host.cpu + " (mediated)" : host.cpu;
}

const TestResult* test_in(const Results& run, const TestKey& key) {
  const auto found = std::ranges::find(run.tests, key, &TestResult::key);
  return found == run.tests.end() ? nullptr : &*found;
}

// Where a side did not run, every test has changed, and one line says so.
std::vector<Change> changes_on(const OfHost& host) {
  if (!host.series.complete) {
    const bool has_begun = !host.series.warnings.empty() || !host.series.tests.empty();
    return {{Change::Kind::not_run, has_begun ? why_incomplete(host.series) : "the mode is gone"}};
  }
  std::vector<Change> changes = changes_between(host.base, host.series, default_drift_percent);
  std::erase_if(changes, [&](const Change& change) {
    if (change.kind != Change::Kind::fix) return !change.is_regression();
    const TestResult* before = test_in(host.base, change.test);
    return before != nullptr && before->flaky;  // it may pass by chance
  });
  return changes;
}

std::string listed_under(std::string_view heading, const SharedChanges& changes) {
  if (changes.empty()) return fmt::format("{}: nothing.\n", heading);
  std::string text = fmt::format("{}:\n", heading);
  for (const auto& [key, shared] : changes) {
    const auto& [id, what] = key;
    text += fmt::format("  {}{}{}, on {}\n", id, id.empty() ? "" : ": ", what,
                        fmt::join(shared.hosts, ", "));
    for (const std::string& line : split(shared.details, '\n')) text += "      " + line + '\n';
  }
  return text;
}

std::string ids_in(const SharedChanges& changes) {
  constexpr std::size_t most_named = 6;
  std::set<std::string> ids;
  for (const auto& [key, shared] : changes)
    ids.insert(key.first.empty() ? "the run on " + shared.hosts.front() : key.first);
  if (ids.empty()) return "none";
  const auto last =
      std::next(ids.begin(), static_cast<std::ptrdiff_t>(std::min(ids.size(), most_named)));
  return fmt::format("{}{}", fmt::join(ids.begin(), last, ", "),
                     last == ids.end() ? "" : fmt::format(" and {} more", ids.size() - most_named));
}

std::string wrapped_for_mail(const std::string& paragraph) {
  constexpr std::size_t width = 72;
  return fmt::format("{}\n", fmt::join(wrapped(paragraph, width), "\n"));
}

std::string cover_letter(const SeriesResults& results, const SharedChanges& broken,
                         const SharedChanges& fixed) {
  std::set<std::string> ids;
  std::set<Area> areas;
  std::vector<std::string> hosts;
  for (const OfHost& host : results.hosts) {
    hosts.push_back(name_of(host));
    for (const TestResult& test : host.series.tests) {
      if (test.status == Status::skip) continue;
      ids.insert(test.id);
      areas.insert(test.area);
    }
  }
  std::vector<std::string> area_words;
  for (const Area area : areas) area_words.emplace_back(name_of(area));
  return wrapped_for_mail(fmt::format("Compared with {} by {} of vpmucheck's tests ({}), on "
                                      "emulated CPUs and not on hardware: {}.",
                                      results.base_title, ids.size(), fmt::join(area_words, ", "),
                                      fmt::join(hosts, ", "))) +
         wrapped_for_mail(fmt::format("Tests that it fixes: {}.", ids_in(fixed))) +
         wrapped_for_mail(fmt::format("Tests that it breaks: {}.", ids_in(broken)));
}

}  // namespace

SeriesVerdict judge_series(const SeriesResults& results) {
  if (results.hosts.empty()) {
    return {false,
            without_controls(fmt::format(
                "No test ran: the series changes nothing that those lab hosts load, beside {}.\n",
                results.base_title))};
  }
  SharedChanges broken;
  SharedChanges fixed;
  for (const OfHost& host : results.hosts) {
    for (const Change& change : changes_on(host)) {
      SharedChange& shared =
          (change.is_regression() ? broken : fixed)[{change.test.first, change.what}];
      const TestResult* test = test_in(host.series, change.test);
      if (shared.hosts.empty() && change.is_regression())
        shared.details = change.explanation + '\n' + (test != nullptr ? test->command : "");
      shared.hosts.push_back(name_of(host));
    }
  }
  return {!broken.empty(),
          without_controls(
              fmt::format("Emulated results, beside {}\n\n{}{}\nFor a cover letter:\n\n{}",
                          results.base_title, listed_under("Broke", broken),
                          listed_under("Fixed", fixed), cover_letter(results, broken, fixed)))};
}

}  // namespace vpmu
