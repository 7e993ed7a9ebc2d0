// SPDX-License-Identifier: GPL-2.0-or-later
// The git program, kept to the repository that it is given.
#pragma once

#include "harness/base/process.hpp"

namespace vpmu::kbuild {

class Git {
 public:
  using Words = std::vector<std::string>;

  // `environment` holds words such as "GIT_INDEX_FILE=...".
  explicit Git(fs::path folder, Words environment = {})
      : folder_(std::move(folder)), environment_(std::move(environment)) {}

  // git reads the file `input` as its standard input, if one is given.
  [[nodiscard]] Outcome attempt(const Words& words, const fs::path& input = {}) const;
  // Returns the output without its last newline. Throws SetupError if git fails.
  std::string operator()(const Words& words) const;

  [[nodiscard]] std::string commit_named(const std::string& revision) const;
  // As the kernel cites a commit.
  [[nodiscard]] std::string title_of(const std::string& commit) const;

 private:
  fs::path folder_;
  Words environment_;
};

}  // namespace vpmu::kbuild
