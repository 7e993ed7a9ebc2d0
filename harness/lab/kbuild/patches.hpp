// SPDX-License-Identifier: GPL-2.0-or-later
// Takes the diffs out of the files that a user gives as patches. It calls the programs that
// `git am` consists of, but needs no author, and so takes a plain diff too.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::kbuild {

struct Patch {
  std::string title;  // for messages: the user's file, and the subject if it is a mail
  fs::path diff;      // a scratch file that `git apply` takes
};

// Each file is a diff, a mail, an mbox or a Maildir. Cover letters and replies that hold no diff
// are left out. Throws SetupError for anything else that holds none, and if all are left out.
std::vector<Patch> read_patches(const std::vector<fs::path>& files);

// A text that changes whenever the file's diffs do. It refuses what read_patches() would.
std::string identity_of_patches(const fs::path& file);

}  // namespace vpmu::kbuild
