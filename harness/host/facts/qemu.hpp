// SPDX-License-Identifier: GPL-2.0-or-later
// Facts about a QEMU binary.
#pragma once

#include <optional>

#include "harness/base/files.hpp"
#include "harness/base/version.hpp"

namespace vpmu::host {

struct Qemu {
  fs::path binary;
  Version version;

  // Runs `name`, or the system's QEMU, to see that it is one. Throws SetupError if not.
  static Qemu inspect(const std::optional<fs::path>& name);

  // Where this QEMU, or failing that the system, keeps firmware.
  [[nodiscard]] std::vector<fs::path> firmware_folders() const;
};

std::optional<fs::path> find_firmware(const std::vector<fs::path>& folders, std::string_view name);

}  // namespace vpmu::host
