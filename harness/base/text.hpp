// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vpmu {

// Replaces control characters other than the newline, so that text from a guest or a file cannot
// send escape codes to a terminal.
std::string without_controls(std::string_view text);

// Replaces newlines too, so that the text cannot forge a line of ours.
std::string on_one_line(std::string_view text);

// For a word that was refused: escapes what cannot be seen, such as a no-break space.
std::string made_visible(std::string_view word);

// In any letter case.
bool matches_glob(const std::string& glob, const std::string& text);

// Quotes those of the words that a shell would otherwise change.
std::string as_shell_command(const std::vector<std::string>& words);

// Breaks a paragraph between words. A longer word than `width` has a line to itself.
std::vector<std::string> wrapped(std::string_view paragraph, std::size_t width);

using TextColumn = std::vector<std::string>;

// A table with as many rows as its first column has.
std::string side_by_side(const std::vector<TextColumn>& columns);

}  // namespace vpmu
