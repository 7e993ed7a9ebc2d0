// SPDX-License-Identifier: GPL-2.0-or-later
// PerfTool runs the `perf` program under test in a scratch folder, without anyone's settings.
#pragma once

#include "harness/base/process.hpp"
#include "harness/base/version.hpp"
#include "harness/host/perf/samples.hpp"

namespace vpmu {

class PerfTool {
 public:
  using Words = std::vector<std::string>;

  // Uses `name`, or else the system's perf. Throws SetupError unless that is a working perf.
  explicit PerfTool(const std::optional<fs::path>& name);

  [[nodiscard]] const fs::path& binary() const { return binary_; }
  [[nodiscard]] Version version() const { return version_; }

  // Throws SetupError if perf fails.
  [[nodiscard]] std::string output(const Words& arguments) const;

  // Returns the first hardware event that perf tries to open, whether or not the kernel accepts it.
  // `arguments` must include -vv.
  [[nodiscard]] perf_event_attr first_attr(const Words& arguments) const;

  // Runs perf with a command that lasts exactly as long as `work`.
  void run_during(const Words& arguments, const std::function<void()>& work) const;

  // recording() reads a perf.data file that an earlier command wrote.
  struct PerfData {
    perf_event_attr attr;
    perf::Samples samples;
  };
  [[nodiscard]] PerfData recording(const std::string& file, const perf::Window& window = {}) const;

 private:
  [[nodiscard]] Command command(const Words& arguments) const;

  fs::path binary_;
  fs::path folder_;
  Version version_;
};

// Returns the attr bits that modifiers set, from what perf prints with -vv.
std::optional<perf_event_attr> first_hardware_attr_in(std::string_view output);

// Returns the number of exits for `reason` in a table from `perf kvm stat report`.
std::uint64_t exits_in_report(std::string_view report, const std::string& reason);

}  // namespace vpmu
