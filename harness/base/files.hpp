// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/handles.hpp"

namespace vpmu {

namespace fs = std::filesystem;

std::optional<std::string> try_read_file(const fs::path& path);
std::string read_file(const fs::path& path);

// The first line of a file in /proc or /sys, if the file is there.
std::optional<std::string> read_setting(const fs::path& path);

// Readers see the old content or the new, never a part. Makes missing folders.
void write_file(const fs::path& path, std::string_view content);
void write_all(int fd, std::string_view bytes);

// Throws a SetupError that calls the file `what`, unless it is a readable regular file.
void require_file(const fs::path& path, std::string_view what);

// The bytes of a file or a pipe that the user named.
// Throws a SetupError that calls it `what`, if it is unreadable or too large.
std::string read_input(const fs::path& path, std::string_view what, std::uintmax_t max_bytes);

// The text of a file that a person may have typed, without a byte order mark.
// Throws a SetupError that calls the file `what`, if it is unreadable, too large or not UTF-8.
std::string read_typed_file(const fs::path& path, std::string_view what, std::uintmax_t max_bytes);

// Makes an output folder, and holds it against other runs. Throws SetupError if it cannot.
UniqueFd claim_folder(const fs::path& folder);

// A Unix socket that waits for one peer.
UniqueFd listen_at(const fs::path& path);

// Searches PATH and the sbin folders. A name with a slash is taken as it is.
std::optional<fs::path> find_program(const fs::path& name);

// Whether it is free of spaces and all else that make and URIs would trip over.
bool is_plain_path(const fs::path& path);

fs::path own_executable();

// A file that is built or installed beside the executable.
fs::path libexec(std::string_view name);

// Splits `text`, and drops the empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

std::string last_lines(std::string_view text, std::size_t count);

}  // namespace vpmu
