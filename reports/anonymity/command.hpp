// SPDX-License-Identifier: GPL-2.0-or-later
// This file anonymizes a command line of vpmucheck's, one option at a time.
#pragma once

#include <string>

namespace vpmu::anonymity {

// Takes what as_shell_command() returns. A file of the user's is then named as if it were in the
// current folder, and a folder is named after its option, as in "--tests ./tests".
std::string anonymous_command(const std::string& command);

}  // namespace vpmu::anonymity
