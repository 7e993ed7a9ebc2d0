// SPDX-License-Identifier: GPL-2.0-or-later
// What a lab host is made of, and the files that this comes to.
#pragma once

#include "harness/lab/image/image.hpp"
#include "harness/lab/image/kernel.hpp"
#include "harness/results/result.hpp"

namespace vpmu::lab {

// Whatever is not given here comes from the stack. From this machine come only vpmucheck itself,
// with those of its libraries that libraries.hpp describes, and the files that the user named.
struct HostSpec {
  std::string stack{};        // as results name it, and so without "-or-newer"
  bool allows_newer = false;  // versions than the stack's own, if Debian no longer offers those

  // The user's replacements. A kernel is a path or a version, as Kernel::find() takes it.
  std::optional<std::string> kernel{};
  std::vector<fs::path> modules{};
  std::optional<fs::path> qemu{};
  std::optional<fs::path> perf{};
  std::optional<std::string> guest_kernel{};

  // Each of these makes the boot slower, so a host has it only if its job needs it.
  bool with_perf = false;
  bool with_linux_guest = false;
  bool with_shell = false;

  std::vector<std::string> load{};  // the modules to load at boot, by name
  std::vector<fs::path> files{};    // more of this machine's, which keep their paths

  // The stack as `--stack` would name it.
  [[nodiscard]] std::string stack_option() const;

  bool operator==(const HostSpec&) const = default;
};

struct Sysroot {
  Kernel kernel;
  Image initramfs;  // what every job needs, and so what a snapshot holds
  Image extras;     // the rest, which init unpacks once the host is up
  Components parts;

  [[nodiscard]] bool has(const fs::path& place) const {
    return initramfs.has(place) || extras.has(place);
  }
};

// Fetches what is missing. Throws SetupError if a part is damaged or does not fit the others.
Sysroot resolve(const HostSpec& spec);

// The kernel that a stack means, as Kernel::find() takes it.
std::string kernel_of_stack(const std::string& stack);

// In words, what resolve() or Kernel::find() would have to fetch. These fetch nothing.
std::vector<std::string> missing_from_cache(const HostSpec& spec);
std::optional<std::string> missing_from_cache(const std::string& kernel);

// Where a lab host has its parts.
inline constexpr const char* harness_in_image = "/opt/vpmucheck/vpmucheck";
inline constexpr const char* guest_kernel_in_image = "/lab/guest";

}  // namespace vpmu::lab
