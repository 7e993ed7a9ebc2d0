// SPDX-License-Identifier: GPL-2.0-or-later
// These functions keep vpmucheck from destroying a file that it did not write, or one of a
// command's own inputs.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu {

// Renames the file to the first free name of the form NAME.~1~, and says so.
void move_to_backup(const fs::path& file);

// A mark is a text that each of our files of one kind has, and that other programs' files do not.
// It is usually searched for within this many bytes.
inline constexpr std::size_t near_the_start = 64 << 10;

// Returns whether `mark` starts within the first `max_offset` bytes of `file`.
bool has_mark(const fs::path& file, std::string_view mark, std::size_t max_offset = near_the_start);

// Call one of these before replacing `file`. The first keeps it as a backup unless it has the mark,
// and the second unless it has exactly this content.
void spare_unless_marked(const fs::path& file, std::string_view mark,
                         std::size_t max_offset = near_the_start);
void spare_unless_equal(const fs::path& file, std::string_view content);

// Throws a SetupError if `output` is one of the `inputs`, or a folder that holds one.
void refuse_to_replace(const fs::path& output, const std::vector<fs::path>& inputs);

}  // namespace vpmu
