// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/trace/instance.hpp"

#include <fmt/format.h>

#include <cstring>

#include "harness/base/errors.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/host/trace/libtracefs.hpp"

namespace vpmu::trace {

Instance::Instance(const fs::path& tracefs)
    : folder_(tracefs / "instances" /
              fmt::format("{}-{}", name_of_this_run(),
                          make_scratch_folder("trace").filename().string())) {
  remove_folder_at_the_end(folder_);
  tracefs_instance* instance = tracefs_instance_create(folder_.filename().c_str());
  if (instance == nullptr) throw SetupError("cannot make a trace instance: {}", strerror(errno));
  handle_ = {instance, [](tracefs_instance* made) {
               tracefs_instance_destroy(made);
               tracefs_instance_free(made);
             }};
  set("tracing_on", "0");
}

void Instance::set(const std::string& file, const std::string& value) const {
  if (tracefs_instance_file_write(get(), file.c_str(), value.c_str()) < 0) {
    throw SetupError("cannot set the trace's {}: {}", file, std::strerror(errno));
  }
}

void Instance::follow_only(const std::vector<pid_t>& threads) const {
  set("options/event-fork", "1");
  set("set_event_pid", fmt::format("{}", fmt::join(threads, " ")));
}

}  // namespace vpmu::trace
