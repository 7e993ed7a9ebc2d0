// SPDX-License-Identifier: GPL-2.0-or-later
#include "ci/selftest/mutants/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include "ci/selftest/mutants/score.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/progress.hpp"
#include "harness/lab/boot/capacity.hpp"

namespace vpmu::mutants {
namespace {

constexpr std::array pmu_files{"pmu.c", "pmu.h", "svm/pmu.c", "vmx/pmu_intel.c"};

using Hosts = std::vector<std::pair<std::string, KindOfHost>>;

// The first four hosts run all tests. Each of the others runs one topic, to reach code that the
// first four never run.
Hosts kinds_of_host() {
  return {{"ice-lake-sp", {{.cpu = "ice-lake-sp"}}},
          {"ice-lake-sp-mediated", {{.mediated = true, .cpu = "ice-lake-sp"}}},
          {"genoa", {{.cpu = "genoa"}}},
          {"genoa-mediated", {{.mediated = true, .cpu = "genoa"}}},
          {"sapphire-rapids", {{.cpu = "sapphire-rapids"}, "Pebs"}},
          {"skylake-sp-mediated", {{.mediated = true, .cpu = "skylake-sp"}, "Counting"}},
          {"too-old-to-mediate",
           {{.append = {"kvm_intel.enable_mediated_pmu=1"}, .cpu = "synthetic-skylake"},
            "GlobalStatus"}},
          {"rome", {{.cpu = "rome"}, "Counting"}},
          {"two-cpus", {{.cpu = "ice-lake-sp"}, "Scheduling.Branch*", 2}},
          {"pmu-disabled",
           {{.append = {"kvm.enable_pmu=N"}, .mediated = true, .cpu = "genoa"}, "PmuDisabled"}},
          {"vmware-backdoor",
           {{.append = {"kvm.enable_vmware_backdoor=Y"}, .cpu = "ice-lake-sp"}, "VmwareClocks"}}};
}

void in_parallel(const std::vector<std::function<void()>>& tasks) {
  vpmu::in_parallel(tasks.size(), lab::hosts_that_fit(),
                    [&](std::size_t index) { tasks[index](); });
}

// Returns trials of the few tests that reach the mutant most often per second. Each test is of
// another topic.
std::vector<MutantTrial> likeliest_trials(const Survey& survey, std::size_t mutant) {
  constexpr std::size_t tests_tried = 4;
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const News& test : survey.tests) {
    if (!survey.reaches(test, mutant)) continue;
    const double times = test.reached.contains(mutant) ? test.reached.at(mutant) : 1;
    ranked.emplace(times / test.seconds, test.trial.test);
  }
  std::vector<MutantTrial> trials;
  std::set<std::string> topics;
  for (const auto& [rank, id] : ranked) {
    if (topics.size() < tests_tried && topics.insert(id.substr(0, id.find('.'))).second)
      trials.push_back({id, {mutant}});
  }
  return trials;
}

// Returns a trial for every test that reaches a mutant of the group.
std::vector<MutantTrial> all_trials(const Survey& survey, const Numbers& group) {
  std::vector<MutantTrial> trials;
  for (const News& test : survey.tests) {
    MutantTrial trial{test.trial.test};
    std::ranges::copy_if(group, std::inserter(trial.mutants, trial.mutants.end()),
                         [&](std::size_t one) { return survey.reaches(test, one); });
    if (!trial.mutants.empty()) trials.push_back(std::move(trial));
  }
  return trials;
}

// Most mutants fail the first tests that reach them, so the first pass tries each mutant alone on a
// few tests. The second pass runs all tests, with many mutants on at once. One mutant may then hide
// another. That can only lower the score, because a mutant counts as caught only if a test fails
// with it alone.
class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : folder_(options.folder), score_(load_score(folder_)) {
    if (options.retries_survivors) {
      score_.finished.clear();
      score_.surveys.clear();
      save_surveys(score_, folder_);
      save_score(score_, folder_);
    }
    for (const auto& [name, host] : hosts_)
      links_.try_emplace(name, host, folder_ / "modules", score_.drawn.size());
  }

  const Score& run(const Unseen& unseen) {
    survey_hosts();
    for (const auto& [host, options] : hosts_) try_each_alone(host);
    for (const auto& [host, options] : hosts_) try_in_groups(host);
    try_without(unseen);
    return score_;
  }

