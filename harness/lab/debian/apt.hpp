// SPDX-License-Identifier: GPL-2.0-or-later
// Debian's archive, through a private apt configuration. apt checks the signatures. Nothing is
// installed, no rights are needed, and the machine's own package lists stay as they are.
#pragma once

#include <map>

#include "harness/base/process.hpp"

namespace vpmu::lab {

// Names a mirror of Debian, on a machine that has apt and does not run Debian.
inline constexpr const char* mirror_variable = "VPMUCHECK_DEBIAN_MIRROR";

// Names the keyring to check a mirror with, in place of Debian's, if the mirror signs for itself.
inline constexpr const char* keyring_variable = "VPMUCHECK_DEBIAN_KEYRING";

// Whether this machine runs Debian, or a mirror is named.
bool can_fetch_from_debian();

// apt's sources for `release`, its backports and its security updates, on the mirrors in
// `index_targets`: lines of "URI RELEASE" from a machine that runs `codename`.
std::string sources_on_same_mirrors(std::string_view index_targets, const std::string& codename,
                                    const std::string& release);

// The same from a mirror's URL. Its security archive is taken to be at URL-security.
std::string sources_on_mirror(const std::string& mirror, const std::string& release);

// One release of Debian. Other runs wait while this object lives, so never hold two at once.
class Apt {
 public:
  using Words = std::vector<std::string>;

  // Reads the package lists, once in a process.
  explicit Apt(const std::string& release);

  // What apt-cache prints, which is nothing for an unknown package.
  [[nodiscard]] std::string query(const Words& arguments) const;

  // What would be installed for `packages` on an empty system: versions by name.
  [[nodiscard]] std::map<std::string, std::string> dependencies_of(const Words& packages) const;

  // `verb` is apt-get's: "download" or "source". Throws a SetupError that calls them `what`.
  void fetch(const std::string& verb, const Words& packages, const std::string& what,
             const fs::path& folder) const;

 private:
  [[nodiscard]] Command command(const std::string& tool, const Words& arguments,
                                const fs::path& directory = {}) const;

  UniqueFd lock_;
  fs::path root_;
};

}  // namespace vpmu::lab
