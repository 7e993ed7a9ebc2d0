// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/trace/tracepoints.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/host/trace/libtracefs.hpp"

namespace vpmu::trace {

KvmTracepoints::KvmTracepoints() {
  const char* mounted_at = nullptr;
  if (tracefs_tracing_dir_is_mounted(false, &mounted_at) != 1) {
    throw SetupError("needs tracefs: mount -t tracefs tracefs /sys/kernel/tracing");
  }
  folder_ = mounted_at;
  if (access((folder_ / "instances").c_str(), W_OK) != 0) {
    throw SetupError("needs the right to write to {}: run as root", folder_.string());
  }
  if (!fs::exists(folder_ / "events/kvm")) throw SetupError("needs KVM: modprobe kvm");
  tracefs_set_loglevel(TEP_LOG_NONE);
  // tracefs_local_events() would also read all of /proc/kallsyms, which takes a lab host seconds.
  std::string header = read_file(folder_ / "events/header_page");
  tep_parse_header_page(parser(), header.data(), header.size(), sizeof(long));
  tep_set_long_size(parser(), tep_get_header_page_size(parser()));
}

tep_event* KvmTracepoints::find(const std::string& name) const {
  if (tep_event* known = tep_find_event_by_name(parser(), "kvm", name.c_str())) return known;
  const auto format = try_read_file(folder_ / "events/kvm" / name / "format");
  if (format) tep_parse_event(parser(), format->data(), format->size(), "kvm");
  return tep_find_event_by_name(parser(), "kvm", name.c_str());
}

std::vector<std::string> KvmTracepoints::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_ / "events/kvm")) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

bool KvmTracepoints::parses(const std::string& name) const {
  const tep_event* found = find(name);
  return found != nullptr && (static_cast<unsigned>(found->flags) & TEP_EVENT_FL_FAILED) == 0;
}

tep_event& KvmTracepoints::event(const char* name) const {
  tep_event* found = find(name);
  if (found == nullptr) throw SetupError("this kernel has no tracepoint {}", name);
  return *found;
}

tep_format_field& KvmTracepoints::field(const char* event_name, const char* name) const {
  tep_format_field* found = tep_find_any_field(&event(event_name), name);
  if (found == nullptr) throw SetupError("this kernel's {} has no field {}", event_name, name);
  return *found;
}

}  // namespace vpmu::trace
