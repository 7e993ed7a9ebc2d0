// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/commands.hpp"

#include <fmt/core.h>

#include "harness/base/errors.hpp"
#include "harness/base/foreign_files.hpp"
#include "harness/base/process.hpp"
#include "harness/lab/boot/emulator.hpp"
#include "harness/lab/boot/lab_host.hpp"
#include "harness/lab/boot/terminal_relay.hpp"

namespace vpmu::lab {
namespace {

// KVM turns the mode off without a word, and an older kernel ignores the parameter.
constexpr const char* run_only_if_mediated = R"(
grep -qsx Y /sys/module/kvm_*/parameters/enable_mediated_pmu && exec "$@"
echo 'vpmucheck: in the lab host, KVM has the mediated PMU off' >&2
exit 2)";

Vendor vendor_for(const ExecRequest& request) {
  if (request.vendor) return *request.vendor;
  return required_vendor(request.options).value_or(Vendor::amd);
}

HostSpec host_spec_for(const ExecRequest& request) {
  check_files(request.options);
  for (const fs::path& file : request.files) {
    if (!fs::is_directory(file)) require_file(file, "file");
  }
  if (request.console) {
    refuse_to_replace(*request.console, request.files);
    refuse_to_replace(*request.console, {request.disk.value_or("")});
  }
  HostSpec spec = host_spec_for(request.options, vendor_for(request));
  spec.with_shell = true;
  spec.with_perf = request.command.front() == "perf" || request.terminal;
  spec.files = request.files;
  if (request.disk) {
    require_file(*request.disk, "disk image");
    spec.load.insert(spec.load.end(), {"sd_mod", "ata_piix", "crc32c_generic", "ext4"});
  }
  return spec;
}

}  // namespace

int exec_in_host(const ExecRequest& request) {
  const model::Config cpu = cpu_for(request.options, vendor_for(request), request.pebs_overshoots);
  if (request.pebs_overshoots && cpu.cpu.isolates_pebs) {
    throw SetupError("--pebs-overshoots does not suit {}, which isolates PEBS", cpu.cpu.name);
  }
  HostSpec spec = host_spec_for(request);
  Sysroot sysroot = resolve(spec);
  std::vector<std::string> command = request.command;

  // A program that the lab host lacks is taken from this machine.
  const fs::path name = command.front();
  const bool built_in =
      !name.has_parent_path() && (sysroot.has("/usr/bin" / name) || sysroot.has("/bin" / name));
  const auto program = find_program(name);
  if (program && !built_in && !sysroot.has(*program)) {
    command.front() = spec.files.emplace_back(*program);
    sysroot = resolve(spec);
  }

  if (request.options.mediated) {
    command.insert(command.begin(), {"/bin/sh", "-c", run_only_if_mediated, "sh"});
  }

  return run_in_lab_host(
      std::move(sysroot),
      {.emulator = emulator(request.options.emulator_source),
       .cpu = cpu,
       .cpus = request.cpus,
       .kernel_arguments = kernel_arguments_for(request.options, cpu.cpu),
       .disk = request.disk,
       .uses_snapshot = request.options.uses_snapshots(),
       .waits_for_gdb = request.options.gdb,
       .terminal = request.terminal,
       .command = command,
       .directory = fs::current_path(),
       .timeout = request.timeout,
       .on_output = [](std::string_view bytes) { write_all(STDOUT_FILENO, bytes); },
       .on_errors = [](std::string_view bytes) { write_all(STDERR_FILENO, bytes); },
       .on_console =
           [&](const std::string& text) {
             if (!request.console) return;
             spare_unless_marked(*request.console, console_mark);
             write_file(*request.console, text);
           }});
}

int shell_in_host(ExecRequest request) {
  const TerminalRelay relay;
  request.terminal = relay.socket_path();
  request.timeout = no_limit;
  request.command = {"sh", "-c", TerminalRelay::shell_script()};
  return exec_in_host(request);
}

int exec_emulator(const ExecRequest& request) {
  const libvirt::DomainSpec spec =
      emulated_machine(cpu_for_bare_model(request.options, vendor_for(request)));
  Command command{{"env"}};
  auto& line = command.arguments;
  for (const auto& [name, value] : spec.qemu_environment) {
    line.push_back(fmt::format("{}={}", name, value));
  }
  line.insert(line.end(), {emulator(request.options.emulator_source), "-nodefaults", "-display",
                           "none", "-cpu", spec.vm.cpu_model + ",pmu=on,check=off"});
  line.insert(line.end(), spec.qemu_arguments.begin(), spec.qemu_arguments.end());
  line.insert(line.end(), request.command.begin(), request.command.end());
  return Child(command, STDOUT_FILENO, STDERR_FILENO).wait(after(request.timeout));
}

}  // namespace vpmu::lab
