// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/handles.hpp"
#include "harness/base/text.hpp"

namespace vpmu {

namespace fs = std::filesystem;

std::optional<std::string> try_read_file(const fs::path& path);
std::string read_file(const fs::path& path);

// Returns the first line of a file in /proc or /sys, if the file exists.
std::optional<std::string> read_setting(const fs::path& path);

// Replaces the file atomically, and creates missing folders. A link or a device is written through.
void write_file(const fs::path& path, std::string_view content);
void write_all(int fd, std::string_view bytes);

// Throws a SetupError that calls the file `what`, unless it is a readable regular file.
void require_file(const fs::path& path, std::string_view what);

// Returns the bytes of a file or a pipe that the user named.
// Throws a SetupError that calls it `what`, if it is unreadable or too large.
std::string read_input(const fs::path& path, std::string_view what, std::uintmax_t max_bytes);

// Returns the text of a file that a person may have typed, without a byte order mark.
// Throws a SetupError that calls the file `what`, if it is unreadable, too large or not UTF-8.
std::string read_typed_file(const fs::path& path, std::string_view what, std::uintmax_t max_bytes);

// Creates an output folder, and locks it against other runs. Throws SetupError if it cannot.
UniqueFd claim_folder(const fs::path& folder);

// Returns a Unix socket that listens for one peer.
UniqueFd listen_at(const fs::path& path);

// Searches PATH and the sbin folders. A name with a slash is taken as it is.
std::optional<fs::path> find_program(const fs::path& name);

// Returns whether the path is free of spaces, and of all other characters that break make or URIs.
bool is_plain_path(const fs::path& path);

fs::path own_executable();

// Returns the path of a file that is built or installed beside the executable.
fs::path libexec(std::string_view name);

}  // namespace vpmu
