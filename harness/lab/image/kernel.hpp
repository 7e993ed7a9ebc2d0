// SPDX-License-Identifier: GPL-2.0-or-later
// A kernel for the lab host or the Linux guest, and the modules that it needs there.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::lab {

// For the lab host and the Linux guest: boot quickly, and stop at the first oops. Emulated NMIs
// are slow, and without perf_cpu_time_max_percent=0, perf would throttle its events for that.
inline constexpr const char* common_kernel_arguments =
    "console=ttyS0 panic=-1 oops=panic mitigations=off no_timer_check tsc=reliable "
    "cryptomgr.notests sysctl.kernel.perf_cpu_time_max_percent=0";

struct Module {
  std::string name;  // with underscores
  std::string content;
  std::vector<std::string> dependencies;
  std::string release;  // of the kernel that it was built for
  std::string file_name;
  bool is_replacement = false;

  // Throws SetupError unless `file` is a whole module. It may be compressed.
  static Module read(const fs::path& file);
};

struct Kernel {
  fs::path image;
  std::string release;
  std::vector<Module> modules;  // in load order; none for what is built in

  // `source` is a version to fetch from Debian, a package (kernel_packages.hpp), a bzImage, or a
  // folder with a kernel in it: an unpacked package, an installed tree or a build tree. It gets the
  // `wanted` modules and those that they depend on. `replacements` stand in for modules of their
  // names.
  static Kernel find(const std::string& source, const std::vector<fs::path>& replacements,
                     std::vector<std::string> wanted = {});
};

// Whether `source` is such as "7.3", "6.12.111" or "7.3.8-or-newer", and no file has that name.
bool names_a_version(const std::string& source);

// Where distributions install it. The file may be missing or unreadable.
fs::path image_of_running_kernel();

// The release in a bzImage's header. Throws SetupError if the file is not one, or is cut short.
std::string release_of_image(const fs::path& image);

}  // namespace vpmu::lab