 private:
  void survey_hosts() {
    std::vector<std::function<void()>> tasks;
    for (const auto& [host, options] : hosts_) {
      if (score_.surveys.contains(host)) continue;
      tasks.emplace_back([this, name = host] {
        say(name + ": finding which tests reach which mutants");
        const Survey survey = links_.at(name).survey();
        const std::scoped_lock lock(mutex_);
        score_.surveys[name] = survey;
        save_surveys(score_, folder_);
      });
    }
    in_parallel(tasks);
  }

  Numbers left_for(const std::string& pass, const std::string& host) {
    const Survey& survey = score_.surveys.at(host);
    Numbers left;
    for (std::size_t one = 0; one < score_.drawn.size(); ++one) {
      if (!score_.caught.contains(one) && !score_.finished[pass].contains(one) &&
          survey.reaches(one)) {
        left.insert(one);
      }
    }
    say(fmt::format("{}: {} to try; {} are caught", pass, left.size(), score_.caught.size()));
    return left;
  }

  void try_each_alone(const std::string& host) {
    constexpr std::size_t in_one_task = 24;
    const std::string pass = host + ", each alone";
    std::vector<std::function<void()>> tasks;
    for (Numbers left = left_for(pass, host); !left.empty();) {
      Numbers some;
      std::vector<MutantTrial> trials;
      while (!left.empty() && some.size() < in_one_task) {
        const std::size_t one = *some.insert(left.extract(left.begin())).position;
        std::ranges::move(likeliest_trials(score_.surveys.at(host), one),
                          std::back_inserter(trials));
      }
      tasks.emplace_back([=, this] { carry_out(pass, host, some, trials, {}); });
    }
    in_parallel(tasks);
  }

  // Neighbouring mutants are the likeliest to hide each other, so they go into different groups.
  void try_in_groups(const std::string& host) {
    constexpr std::size_t number_of_groups = 4;
    const std::string pass = host + ", in groups";
    std::array<Numbers, number_of_groups> groups;
    for (std::size_t dealt = 0; const std::size_t one : left_for(pass, host))
      groups.at(dealt++ % groups.size()).insert(one);
    std::vector<std::function<void()>> tasks;
    for (const Numbers& group : groups) {
      tasks.emplace_back([=, this] {
        carry_out(pass, host, group, all_trials(score_.surveys.at(host), group), group);
      });
    }
    in_parallel(tasks);
  }

  // A mutant that has no visible effect may still hide another mutant of its group.
  void try_without(const Unseen& unseen) {
    std::vector<std::function<void()>> tasks;
    for (const auto& [host, options] : hosts_) {
      const std::string pass = host + ", without the unseen";
      Numbers group = left_for(pass, host);
      std::erase_if(group, [&](std::size_t one) { return unseen.contains(score_.drawn[one].id); });
      tasks.emplace_back([=, this, name = host] {
        carry_out(pass, name, group, all_trials(score_.surveys.at(name), group), group);
      });
    }
    in_parallel(tasks);
  }

  void carry_out(const std::string& pass, const std::string& host, const Numbers& mutants,
                 const std::vector<MutantTrial>& trials, const Numbers& kept_on) {
    links_.at(host).run_trials(score_.surveys.at(host), trials, kept_on,
                               [&](const MutantTrial& trial, const std::string& failure) {
                                 const std::scoped_lock lock(mutex_);
                                 score_.caught[*trial.mutants.begin()] = {host, trial.test,
                                                                          failure};
                                 save_score(score_, folder_);
                               });
    const std::scoped_lock lock(mutex_);
    score_.finished[pass].insert(mutants.begin(), mutants.end());
    save_score(score_, folder_);
  }

  const Hosts hosts_ = kinds_of_host();
  fs::path folder_;
  Score score_;
  std::map<std::string, LabLink> links_;
  std::mutex mutex_;
};

}  // namespace

void plant(const fs::path& kvm, const fs::path& folder, std::size_t count, std::uint64_t seed) {
  std::vector<Mutant> all;
  for (const char* file : pmu_files)
    std::ranges::move(mutants_of(file, read_file(kvm / file)), std::back_inserter(all));
  const Score score{all.size(), draw(all, count, seed)};
  for (const char* file : pmu_files) {
    // The other files include pmu.h, so only pmu.h needs the include.
    const std::string start =
        file == std::string("pmu.h") ? "#include \"mutant_switch.h\"\n#line 1\n" : "";
    write_file(kvm / file, start + planted(file, read_file(kvm / file), score.drawn));
  }
  save_score(score, folder);
  save_surveys(score, folder);
}

bool run_campaign(const CampaignOptions& options) {
  const Unseen unseen = load_unseen(options.unseen);
  const UniqueFd lock = claim_folder(options.folder);
  return print_score(Campaign(options).run(unseen), unseen);
}

}  // namespace vpmu::mutants
