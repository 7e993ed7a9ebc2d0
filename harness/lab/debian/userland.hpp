// SPDX-License-Identifier: GPL-2.0-or-later
// A stack's programs and libraries, as a tree of files on this machine.
#pragma once

#include "harness/base/files.hpp"
#include "harness/lab/debian/stacks.hpp"

namespace vpmu::lab {

// The series of a stack's programs, such as "11.1".
struct ProgramVersions {
  std::string qemu;
  std::string libvirt;
  std::string perf;

  bool operator==(const ProgramVersions&) const = default;
};

class Userland {
 public:
  // Fetches and unpacks the stack's packages on first use. The local stack's tree is "/".
  explicit Userland(const Stack& stack);

  // These two fetch nothing. Until a stack has been fetched, its versions are those in the table.
  static bool is_fetched(const Stack& stack);
  static ProgramVersions versions_of(const Stack& stack);

  [[nodiscard]] bool is_local() const { return root_ == "/"; }
  [[nodiscard]] bool holds(const fs::path& file) const;

  // The file that a lab host would have at `place`, if this stack has one.
  [[nodiscard]] std::optional<fs::path> file(const fs::path& place) const;
  [[nodiscard]] std::optional<fs::path> program(const std::string& name) const;
  [[nodiscard]] std::optional<fs::path> firmware(const std::string& name) const;

  // Where libvirt's library looks for its QEMU driver and its CPU models.
  [[nodiscard]] fs::path libvirt_driver() const;
  [[nodiscard]] fs::path libvirt_prefix() const;

  // The names that this libvirt takes for a guest's CPU.
  [[nodiscard]] std::vector<std::string> cpu_models() const;

  // Where the stack's own files lie here: its dynamic loader, and the folders of its libraries.
  [[nodiscard]] fs::path loader() const;
  [[nodiscard]] std::vector<fs::path> library_folders() const;

 private:
  fs::path root_;
};

}  // namespace vpmu::lab
