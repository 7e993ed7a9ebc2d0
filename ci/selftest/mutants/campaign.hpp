// SPDX-License-Identifier: GPL-2.0-or-later
// Tries the mutants on each kind of lab host, and keeps the score in a folder.
#pragma once

#include "ci/selftest/mutants/mutation.hpp"
#include "harness/base/files.hpp"

namespace vpmu::mutants {

// Edits the PMU's files in arch/x86/kvm, and notes the mutants in `folder`.
void plant(const fs::path& kvm, const fs::path& folder, std::size_t count, std::uint64_t seed);

struct CampaignOptions {
  fs::path folder{};  // with the modules in modules/
  fs::path unseen{};
  bool retries_survivors = false;
};

// Goes on from where the folder says, and prints the score. Returns what print_score() does.
bool run_campaign(const CampaignOptions& options);

}  // namespace vpmu::mutants
