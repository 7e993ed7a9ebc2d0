// SPDX-License-Identifier: GPL-2.0-or-later
// An Instance is a trace instance of our own. It disturbs no other tracing, and is removed however
// the run ends.
#pragma once

#include <memory>

#include "harness/base/files.hpp"

struct tracefs_instance;

namespace vpmu::trace {

class Instance {
 public:
  // The instance starts with tracing off.
  explicit Instance(const fs::path& tracefs);

  // Throws SetupError if the kernel refuses.
  void set(const std::string& file, const std::string& value) const;
  // Limits the trace to these threads, and to all threads that they start later.
  void follow_only(const std::vector<pid_t>& threads) const;

  [[nodiscard]] tracefs_instance* get() const { return handle_.get(); }
  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  std::shared_ptr<tracefs_instance> handle_;
};

}  // namespace vpmu::trace
