// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/version.hpp"

#include <fmt/core.h>

#include <charconv>

namespace vpmu {

std::optional<Version> take_version(std::string_view& text) {
  Version version;
  std::size_t parts = 0;
  for (; parts < version.parts.size() && (parts == 0 || text.starts_with('.')); ++parts) {
    const char* digits = text.data() + (parts == 0 ? 0 : 1);
    const auto [end, error] =
        std::from_chars(digits, text.data() + text.size(), version.parts.at(parts));
    if (error != std::errc{}) break;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
  return parts > 0 ? std::optional(version) : std::nullopt;
}

std::optional<Version> parse_version(std::string_view text) { return take_version(text); }

std::string to_text(const Version& version) {
  return fmt::format("{}.{}.{}", version.parts[0], version.parts[1], version.parts[2]);
}

std::optional<Version> debian_version_in(std::string_view kernel_build) {
  constexpr std::string_view mark = " Debian ";
  const std::size_t at = kernel_build.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  return parse_version(kernel_build.substr(at + mark.size()));
}

Version kernel_version(std::string_view release, std::string_view kernel_build) {
  return debian_version_in(kernel_build).value_or(parse_version(release).value_or(Version{}));
}

bool is_within(const Version& version, std::string_view series) {
  return (to_text(version) + '.').starts_with(std::string(series) + '.');
}

}  // namespace vpmu
