// SPDX-License-Identifier: GPL-2.0-or-later
// This header inspects a QEMU binary.
#pragma once

#include <optional>

#include "harness/base/files.hpp"
#include "harness/base/version.hpp"

namespace vpmu::host {

struct Qemu {
  fs::path binary;
  Version version;

  // Runs `name`, or else the system's QEMU. Throws SetupError unless that is a working QEMU.
  static Qemu inspect(const std::optional<fs::path>& name);

  // Returns the folders in which this QEMU keeps firmware, followed by the system's.
  [[nodiscard]] std::vector<fs::path> firmware_folders() const;
};

std::optional<fs::path> find_firmware(const std::vector<fs::path>& folders, std::string_view name);

}  // namespace vpmu::host
