// SPDX-License-Identifier: GPL-2.0-or-later
// KVM's tracepoints, as libtraceevent reads their formats.
#pragma once

#include <traceevent/event-parse.h>

#include "harness/base/files.hpp"
#include "harness/base/handles.hpp"

namespace vpmu::trace {

class Tracepoints {
 public:
  // Throws a SetupError that names the remedy if tracefs is out of reach. It mounts nothing.
  Tracepoints();

  [[nodiscard]] tep_handle* parser() const { return parser_.get(); }
  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // All that the kernel has in the system "kvm".
  [[nodiscard]] std::vector<std::string> names() const;

  // Whether both its fields and the way to print them were understood.
  [[nodiscard]] bool parses(const std::string& name) const;

  // These throw SetupError if the kernel has no such thing.
  [[nodiscard]] tep_event& event(const char* name) const;
  [[nodiscard]] tep_format_field& field(const char* event_name, const char* name) const;

 private:
  // The parser learns each format when it is first asked for.
  [[nodiscard]] tep_event* find(const std::string& name) const;

  fs::path folder_;
  Handle<tep_handle, tep_free> parser_{tep_alloc()};
};

}  // namespace vpmu::trace
