// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/boot/emulator.hpp"

#include <fmt/format.h>

#include <future>
#include <set>
#include <sstream>

#include "harness/base/cache.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/process.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/lab/boot/source_tree.hpp"
#include "harness/lab/debian/debian.hpp"
#include "vm-images/lab-emulator/pmu/lab_pmu_abi.h"

namespace vpmu::lab {
namespace {

constexpr const char* binary_name = "qemu-system-x86_64";
constexpr const char* hooks_folder = "target/i386";
// The hooks are a patch to QEMU 7.2, whatever stack runs on the emulator.
constexpr const char* release_with_the_source = "bookworm";

// The emulator never uses KVM. But where /dev/kvm works, libvirt distrusts what it has learnt of a
// QEMU without KVM, and probes it again several times for each domain.
const std::vector<std::string> configure_line{"../configure",
                                              "--target-list=x86_64-softmmu",
                                              "--without-default-features",
                                              "--without-default-devices",
                                              "--with-devices-x86_64=lab",
                                              "--with-git-submodules=ignore",
                                              "--enable-tcg",
                                              "--enable-fdt=system",
                                              "--enable-kvm",
                                              "--enable-trace-backends=nop",
                                              "--disable-docs",
                                              "--disable-werror",
                                              "--disable-debug-info",
                                              "--disable-qom-cast-debug",
                                              "--disable-stack-protector",
                                              "--disable-install-blobs",
                                              "--firmwarepath=/usr/share/qemu:/usr/share/seabios"};

std::set<fs::path> hook_files() {
  require_file(libexec("lab-emulator/hooks.patch"), "emulator's patch");
  const fs::directory_iterator folder(libexec("lab-emulator"));
  return {begin(folder), end(folder)};
}

void add_hooks(const fs::path& tree) {
  for (const fs::path& file : hook_files()) {
    if (file.extension() == ".patch") {
      output_of({{"patch", "-p1", "--batch", "--input", file}, tree});
    } else if (file.filename() == "devices.mak") {
      fs::copy_file(file, tree / "configs/devices/x86_64-softmmu/lab.mak");
    } else {
      fs::copy_file(file, tree / hooks_folder / file.filename());
    }
  }
}

void build_step(Command command, Progress& progress, std::future<void>& other_work) {
  command.on_output = [&](std::string_view text) {
    if (other_work.valid() && other_work.wait_for(0s) == std::future_status::ready)
      other_work.get();
    std::istringstream line(last_lines(text, 1));  // such as "[12/1241] Compiling ..."
    unsigned done = 0;
    unsigned all = 0;
    if (line.get() != '[' || !(line >> done) || line.get() != '/' || !(line >> all)) return;
    progress.update(fmt::format("file {} of {}", done, all), static_cast<double>(done) / all);
  };
  const Outcome outcome = run_command(command);
  if (outcome.status == 0) return;
  const fs::path log = cache_folder() / "emulator-build.log";
  write_file(log, outcome.output);
  throw SetupError("the lab emulator did not build; see {}", log.string());
}

void build(const std::optional<fs::path>& source_tree, const fs::path& into,
           const std::function<void()>& meanwhile) {
  for (const char* tool : {"cc", "make", "meson", "ninja", "patch", "pkg-config"}) {
    if (!find_program(tool))
      throw SetupError("building the lab emulator needs {}; install it", tool);
  }
  // QEMU refuses to be built in a path with a space.
  const fs::path work = is_plain_path(into) ? into / "work" : make_scratch_folder("emulator");
  fs::create_directory(work);
  if (source_tree) {
    fs::copy(*source_tree, work, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  const fs::path tree = source_tree ? work : fetch_source("qemu", release_with_the_source, work);
  Progress progress("building the lab emulator, which takes a few minutes, once");
  add_hooks(tree);
  const fs::path objects = tree / "lab-build";
  fs::create_directory(objects);
  std::future<void> other_work = std::async(std::launch::async, meanwhile);
  Command configure{configure_line, objects, 20min};
  configure.arguments.push_back("--cc=sh " + (tree / hooks_folder / "lab-cc").string());
  build_step(configure, progress, other_work);
  build_step({{"ninja", binary_name}, objects, 2h}, progress, other_work);
  fs::copy_file(objects / binary_name, into / binary_name);
  fs::remove_all(work);
}

}  // namespace

std::string cache_entry_of_emulator(const std::optional<fs::path>& source_tree) {
  std::string recipe = fmt::format("{}", fmt::join(configure_line, " "));
  for (const fs::path& file : hook_files()) recipe += read_file(file);
  if (source_tree) {
    const std::string version = read_setting(*source_tree / "VERSION").value_or("");
    if (!version.starts_with("7.2.")) {
      throw SetupError("{} is not a source tree of QEMU 7.2", source_tree->string());
    }
    recipe += key_of_source_tree(*source_tree);
  }
  return "emulator-" + content_key(recipe);
}

fs::path emulator(const std::optional<fs::path>& source_tree,
                  const std::function<void()>& meanwhile) {
  const auto fill = [&](const fs::path& into) { build(source_tree, into, meanwhile); };
  return cached(cache_entry_of_emulator(source_tree), fill) / binary_name;
}

std::optional<std::string> emulator_to_build(const std::optional<fs::path>& source_tree) {
  if (is_cached(cache_entry_of_emulator(source_tree))) return std::nullopt;
  return fmt::format("the lab emulator, to be built from {}",
                     source_tree ? source_tree->string() : "Debian's source of QEMU 7.2");
}

libvirt::DomainSpec emulated_machine(const model::Config& config, std::string_view cpu_model) {
  require_file(libexec("pmu-model.so"), "PMU model");
  const model::CpuProfile& cpu = config.cpu;
  if (cpu_model.empty()) cpu_model = cpu.qemu_model;
  libvirt::DomainSpec spec{.vm = {.cpu_model = std::string(cpu_model)},
                           .accelerator = libvirt::Accelerator::tcg,
                           .qemu_environment = {{LAB_PMU_LIBRARY_VARIABLE, libexec("pmu-model.so")},
                                                {LAB_PMU_CONFIG_VARIABLE, to_text(config)}}};
  const auto set = [&](std::string_view property, const auto& value) {
    spec.qemu_arguments.insert(spec.qemu_arguments.end(),
                               {"-global", fmt::format("x86_64-cpu.{}={}", property, value)});
  };
  const bool is_amd = cpu.pmu.vendor == Vendor::amd;
  set("vendor", is_amd ? "AuthenticAMD" : "GenuineIntel");
  if (cpu_model == cpu.qemu_model) {
    set("family", cpu.family);
    set("model", cpu.model);
    set("stepping", cpu.stepping);
    if (!cpu.brand.empty()) set("model-id", cpu.brand);
  }
  if (is_amd && cpu.pmu.has_global_control()) set("xlevel", leaf::amd_pmu);
  return spec;
}

}  // namespace vpmu::lab
