// SPDX-License-Identifier: GPL-2.0-or-later
// A campaign tries the mutants on each kind of lab host, and keeps the score in a folder.
#pragma once

#include "ci/selftest/mutants/mutation.hpp"
#include "harness/base/files.hpp"

namespace vpmu::mutants {

// Plants the mutants in the PMU's files in arch/x86/kvm, and lists them in `folder`.
void plant(const fs::path& kvm, const fs::path& folder, std::size_t count, std::uint64_t seed);

struct CampaignOptions {
  // This folder holds the score, and has the built modules in its subfolder `modules`.
  fs::path folder{};
  fs::path unseen{};
  bool retries_survivors = false;
};

// Resumes the campaign in the folder, and prints the score. Returns the result of print_score().
bool run_campaign(const CampaignOptions& options);

}  // namespace vpmu::mutants
