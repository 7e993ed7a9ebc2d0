// SPDX-License-Identifier: GPL-2.0-or-later
// These functions decide which parts of a path may be shown to strangers. A home folder can be
// anywhere, and results are often shared from another machine than the one that made them. So the
// functions list what is the same on every machine, and take all else to be private.
#pragma once

#include <string>
#include <string_view>

namespace vpmu::anonymity {

// Returns whether this is an absolute path into a folder of the system's, such as /dev or /usr/bin.
bool is_system_path(std::string_view path);

// Returns the last segment if it is recognizably a file's name, and otherwise nothing. The name
// of a folder may be its owner's.
std::string_view file_name_in(std::string_view path);

// Returns whether the path may pass through a home folder, because it is absolute or leaves the
// current folder.
bool is_private_path(std::string_view path);

// Returns ".../NAME" for a private path to a file, and "PATH" for any other private path.
std::string anonymous_path(std::string_view path);

}  // namespace vpmu::anonymity
