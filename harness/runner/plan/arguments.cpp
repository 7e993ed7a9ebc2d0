// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/runner/plan/arguments.hpp"

#include <fmt/core.h>

namespace vpmu {
namespace {

struct Arguments {
  void flag(const char* name, bool is_given) {
    if (is_given) words.emplace_back(name);
  }
  void add(const char* name, const std::string& value) { words.insert(words.end(), {name, value}); }
  void add(const char* name, std::uint64_t number) { add(name, std::to_string(number)); }
  void add(const char* name, Area area) { add(name, name_of(area)); }
  void add(const char* name, const Version& version) { add(name, to_text(version)); }
  template <typename T>
  void add(const char* name, const std::optional<T>& value) {
    if (value) add(name, *value);
  }
  template <typename T>
  void add(const char* name, const std::vector<T>& values) {
    for (const T& value : values) add(name, value);
  }

  std::vector<std::string> words;
};

}  // namespace

std::vector<std::string> setup_arguments(const RunRequest& request) {
  Arguments line;
  line.add("--target", name_of(request.target));
  line.add("--lab-cpu", request.lab.cpu);
  line.flag("--mediated", request.lab.mediated);
  line.add("--stack", request.lab.stack);
  line.add("--kernel", request.lab.kernel);
  line.add("--module", request.lab.modules);
  line.add("--append", request.lab.append);
  line.add("--noise", request.lab.noise_seed);
  line.flag("--cold-boot", request.lab.cold_boot);
  line.add("--emulator-source", request.lab.emulator_source);
  line.add("--qemu", request.lab.qemu);
  line.add("--vmm", request.vmm);
  line.add("--connect", request.connect);
  line.add("--guest-kernel", request.guest_kernel);
  line.add("--perf", request.settings.perf);
  line.add("--upstream-version", request.upstream_version);
  line.add("--tolerances", request.tolerances);
  line.add("--tests", request.tests);
  line.flag("--dedicated-host", request.settings.dedicated_host);
  line.flag("--trace", request.settings.trace);
  if (request.settings.repeat > 1) line.add("--repeat", request.settings.repeat);
  if (request.settings.soak != Settings().soak)
    line.add("--soak", fmt::format("{}s", request.settings.soak.count()));
  return line.words;
}

std::vector<std::string> run_arguments(const RunRequest& request) {
  Arguments line{setup_arguments(request)};
  line.add("--area", request.areas);
  line.add("--filter", request.filters);
  line.add("--cpu-model", request.cpu_models);
  line.add("--known-issues", request.known_issues);
  line.flag("--no-default-known-issues", request.no_default_known_issues);
  return line.words;
}

}  // namespace vpmu
