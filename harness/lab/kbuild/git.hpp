// SPDX-License-Identifier: GPL-2.0-or-later
// This file runs git in one repository, whatever repository the environment points to.
#pragma once

#include "harness/base/process.hpp"

namespace vpmu::kbuild {

class Git {
 public:
  using Words = std::vector<std::string>;

  explicit Git(fs::path folder, EnvironmentChanges environment = {})
      : folder_(std::move(folder)), environment_(std::move(environment)) {}

  // Runs git, and keeps its stderr apart from its stdout. If `input` names a file, git reads that
  // as its stdin.
  [[nodiscard]] Outcome attempt(const Words& words, const fs::path& input = {}) const;
  // Returns git's stdout without its last newline. Throws SetupError if git fails.
  std::string operator()(const Words& words) const;

  [[nodiscard]] std::string commit_named(const std::string& revision) const;
  // Returns the hash and subject, in the form in which the kernel cites a commit.
  [[nodiscard]] std::string title_of(const std::string& commit) const;

 private:
  fs::path folder_;
  EnvironmentChanges environment_;
};

}  // namespace vpmu::kbuild
