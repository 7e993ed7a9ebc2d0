// SPDX-License-Identifier: GPL-2.0-or-later
// A stack is the set of software that a lab host runs, unless the user replaces a part.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vpmu::lab {

// One program, as Debian packages it.
struct StackProgram {
  std::string_view version{};  // the upstream series; Debian's updates within it are accepted
  std::string_view suite{};    // a backports suite, or empty for the release itself
  std::vector<std::string_view> packages{};  // the version is that of the first
};

struct Stack {
  std::string name{};          // as `--stack` takes it
  std::string_view release{};  // Debian's codename; empty if all comes from this machine
  std::string_view kernel{};   // a version, as `--kernel` takes it
  StackProgram qemu{};
  StackProgram libvirt{};
  StackProgram perf{};

  [[nodiscard]] bool is_local() const { return release.empty(); }
  [[nodiscard]] bool allows_newer() const;
};

// The name of a stack or the version of a kernel may end with this. Debian's newer versions then
// take the place of those that it no longer offers.
inline constexpr std::string_view or_newer_suffix = "-or-newer";
std::string without_or_newer(std::string_view name);

// The name of the stack that is like this one, but allows newer versions. The local stack and an
// unknown one keep their names.
std::string stack_or_newer(const std::string& name);

// Each of Debian's stacks is there with and without that suffix.
std::span<const Stack> stacks();
const Stack& stack(std::string_view name);

inline constexpr const char* local_stack = "local";

// Debian's codenames in the table, from the last row to the first.
std::vector<std::string> debian_releases();

}  // namespace vpmu::lab
