// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/lab_host.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/bytes.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/manifest.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/guest/vm/libvirt/domain.hpp"
#include "harness/lab/boot/boot_cache.hpp"
#include "harness/lab/boot/debugger.hpp"
#include "harness/lab/boot/emulator.hpp"
#include "vm-images/lab-emulator/patches/lab_file.h"
#include "vm-images/lab-host/frames.hpp"

namespace vpmu::lab {
namespace {

constexpr Seconds heartbeat_timeout = 90s;

libvirt::DomainSpec host_domain(const Boot& boot) {
  libvirt::DomainSpec spec = emulated_machine(boot.cpu);
  spec.qemu = boot.emulator;
  spec.vm.memory_mib = 1024;
  spec.vm.vcpus = boot.cpus;
  spec.channel = libvirt::Channel::second_serial_port;
  spec.survives_reset = false;
  if (boot.disk) spec.disk = fs::absolute(*boot.disk);
  if (boot.terminal) {
    spec.qemu_arguments.insert(spec.qemu_arguments.end(),
                               {"-chardev", "socket,id=terminal,path=" + boot.terminal->string(),
                                "-device", "isa-serial,chardev=terminal,index=2"});
  }
  // With these flags Linux would use REP MOVSB, which the emulator runs a byte at a time.
  spec.cpu_features = {{"erms", false}, {"fsrm", false}};
  if (boot.cpu.cpu.pmu.vendor == Vendor::amd) {
    spec.cpu_features.insert({{"svm", true}, {"npt", true}});
  } else {
    spec.cpu_features.insert({"vmx", true});
  }
  // Linux may refine its TSC rate by 1% after KVM has taken it. The emulator cannot scale the TSC,
  // so KVM must tolerate that, or a Linux guest's clock goes wrong and it hangs.
  spec.vm.kernel_arguments = fmt::format(
      "{} loglevel=5 hostname=lab kvm.force_emulation_prefix=1 kvm.tsc_tolerance_ppm=11000 "
      "kvm_intel.nested=0 {}",
      common_kernel_arguments, fmt::join(boot.kernel_arguments, " "));
  return spec;
}

void add_command(Sysroot& sysroot, const Boot& boot) {
  std::string command = boot.directory.string() + '\0';
  for (const std::string& argument : boot.command) command += argument + '\0';
  Image& image = boot.starts_early ? sysroot.initramfs : sysroot.extras;
  image.add_text(command_file, command);
  image.add_folder(boot.directory);
}

// Of all that the first half of a boot depends on.
std::optional<std::string> snapshot_name(const Sysroot& sysroot, Boot boot) {
  if (!boot.uses_snapshot || boot.disk || boot.terminal || boot.waits_for_gdb) return std::nullopt;
  if (boot.cpu.noise_seed) boot.cpu.noise_seed = 0;
  const std::vector<std::string> recipe{
      domain_xml(host_domain(boot), {}, false), sysroot.parts.at("kernel").hash,
      sysroot.initramfs.stamp(), stamp_of(boot.emulator), stamp_of(libexec("pmu-model.so")),
      to_text(libvirt::Connection::embedded()->libvirt_version()),
      // The lab host has measured this machine's TSC, so its snapshot suits no other machine.
      read_file("/proc/sys/kernel/random/boot_id")};
  return "snapshot-" + content_key(fmt::format("{}", fmt::join(recipe, "\n")));
}

// libvirt still probes again if KVM offers another CPUID than it did.
std::optional<std::string> probe_name(const Sysroot& sysroot, const Boot& boot) {
  if (boot.capability_cache == CapabilityCache::none) return std::nullopt;
  // What goes into a snapshot must suit every job.
  const bool goes_into_snapshot = boot.uses_snapshot && sysroot.initramfs.has(module_list);
  const Version linux_version = parse_version(sysroot.kernel.release).value_or(Version{});
  std::string recipe =
      fmt::format("{} {} {} {}.{} {}", sysroot.parts.at("qemu").hash,
                  sysroot.parts.at("libvirt").hash, boot.cpu.cpu.name, linux_version.parts[0],
                  linux_version.parts[1], fmt::join(boot.kernel_arguments, " "));
  if (boot.capability_cache == CapabilityCache::same_kvm || goes_into_snapshot) {
    recipe += sysroot.parts.at("kernel").hash;
    for (const Module& module : sysroot.kernel.modules) recipe += module.content;
  }
  return "probe-" + content_key(recipe);
}

class LabHost {
 public:
  LabHost(Sysroot sysroot, const Boot& boot)
      : sysroot_(std::move(sysroot)), boot_(boot), spec_(host_domain(boot)) {
    add_command(sysroot_, boot);
    snapshot_name_ = snapshot_name(sysroot_, boot);
    probe_name_ = probe_name(sysroot_, boot);
    if (const auto probe = probe_name_ ? find_in_boot_cache(*probe_name_) : std::nullopt) {
      Image& with_modules =
          sysroot_.initramfs.has(module_list) ? sysroot_.initramfs : sysroot_.extras;
      with_modules.add_text(probe_file, probe->text);
    }
    spec_.vm.kernel = sysroot_.kernel.image;
    if (!boot.waits_for_gdb) return;
    debugger_.emplace().prepare(spec_);
    sysroot_.extras.add_text(debugger_file, "");
  }

