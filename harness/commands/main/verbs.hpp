// SPDX-License-Identifier: GPL-2.0-or-later
// What the verbs share. Each define_* function adds a verb's options, and returns what it does.
#pragma once

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "harness/base/errors.hpp"
#include "harness/lab/kbuild/build.hpp"
#include "harness/runner/plan/request.hpp"

namespace vpmu::cli {

using Action = std::function<int()>;

Action define_run(CLI::App& verb);
Action define_list(CLI::App& verb);
Action define_replay(CLI::App& verb);
Action define_explore(CLI::App& verb);
Action define_compare(CLI::App& verb);
Action define_export(CLI::App& verb);
Action define_bisect_kernels(CLI::App& verb);
Action define_bisect_git(CLI::App& verb);
Action define_bisect_verdict(CLI::App& verb);
Action define_report(CLI::App& verb);
Action define_features(CLI::App& verb);
Action define_diff(CLI::App& verb);
Action define_doctor(CLI::App& verb);
Action define_bug_report(CLI::App& verb);
Action define_exits(CLI::App& verb);
Action define_lab_exec(CLI::App& verb);
Action define_lab_shell(CLI::App& verb);
Action define_lab_qemu(CLI::App& verb);
Action define_lab_fetch(CLI::App& verb);
Action define_lab_kernels(CLI::App& verb);
Action define_lab_cpus(CLI::App& verb);
Action define_lab_job(CLI::App& verb);

// If the command line was to start a run, this leaves reports in its folder that give the cause.
void record_refused_run(const CLI::App& app, const std::string& cause);

// Those that a run leaves in its folder.
void write_reports(const fs::path& folder, const ResultsByFolder& parts);

std::string lab_cpu_help();
void add_lab_options(CLI::App& verb, lab::Options& lab);
// The target, the guest's CPU and the lab.
void add_guest_options(CLI::App& verb, RunRequest& request);
// What the areas that use perf need.
void add_perf_options(CLI::App& verb, RunRequest& request);
void add_selection(CLI::App& verb, RunRequest& request);
// In place of the single one of add_guest_options().
void add_several_lab_cpus(CLI::App& verb, RunRequest& request, const std::string& help);
void add_repeat(CLI::App& verb, RunRequest& request);
void add_jobs(CLI::App& verb, RunRequest& request);
void add_trace(CLI::App& verb, RunRequest& request);
void add_gdb(CLI::App& verb, lab::Options& lab);
void add_build_options(CLI::App& verb, kbuild::Recipe& recipe);

inline void remove_options(CLI::App& verb, std::initializer_list<const char*> flags) {
  for (const char* flag : flags) verb.remove_option(verb.get_option(flag));
}

inline void print(const std::string& text) { write_all(STDOUT_FILENO, text); }

// Accepts a name, in any letter case, for the enumerator in its position.
template <std::size_t size>
CLI::Validator one_of(const std::array<const char*, size>& names) {
  const std::string listed = CLI::detail::join(names, "|");
  return {[names, listed](std::string& text) -> std::string {
            const auto found = std::ranges::find(names, CLI::detail::to_lower(text));
            if (found == names.end()) return fmt::format("'{}' is not one of {}", text, listed);
            text = std::to_string(found - names.begin());
            return "";
          },
          listed};
}

// The same for the rows of a table. The value is the row's name.
inline CLI::Validator one_of(const std::vector<std::string>& names) {
  const std::string listed = CLI::detail::join(names, "|");
  return {[names, listed](std::string& text) -> std::string {
            if (std::ranges::count(names, CLI::detail::to_lower(text)) == 0) {
              return fmt::format("'{}' is not one of {}", text, listed);
            }
            text = CLI::detail::to_lower(text);
            return "";
          },
          listed};
}

// What --kernel and its like take.
inline constexpr const char* kernel_type = "VERSION|PACKAGE|DIR|BZIMAGE";

// Each use of the flag takes one value, so that a stray word is an error.
CLI::Option* add_repeatable(CLI::App& verb, const std::string& flag, auto& values,
                            const std::string& type, const std::string& help) {
  return verb.add_option(flag, values, help + "; may be repeated")
      ->type_name(type)
      ->allow_extra_args(false);
}

inline void add_qemu(CLI::App& verb, std::optional<fs::path>& qemu) {
  verb.add_option("--qemu", qemu, "The QEMU under test")->type_name("BINARY");
}

inline void add_connect(CLI::App& verb, std::optional<std::string>& uri) {
  verb.add_option("--connect", uri, "Use this host's own libvirt")->type_name("URI");
}

inline const CLI::Option* add_json(CLI::App& verb) {
  return verb.add_flag("--json")->description("Print JSON");
}

inline void add_known_issues(CLI::App& verb, std::vector<fs::path>& files) {
  add_repeatable(verb, "--known-issues", files, "FILE", "More known issues");
}

inline void add_duration(CLI::App& verb, const std::string& flag, Seconds& duration,
                         const std::string& help) {
  constexpr double a_year = 365 * 86'400;
  const std::map<std::string, double> units{{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}};
  verb.add_option_function<double>(
          flag, [&duration](double seconds) { duration = Seconds(seconds); },
          help + ", such as 90s, 30m or 8h")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->check(CLI::Range(0.0, a_year).description(""))
      ->type_name("DURATION");
}

}  // namespace vpmu::cli
