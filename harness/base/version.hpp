// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace vpmu {

// A kernel's or QEMU's version. Missing parts are 0.
struct Version {
  std::array<unsigned, 3> parts{};
  auto operator<=>(const Version&) const = default;  // NOLINT: clang-tidy 14 misreads it
};

// Reads the digits and dots at the start of `text`, and removes them from it.
std::optional<Version> take_version(std::string_view& text);
std::optional<Version> parse_version(std::string_view text);
std::string to_text(const Version& version);

// Whether `version` starts with the numbers of `series`: 6.1.170 is within "6.1", but not 6.12.43.
bool is_within(const Version& version, std::string_view series);

}  // namespace vpmu
