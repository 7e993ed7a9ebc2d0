// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/compare/compare.hpp"

#include <fmt/format.h>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/progress.hpp"
#include "harness/compare/hosts.hpp"
#include "harness/lab/capacity.hpp"
#include "harness/plan/arguments.hpp"
#include "harness/plan/plan.hpp"
#include "harness/results/json.hpp"
#include "harness/run/policy_files.hpp"
#include "harness/sysroot/guest_image.hpp"

namespace vpmu::compare {
namespace {

enum class Side { base, series };
constexpr std::array side_names{"base", "series"};

const char* name_of(Side side) { return side_names.at(static_cast<std::size_t>(side)); }

RunRequest on_host(RunRequest request, const Host& host) {
  request.target = host.vendor == Vendor::amd ? Target::lab_amd : Target::lab_intel;
  request.lab_cpus.clear();
  if (host.cpu != model::default_cpu_profile(host.vendor).name) request.lab.cpu = host.cpu;
  request.lab.mediated = host.mediated;
  return request;
}

// It also refuses a wrong request, before anything is built.
RunRequest with_quickest_vmm(RunRequest request, const Host& host) {
  const Plan plan = make_plan(on_host(request, host));
  load_policy(request, plan);
  const auto needs_qemu = [](const Job& job) {
    return !std::ranges::all_of(job.tests(), is_replayable, &TestInfo::area);
  };
  if (!request.vmm && !request.lab.qemu && request.cpu_models.empty() &&
      std::ranges::none_of(plan.jobs, needs_qemu))
    request.vmm = direct_vmm;
  return request;
}

UniqueFd clear_output_folder(const fs::path& out) {
  UniqueFd lock = claim_folder(out);
  if (!fs::is_empty(out) && !fs::exists(out / summary_file_name))
    throw SetupError("{} holds other files; choose another --out", out.string());
  write_file(out / summary_file_name, "The comparison has not ended.\n");
  write_file(out / ".gitignore", "*\n");  // it may lie in the tree that is compared
  for (const char* name : {"base", "series", "kernel", "build.log"}) fs::remove_all(out / name);
  return lock;
}

// Of all that the base's results depend on.
std::string results_key(const RunRequest& request, const sysroot::Kernel& kernel) {
  std::string recipe =
      fmt::format("{} {}", content_key_of(kernel), fmt::join(run_arguments(request), "\n"));
  std::set<fs::path> files{own_executable()};
  for (const auto& entry : fs::recursive_directory_iterator(libexec(""))) {
    if (entry.is_regular_file() && entry.path().filename() != "revision") files.insert(entry);
  }
  files.insert(request.known_issues.begin(), request.known_issues.end());
  for (const auto& file : {request.lab.qemu, request.tolerances, request.settings.perf}) {
    if (file && fs::exists(*file)) files.insert(*file);
  }
  for (const fs::path& file : files) recipe += stamp_of(file);
  if (request.guest_kernel) recipe += content_key_of(sysroot::guest_kernel(*request.guest_kernel));
  for (const auto& [name, test] : load_own_tests(request.tests)) recipe += name + test.text;
  return content_key(recipe);
}

// One side on one host. Each is a `run` of its own, so that several can go at once.
struct Task {
  Side side;
  Host host;
  fs::path kernel;
  Results* results;
  std::string cache_entry{};  // for the base
};

class Runner {
 public:
  Runner(RunRequest request, std::vector<Task> tasks)
      : request_(std::move(request)), tasks_(std::move(tasks)) {}

  void run_all() {
    std::erase_if(tasks_, [this](const Task& task) {
      if (task.side != Side::base || !is_cached(task.cache_entry)) return false;
      carry_out(task);
      return true;
    });
    if (tasks_.empty()) return;
    const std::size_t cores = request_.jobs.value_or(lab::hosts_that_fit());
    jobs_each_ = std::max<std::size_t>(cores / tasks_.size(), 1);
    const Clock::time_point started = Clock::now();
    std::atomic<unsigned> finished = 0;
    in_parallel(tasks_.size(), cores, [&](std::size_t index) {
      const Task& task = tasks_[index];
      carry_out(task);
      const unsigned done = ++finished;
      const std::string left =
          time_left(Clock::now() - started, 1.0 * done / static_cast<double>(tasks_.size()));
      say(fmt::format("ran the {} on {} ({} of {}{})", name_of(task.side), task.host.name(), done,
                      tasks_.size(), done < tasks_.size() ? ", " + left : ""));
    });
  }

 private:
  [[nodiscard]] Outcome run_into(const fs::path& out, const Task& task) const {
    RunRequest request = on_host(request_, task.host);
    request.lab.kernel = task.kernel;
    std::vector<std::string> line{own_executable(),          "run", "--out", out, "--jobs",
                                  std::to_string(jobs_each_)};
    std::ranges::move(run_arguments(request), std::back_inserter(line));
    const Outcome outcome = run_command({line, {}, 24h});
    write_file(out / "run.log", outcome.output);
    return outcome;
  }

  // A series that keeps its host from booting has regressed. Without a base there is no answer.
  void carry_out(const Task& task) const {
    const fs::path out = request_.out / name_of(task.side) / task.host.name();
    if (task.side == Side::series) {
      std::ignore = run_into(out, task);
    } else {
      const fs::path kept = cached(task.cache_entry, [&](const fs::path& into) {
        const Outcome outcome = run_into(into, task);
        if (fs::exists(into / results_file_name) && load_results(into).complete) return;
        throw SetupError("the base does not run on {}: {}", task.host.name(),
                         last_lines(outcome.output, 1));
      });
      fs::create_directories(out);
      fs::copy(kept, out, fs::copy_options::recursive);
    }
    *task.results = load_results(out);
  }

  RunRequest request_;
  std::vector<Task> tasks_;
  std::size_t jobs_each_ = 1;
};

}  // namespace

SeriesResults build_and_run(const Request& request) {
  const std::vector<Host> hosts = hosts_for(request.run.lab_cpus, request.only_mediated);
  const RunRequest run = with_quickest_vmm(request.run, hosts.front());
  const UniqueFd lock = clear_output_folder(run.out);
  SeriesResults results;
  fs::path base;
  const fs::path series = run.out / "kernel";
  {
    Workshop workshop(request.series, request.recipe);
    results.base_title = workshop.base_title();
    base = workshop.build_base(run.out / "build.log");
    workshop.build_series(series, run.out / "build.log");
  }

  std::vector<Task> tasks;
  results.hosts.reserve(hosts.size());  // the tasks point into it
  for (const Host& host : hosts) {
    const sysroot::Kernel before = kernel_for(host, base);
    const sysroot::Kernel now = kernel_for(host, series);
    if (content_key_of(before) == content_key_of(now)) continue;
    if (!can_run(host, before) && !can_run(host, now)) {
      say(fmt::format("leaving out {}, as {}", host.name(),
                      now.modules.empty() ? "KVM is built in, which hides whether it has that mode"
                                          : "this KVM has no mediated PMU"));
      continue;
    }
    auto& of_host = results.hosts.emplace_back(SeriesResults::OfHost{host.cpu, host.mediated});
    if (can_run(host, before)) {
      tasks.push_back({Side::base, host, base, &of_host.base,
                       "base-results-" + results_key(on_host(run, host), before)});
    }
    if (can_run(host, now)) tasks.push_back({Side::series, host, series, &of_host.series});
  }
  Runner(run, tasks).run_all();
  return results;
}

}  // namespace vpmu::compare
