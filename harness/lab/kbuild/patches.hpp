// SPDX-License-Identifier: GPL-2.0-or-later
// This file extracts the diffs from the files that a user gives as patches. It calls the programs
// that `git am` consists of, but it needs no author, and so it accepts a plain diff too.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::kbuild {

struct Patch {
  std::string title;  // Messages use this title, which names the file and a mail's subject.
  fs::path diff;      // `git apply` takes this scratch file.
};

// Each file is a diff, a mail, an mbox or a Maildir. Cover letters and replies without a diff are
// left out. Throws SetupError for anything else without a diff, and if everything is left out.
std::vector<Patch> read_patches(const std::vector<fs::path>& files);

// Returns a text that changes whenever the file's diffs do. It refuses the same files as
// read_patches().
std::string identity_of_patches(const fs::path& file);

}  // namespace vpmu::kbuild
