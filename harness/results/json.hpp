// SPDX-License-Identifier: GPL-2.0-or-later
// Results as JSON: whole, for results.json, and as a stream of lines, for the way out of the lab.
#pragma once

#include <functional>
#include <set>

#include "harness/base/files.hpp"
#include "harness/results/result.hpp"

namespace vpmu {

inline constexpr int results_format = 1;
inline constexpr const char* results_file_name = "results.json";

// Every result file has this near its start; see foreign_files.hpp.
inline constexpr std::string_view results_mark = R"("kvm_parameters":)";

inline constexpr std::uintmax_t max_results_bytes = 64 << 20;

// Each fact that is known, as text, by its name in results.json. KVM's parameters and the
// hashes of the parts are among them.
std::map<std::string, std::string> fields_of(const HostInfo& host);

// A line for each test. A caller that writes the file often can keep those lines.
std::string results_to_json(const Results& results);
std::string test_to_json(const TestResult& test);
std::string results_to_json(const Results& results, const std::vector<std::string>& tests);

// Takes a file, its folder or a pipe. Throws a SetupError that names the file and the cause.
Results load_results(const fs::path& path);

// Where a run that takes both labs keeps Intel's results, below its output folder.
inline constexpr const char* second_lab_folder = "lab-intel";

// Whether the results in `folder` are a part of the run in the folder above. A copy or link under
// another name is not. Nothing if none can be read, or if they are release 0.1's second lab's.
std::optional<bool> part_of_parent_in(const fs::path& folder);

// Just below `folder`.
std::set<fs::path> folders_with_results_in(const fs::path& folder);

// The result files of the run in `folder` for its second lab CPU and the later ones. Another run's
// results do not count.
std::vector<fs::path> other_parts_in(const fs::path& folder, const Results& first_part);

// Turns each event into one line.
class EventWriter : public Listener {
 public:
  explicit EventWriter(std::function<void(const std::string&)> write) : write_(std::move(write)) {}

  void host_found(const HostInfo& host) override;
  void guest_found(const std::string& cpu_model, const GuestPmu& pmu) override;
  void warn(const std::string& warning) override;
  void test_started(const TestResult& test) override;
  void test_finished(const TestResult& test) override;

 private:
  std::function<void(const std::string&)> write_;
};

// Returns false if `line` is not one of EventWriter's.
bool replay_event(std::string_view line, Listener& listener);

}  // namespace vpmu
