// SPDX-License-Identifier: GPL-2.0-or-later
// The score records what a campaign has found so far.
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
  // The rules can make this many mutants, and `drawn` is a sample of them.
  std::size_t possible = 0;
  std::vector<Mutant> drawn{};
  std::map<std::size_t, Catch> caught{};
  // The key is the host's name.
  std::map<std::string, Survey> surveys{};
  // The key names a pass and its host.
  std::map<std::string, Numbers> finished{};
};

void json_fields(JsonFields& field, Mutant& mutant);
void json_fields(JsonFields& field, Catch& caught);
void json_fields(JsonFields& field, Survey& survey);

// The surveys are large and seldom change, so they have a file of their own.
Score load_score(const fs::path& folder);
void save_score(const Score& score, const fs::path& folder);
void save_surveys(const Score& score, const fs::path& folder);

// This maps a mutant's id to the reason why no guest or VMM can see it. In the file, a line holds
// ids, and the indented line after it gives their reason.
using Unseen = std::map<std::string, std::string>;
Unseen load_unseen(const fs::path& file);

// Prints the surviving mutants and the totals. Returns true if the score is high enough and no
// mutant that is listed as unseen was caught.
bool print_score(const Score& score, const Unseen& unseen);

}  // namespace vpmu::mutants