  int run() {
    if (const auto status = run_from_snapshot()) return *status;
    spec_.vm.initrd = make_scratch_folder("image") / "initramfs";
    sysroot_.initramfs.write(*spec_.vm.initrd);
    try {
      start(spec_);
    } catch (const VmmError& error) {
      throw SetupError("the lab host did not start: {}", error.what());
    }
    fs::remove(*spec_.vm.initrd);  // QEMU has opened or read it by now
    try {
      return relay_to_the_end();
    } catch (const VmDied& death) {
      report(death);
    }
  }

 private:
  void start(libvirt::DomainSpec spec) {
    const fs::path extras = make_scratch_folder("image") / "extras";
    sysroot_.extras.write(extras);
    spec.qemu_environment[LAB_FILE_VARIABLE] = extras;
    domain_ = std::make_unique<libvirt::Domain>(libvirt::Connection::embedded(), spec);
    fs::remove(extras);
  }

  // Returns nothing if there is no snapshot, or if the host does not get from it to its command. A
  // boot then shows whether the snapshot was to blame.
  std::optional<int> run_from_snapshot() {
    const auto snapshot = snapshot_name_ ? find_in_boot_cache(*snapshot_name_) : std::nullopt;
    if (!snapshot) return std::nullopt;
    libvirt::DomainSpec spec = spec_;
    spec.snapshot = {snapshot->rest.get(),
                     snapshot->text + "vpmucheck: restored from a snapshot taken here\n"};
    try {
      start(spec);
      begin_second_half();
      return relay_to_the_end();
    } catch (const VmmError&) {
      if (booted_) throw;
    } catch (const VmDied& death) {
      if (booted_) report(death);
    }
    domain_ = nullptr;
    return std::nullopt;
  }

  void begin_second_half() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    domain_->send(bytes_of(now));
  }

  void take_snapshot() {
    if (!snapshot_name_) return;
    keep_in_boot_cache(*snapshot_name_, domain_->console(),
                       [this](int fd) { return domain_->write_snapshot(fd); });
  }

  void take_piece_of_probe(const std::string& piece) {
    probe_ += piece;
    if (!piece.empty()) return;
    if (probe_name_) keep_in_boot_cache(*probe_name_, probe_);
    probe_.clear();
  }

  void stop_for_gdb(const std::string& sections) {
    domain_->pause();
    say(debugger_.value().invitation(sysroot_.kernel, sections));
    domain_->send("\n");  // which init reads once gdb lets it go on
  }

  int relay_frames() {
    const Seconds timeout = debugger_ ? no_limit : boot_.timeout;
    const Seconds heartbeat = debugger_ ? no_limit : heartbeat_timeout;
    for (Deadline deadline = after(timeout); Clock::now() < deadline;) {
      const Seconds silence = booted_ ? std::clamp<Seconds>(timeout, 30s, heartbeat) : heartbeat;
      const auto header = first_in<FrameHeader>(domain_->receive(sizeof(FrameHeader), silence));
      const std::string body = domain_->receive(header.size, heartbeat);
      if (header.kind != FrameKind::ready) booted_ = true;
      if (header.kind == FrameKind::heartbeat) continue;
      switch (header.kind) {
        case FrameKind::ready:
          take_snapshot();
          begin_second_half();
          break;
        case FrameKind::output: boot_.on_output(body); break;
        case FrameKind::errors: boot_.on_errors(body); break;
        case FrameKind::probe: take_piece_of_probe(body); break;
        case FrameKind::sections: stop_for_gdb(body); break;
        case FrameKind::cannot_start: throw SetupError("{}", body);
        case FrameKind::exited: return std::stoi(body);
        default:
          throw domain_->died(CauseOfDeath::garbled_reply, "garbled reply: not a frame of init's");
      }
      deadline = after(timeout);
    }
    throw domain_->died(
        CauseOfDeath::hang,
        fmt::format("hang: its command printed nothing for {:.0f} s", boot_.timeout.count()));
  }

  int relay_to_the_end() {
    try {
      const int status = relay_frames();
      boot_.on_console(console_mark + domain_->console());
      return status;
    } catch (const SetupError&) {
      boot_.on_console(console_mark + domain_->console());
      throw;
    }
  }

  [[noreturn]] void report(const VmDied& death) const {
    const std::string console = domain_->console();
    boot_.on_console(console_mark + console);
    const auto panic = linux_panic_in(console);
    const std::string cause = panic.value_or(death.what());
    if (!booted_) {
      say("the lab host's console ended with:\n" + last_lines(console, console_lines_shown));
      throw SetupError("the lab host's kernel {} did not boot: {}", sysroot_.kernel.release, cause);
    }
    throw VmDied(panic ? CauseOfDeath::panic : death.cause(), "the lab host died: " + cause,
                 death.evidence());
  }

  Sysroot sysroot_;
  const Boot& boot_;
  libvirt::DomainSpec spec_;
  std::optional<std::string> snapshot_name_;
  std::optional<std::string> probe_name_;
  std::optional<Debugger> debugger_;
  std::string probe_;  // as far as it has come
  std::unique_ptr<libvirt::Domain> domain_;
  bool booted_ = false;  // far enough to load KVM
};

}  // namespace

int run_in_lab_host(Sysroot sysroot, const Boot& boot) {
  return LabHost(std::move(sysroot), boot).run();
}

}  // namespace vpmu::lab
