// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/debugger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/supervisor.hpp"

namespace vpmu::lab {

Debugger::Debugger() : folder_(make_scratch_folder("gdb")) {
  // Anyone who can reach the stub controls the emulated machine.
  fs::permissions(folder_, fs::perms::owner_all);
}

void Debugger::prepare(libvirt::DomainSpec& spec) const {
  spec.qemu_arguments.insert(
      spec.qemu_arguments.end(),
      {"-gdb", fmt::format("unix:{}/socket,server=on,wait=off", folder_.string())});
  spec.vm.kernel_arguments += " nokaslr";
}

std::string Debugger::instructions(const arch::Architecture& architecture, const Kernel& kernel,
                                   const std::string& sections) const {
  std::string script =
      fmt::format("set confirm off\nset architecture {}\n", architecture.names().gdb);
  // Only a build tree has the kernel's own symbols.
  if (const fs::path vmlinux = kernel.image.parent_path() / "../../../vmlinux";
      fs::exists(vmlinux)) {
    fs::create_symlink(fs::canonical(vmlinux), folder_ / "vmlinux");
    script += fmt::format("file {}/vmlinux\n", folder_.string());
  }
  for (const Module& module : kernel.modules)
    write_file(folder_ / (module.name + ".ko"), module.content);
  script += fmt::format("{}target remote {}/socket\n", commands_for_symbols(folder_, sections),
                        folder_.string());
  write_file(folder_ / "commands", script);
  return fmt::format(
      "the lab host has loaded KVM and is stopped. Attach, set breakpoints, and continue:\n    gdb "
      "-x {}/commands",
      folder_.string());
}

std::string commands_for_symbols(const fs::path& folder, const std::string& sections) {
  // Only plain words pass, because they come from the kernel under test, and gdb's commands can run
  // programs.
  const auto is_plain = [](const std::string& word) { return is_plain_path(word); };
  std::map<std::string, std::string> options;
  for (const std::string& line : split(sections, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() != 3 || !std::ranges::all_of(words, is_plain)) continue;
    // gdb would warn of each section that it does not load.
    if (words[1].starts_with(".init") || words[1].ends_with("tab")) continue;
    options[words[0]] += fmt::format(" -s {} {}", words[1], words[2]);
  }
  std::string commands;
  for (const auto& [module, places] : options)
    commands += fmt::format("add-symbol-file {}/{}.ko{}\n", folder.string(), module, places);
  return commands;
}

}  // namespace vpmu::lab
