// SPDX-License-Identifier: GPL-2.0-or-later
// This file defines the results of a run. docs/formats.md describes how they are stored.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/host_info.hpp"
#include "harness/results/listener.hpp"
#include "harness/results/test_result.hpp"

namespace vpmu {

// The warning of a host that can give its guests no PMU begins with these words.
inline constexpr const char* nothing_was_tested = "nothing was tested, because ";

// A run has one subrun for each lab CPU or target, and each subrun has its own Results. The first
// subrun lies in the run's folder, and each later one in a folder below it.
struct Results {
  // This record stands for the whole subrun. It is the first of `hosts`, with the components of
  // all.
  HostInfo host{};
  std::string started{};  // The time is in UTC, in the format of RFC 3339.
  bool complete = false;
  std::vector<std::string> warnings{};
  std::vector<TestResult> tests{};
  std::vector<HostInfo> hosts{};  // The files of release 0.1 have none.
  // A later subrun belongs to the run in the folder above. The files of release 0.1 do not say.
  std::optional<bool> is_later_subrun{};
  std::map<std::string, GuestPmu> guests{};  // The keys are CPU models.
  std::string subrun{};                      // A later subrun has the name of its folder here.
  // If every host was judged from boot to shutdown, then a test of host_results.hpp that has no
  // result has passed.
  bool hosts_were_judged = false;
  bool had_no_pmu = false;  // Some host could give its guests no PMU, and so tested nothing.
  // These are the run's flags that affect a verdict and hold no path or name, with their values.
  std::map<std::string, std::string> options{};

  // Adds a record to `hosts`, and brings `host` up to date.
  void add_host(const HostInfo& record);
  [[nodiscard]] const HostInfo& host_of(const TestResult& test) const;
  // Returns an empty map if no guest with the test's CPU model has reported its PMU.
  [[nodiscard]] GuestPmu guest_of(const TestResult& test) const;

  [[nodiscard]] std::size_t count(Status status) const;
  bool operator==(const Results&) const = default;
};

// Makes a name safe to use as one file name. A name may come from a lab host, whose kernel is under
// test, and so it is not trusted.
std::string as_file_name(std::string name);

// Returns a path that is relative to the folder of `run`.
std::filesystem::path evidence_folder_of(const TestResult& test, const Results& run);

// Each key is a subrun's folder, relative to the run's folder. The first subrun has ".".
using ResultsByFolder = std::map<std::string, Results>;

enum class ExitStatus { success = 0, failure = 1, cannot_start = 2, all_skipped = 77 };
ExitStatus exit_status_of(const Results& results);

}  // namespace vpmu
