// SPDX-License-Identifier: GPL-2.0-or-later
// A stack is the set of software that a lab host runs, unless the user replaces a part.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vpmu::sysroot {

// One program, as Debian packages it.
struct StackProgram {
  std::string_view version{};  // the upstream series; Debian's updates within it are accepted
  std::string_view suite{};    // a backports suite, or empty for the release itself
  std::vector<std::string_view> packages{};  // the version is that of the first
};

struct Stack {
  std::string_view name{};     // as `--stack` takes it
  std::string_view release{};  // Debian's codename; empty if all comes from this machine
  std::string_view kernel{};   // a version, as `--kernel` takes it
  StackProgram qemu{};
  StackProgram libvirt{};
  StackProgram perf{};

  [[nodiscard]] bool is_local() const { return release.empty(); }
};

std::span<const Stack> stacks();
const Stack& stack(std::string_view name);

inline constexpr const char* local_stack = "local";

// Debian's codenames in the table, from the last row to the first.
std::vector<std::string> debian_releases();

}  // namespace vpmu::sysroot
