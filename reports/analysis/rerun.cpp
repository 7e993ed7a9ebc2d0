// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/rerun.hpp"

#include <fmt/core.h>

#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/lab/debian/stacks.hpp"
#include "reports/analysis/configuration.hpp"

namespace vpmu {
namespace {

// Release 0.1 had one stack, and chose its synthetic CPUs by itself.
constexpr const char* stack_of_release_0_1 = "debian12";

std::string lab_cpu_of(const HostInfo& host) {
  if (!host.lab_cpu.empty()) return host.lab_cpu;
  if (host.target.ends_with("amd")) return "synthetic-milan";
  if (host.noise_seed) return "synthetic-snow-ridge";
  return host.stepping == 4 ? "synthetic-skylake" : "synthetic-skylake-stepping-3";
}

// The version by which `--kernel` fetches it.
std::optional<Version> debian_version_in(const std::string& kernel_build) {
  constexpr std::string_view mark = " Debian ";
  const std::size_t at = kernel_build.find(mark);
  if (at == std::string::npos) return std::nullopt;
  return parse_version(std::string_view(kernel_build).substr(at + mark.size()));
}

class RerunBuilder {
 public:
  explicit RerunBuilder(const HostInfo& host) : host_(host) {}

  Rerun build(const HostInfo& record, const std::string& guest_model) && {
    add("--target", host_.target);
    if (host_.target.starts_with("lab-") || host_.target.starts_with("model-")) {
      add("--lab-cpu", lab_cpu_of(record));
      if (host_.noise_seed) add("--noise", std::to_string(*host_.noise_seed));
    } else {
      needs_.emplace_back("Run it on that host, or on one like it.");
    }
    if (host_.target.starts_with("lab-")) add_lab_host();
    if (host_.mediated && host_.target != "self") options_ += " --mediated";
    if (host_.direct_vmm) add("--vmm", "direct");
    add_if_users("--qemu", "qemu");
    if (was_chosen(host_, guest_model)) add("--cpu-model", guest_model);
    if (host_.kernel_version_is_stated) add("--upstream-version", to_text(host_.kernel_version));
    if (host_.tolerance) add_file("--tolerances", "tolerances.toml", "the run's tolerances");
    std::string replay = fmt::format("vpmucheck replay {}{}", reproducer_file_name, options_);

    add_if_users("--perf", "perf");
    add_if_users("--guest-kernel", "guest_kernel");
    // The default folder may hold the very results that are being read.
    return {fmt::format("vpmucheck run{} --out rerun", options_), std::move(replay),
            std::move(needs_)};
  }

 private:
  void add_lab_host() {
    const std::string stack = host_.stack.empty() ? stack_of_release_0_1 : host_.stack;
    add("--stack", lab::stack_or_newer(stack));  // Debian drops its older versions
    const auto kernel = host_.parts.find("kernel");
    const bool is_the_machines =
        kernel != host_.parts.end() && kernel->second.origin == Origin::machine;
    // A stack's kernel is named too, as a later release may give the stack another.
    if (const auto version = debian_version_in(host_.kernel_build); version && !is_the_machines) {
      const bool is_the_stacks =
          kernel != host_.parts.end() && kernel->second.origin == Origin::stack;
      add("--kernel", to_text(*version).append(is_the_stacks ? lab::or_newer_suffix : ""));
    } else if (!is_the_machines) {
      add_file("--kernel", "linux-" + host_.kernel, "that kernel's package, image or build tree");
    }
    for (const auto& [name, part] : host_.parts) {
      if (name.ends_with(".ko") && part.replaced) add_if_users("--module", name);
    }
    for (const std::string& word : split(host_.appended, ' ')) add("--append", word);
  }

  void add_if_users(const char* option, const std::string& name) {
    const auto part = host_.parts.find(name);
    if (part == host_.parts.end() || part->second.origin != Origin::user) return;
    add_file(option, part->second.file, fmt::format("the {} with {}", name, part->second.hash));
  }

  // Results name a user's file, but not its folder.
  void add_file(const char* option, const std::string& name, const std::string& what) {
    add(option, "./" + name);
    needs_.push_back(fmt::format("./{} must be {}, or a link to it.", name, what));
  }

  void add(const char* option, const std::string& value) {
    options_ +=
        fmt::format(" {}{}{}", option, value.starts_with('-') ? '=' : ' ', shell_word(value));
  }

  const HostInfo& host_;
  std::string options_;
  std::vector<std::string> needs_;
};

}  // namespace

Rerun rerun_on(const HostInfo& host, const HostInfo& record, const std::string& guest_model) {
  return RerunBuilder(host).build(record, guest_model);
}

// A terminal acts on a control character that is pasted, even between quotes.
std::string shell_word(const std::string& text) { return as_shell_command({on_one_line(text)}); }

}  // namespace vpmu
