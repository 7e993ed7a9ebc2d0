// SPDX-License-Identifier: GPL-2.0-or-later
// The `perf` program under test. It runs in a scratch folder, and reads no one's settings.
#pragma once

#include "harness/base/process.hpp"
#include "harness/base/version.hpp"
#include "harness/host/perf/samples.hpp"

namespace vpmu {

class PerfTool {
 public:
  using Words = std::vector<std::string>;

  // `name`, or the system's perf. Throws SetupError unless it is one.
  explicit PerfTool(const std::optional<fs::path>& name);

  [[nodiscard]] const fs::path& binary() const { return binary_; }
  [[nodiscard]] Version version() const { return version_; }

  // Throws SetupError if perf fails.
  [[nodiscard]] std::string output(const Words& arguments) const;

  // The first hardware event that perf tries to open, whether or not the kernel then takes it.
  // `arguments` must include -vv.
  [[nodiscard]] perf_event_attr first_attr(const Words& arguments) const;

  // Runs perf with a command that lasts exactly as long as `work`.
  void run_during(const Words& arguments, const std::function<void()>& work) const;

  // Reads the perf.data file that an earlier command wrote.
  struct Recording {
    perf_event_attr attr;
    perf::Samples samples;
  };
  [[nodiscard]] Recording recording(const std::string& file, const perf::Window& window = {}) const;

 private:
  [[nodiscard]] Command command(const Words& arguments) const;

  fs::path binary_;
  fs::path folder_;
  Version version_;
};

// The bits that modifiers set, from what perf prints with -vv.
std::optional<perf_event_attr> first_hardware_attr_in(std::string_view output);

// The number of exits for `reason` in a table from `perf kvm stat report`.
std::uint64_t exits_in_report(std::string_view report, const std::string& reason);

}  // namespace vpmu
