// SPDX-License-Identifier: GPL-2.0-or-later
// This header reads the formats of KVM's tracepoints with libtraceevent.
#pragma once

#include <traceevent/event-parse.h>

#include "harness/base/files.hpp"
#include "harness/base/handles.hpp"

namespace vpmu::trace {

class KvmTracepoints {
 public:
  // Throws a SetupError that names the remedy if tracefs is out of reach. Nothing is mounted.
  KvmTracepoints();

  [[nodiscard]] tep_handle* parser() const { return parser_.get(); }
  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // Returns the names of all tracepoints in the system "kvm".
  [[nodiscard]] std::vector<std::string> names() const;

  // Returns whether libtraceevent understands both the tracepoint's fields and its print format.
  [[nodiscard]] bool parses(const std::string& name) const;

  // These two functions throw SetupError if the kernel has no such event or field.
  [[nodiscard]] tep_event& event(const char* name) const;
  [[nodiscard]] tep_format_field& field(const char* event_name, const char* name) const;

 private:
  // The parser learns each format when it is first asked for.
  [[nodiscard]] tep_event* find(const std::string& name) const;

  fs::path folder_;
  Handle<tep_handle, tep_free> parser_{tep_alloc()};
};

}  // namespace vpmu::trace
