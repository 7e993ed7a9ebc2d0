// SPDX-License-Identifier: GPL-2.0-or-later
// What a campaign has found so far.
#pragma once

#include "ci/selftest/mutants/lab_link.hpp"
#include "ci/selftest/mutants/mutation.hpp"

namespace vpmu::mutants {

struct Catch {
  std::string host{};
  std::string test{};
  std::string failure{};
};

struct Score {
  std::size_t possible = 0;  // of which `drawn` are a sample
  std::vector<Mutant> drawn{};
  std::map<std::size_t, Catch> caught{};
  std::map<std::string, Survey> surveys{};    // by host
  std::map<std::string, Numbers> finished{};  // by pass and host
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mutant, id, file, site, function, rule, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Catch, host, test, failure)

// The surveys are large and seldom change, so they have a file of their own.
Score load_score(const fs::path& folder);
void save_score(const Score& score, const fs::path& folder);
void save_surveys(const Score& score, const fs::path& folder);

// By id, why no guest or VMM can see a mutant. A line holds ids, and an indented one their reason.
using Unseen = std::map<std::string, std::string>;
Unseen load_unseen(const fs::path& file);

// Lists the survivors, and gives the figures. Returns whether the score is good enough, and
// none that is listed as unseen was caught.
bool print_score(const Score& score, const Unseen& unseen);

}  // namespace vpmu::mutants
