// SPDX-License-Identifier: GPL-2.0-or-later
// Builds a small kernel for the lab, incrementally.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu::kbuild {

struct Recipe {
  std::string users_lines{};             // of the configuration. Each must survive Kconfig
  std::vector<std::string> variables{};  // for make, such as "LLVM=1"
  bool for_every_area = false;           // otherwise it serves only `msr` and `api`
  bool kvm_as_modules = false;

  // What `make allnoconfig` starts from.
  [[nodiscard]] std::string configuration() const;

  // Changes with anything but the source that decides what is built, also with the compiler.
  [[nodiscard]] std::string key() const;
};

// For Recipe::users_lines. Throws SetupError for a line that Kconfig would ignore.
std::string read_fragments(const std::vector<fs::path>& files);

// Those of the `wanted` lines that do not hold in the text of a .config.
std::vector<std::string> lines_lost(const std::string& wanted, const std::string& dot_config);

struct Folders {
  fs::path source;
  fs::path objects;  // empty, or as an earlier build left it
};

// Returns why there is no kernel, if there is none. Then `log` holds what make printed.
// Afterwards `objects` holds no image or module but those of this build.
std::optional<std::string> build(const Recipe& recipe, const Folders& folders,
                                 const std::string& name, const fs::path& log);

}  // namespace vpmu::kbuild
