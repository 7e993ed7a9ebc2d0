// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace vpmu {

// A Version numbers a release of Linux, QEMU or another program. Missing parts are 0.
struct Version {
  std::array<unsigned, 3> parts{};
  auto operator<=>(const Version&) const = default;  // NOLINT: clang-tidy 14 misreads it.
};

// Reads the digits and dots at the start of `text`, and removes them from it.
std::optional<Version> take_version(std::string_view& text);
std::optional<Version> parse_version(std::string_view text);
std::string to_text(const Version& version);

// Returns the upstream version that a Debian kernel names in its `uname -v`, such as 6.1.170 in
// "#1 SMP Debian 6.1.170-3 (2026-04-01)". Returns nothing for any other kernel.
std::optional<Version> debian_version_in(std::string_view kernel_build);

// Returns a kernel's upstream version, given its `uname -r` and `uname -v`. Debian's releases hide
// the stable level, so the second is preferred.
Version kernel_version(std::string_view release, std::string_view kernel_build);

// Returns whether `version` starts with the numbers of `series`. For example, 6.1.170 is within
// "6.1", and 6.12.43 is not.
bool is_within(const Version& version, std::string_view series);

}  // namespace vpmu
