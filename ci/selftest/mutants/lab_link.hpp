// SPDX-License-Identifier: GPL-2.0-or-later
// This class boots lab hosts with the mutated modules, and finishes their trials even if hosts die.
#pragma once

#include <algorithm>
#include <functional>

#include "ci/selftest/mutants/orders.hpp"
#include "harness/lab/boot/lab_host.hpp"
#include "harness/lab/boot/options.hpp"

namespace vpmu::mutants {

struct KindOfHost {
  lab::Options options{};
  std::string tests = "*";
  unsigned cpus = 1;
};

// A survey records which mutants each test reaches on one kind of host.
struct Survey {
  Numbers reached_at_load{};
  std::vector<News> tests{};

  [[nodiscard]] bool reaches(const News& test, std::size_t mutant) const {
    return test.reached.contains(mutant) || reached_at_load.contains(mutant);
  }
  [[nodiscard]] bool reaches(std::size_t mutant) const {
    return std::ranges::any_of(tests, [&](const News& test) { return reaches(test, mutant); });
  }
};

// Several threads may call this class's members at once.
class LabLink {
 public:
  LabLink(const KindOfHost& kind, const fs::path& modules, std::size_t mutants);

  [[nodiscard]] Survey survey() const;

  using OnCatch = std::function<void(const MutantTrial& trial, const std::string& failure)>;
  void run_trials(const Survey& survey, std::vector<MutantTrial> trials, const Numbers& kept_on,
                  const OnCatch& on_catch) const;

 private:
  // Returns why the host or its command ended too soon, if either did.
  std::optional<std::string> boot(WorkerOrders orders,
                                  const std::function<void(const News&)>& listen) const;

  lab::Sysroot sysroot_;
  lab::Boot boot_;
  std::string tests_;
  std::size_t mutants_;
};

}  // namespace vpmu::mutants
