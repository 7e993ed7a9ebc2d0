// SPDX-License-Identifier: GPL-2.0-or-later
// A Draft collects output that is too large for memory and must still appear whole or not at all.
#pragma once

#include "harness/base/files.hpp"

namespace vpmu {

// Each member throws SetupError if it cannot write. A draft that is not published leaves nothing.
class Draft {
 public:
  // Without a destination, the draft goes to stdout.
  explicit Draft(std::optional<fs::path> destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void append(std::string_view text);

  // Puts the text at its destination, and creates any missing folders.
  void publish();

 private:
  void copy_to(int output) const;
  [[noreturn]] void fail(const std::system_error& error, bool at_destination) const;

  std::optional<fs::path> destination_;
  bool is_renamed_;  // The draft is renamed to its destination, and not copied there.
  fs::path path_;
  UniqueFd file_;
};

}  // namespace vpmu
