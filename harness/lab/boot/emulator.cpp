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

namespace vpmu::lab {
namespace {

std::vector<std::string> configure_line(const arch::EmulatorRecipe& recipe) {
  std::vector<std::string> line = recipe.configure_arguments;
  line.insert(line.begin(), "../configure");
  return line;
}

std::set<fs::path> hook_files() {
  require_file(libexec("lab-emulator/hooks.patch"), "emulator's patch");
  const fs::directory_iterator folder(libexec("lab-emulator"));
  return {begin(folder), end(folder)};
}

void add_hooks(const arch::EmulatorRecipe& recipe, const fs::path& tree) {
  for (const fs::path& file : hook_files()) {
    if (file.extension() == ".patch") {
      output_of({{"patch", "-p1", "--batch", "--input", file}, tree});
    } else if (file.filename() == "devices.mak") {
      fs::copy_file(file, tree / recipe.devices_file);
    } else {
      fs::copy_file(file, tree / recipe.hooks_folder / file.filename());
    }
  }
}

void build_step(Command command, Progress& progress, std::future<void>& other_work) {
  command.on_output = [&](std::string_view text) {
    if (other_work.valid() && other_work.wait_for(0s) == std::future_status::ready)
      other_work.get();
    // ninja prints lines such as "[12/1241] Compiling ...".
    std::istringstream line(last_lines(text, 1));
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

void build_emulator(const arch::Architecture& architecture,
                    const std::optional<fs::path>& source_tree, const fs::path& into,
                    const std::function<void()>& meanwhile) {
  const arch::EmulatorRecipe& recipe = architecture.emulator_recipe();
  const std::string& binary_name = architecture.qemu().binary;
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
  const fs::path tree = source_tree ? work : fetch_source("qemu", recipe.debian_release, work);
  Progress progress("building the lab emulator, which takes a few minutes, once");
  add_hooks(recipe, tree);
  const fs::path objects = tree / "lab-build";
  fs::create_directory(objects);
  std::future<void> other_work = std::async(std::launch::async, meanwhile);
  Command configure{configure_line(recipe), objects, 20min};
  configure.arguments.push_back("--cc=sh " + (tree / recipe.hooks_folder / "lab-cc").string());
  build_step(configure, progress, other_work);
  build_step({{"ninja", binary_name}, objects, 2h}, progress, other_work);
  fs::copy_file(objects / binary_name, into / binary_name);
  fs::remove_all(work);
}

}  // namespace

std::string cache_entry_of_emulator(const std::optional<fs::path>& source_tree,
                                    const arch::Architecture& architecture) {
  const arch::EmulatorRecipe& recipe = architecture.emulator_recipe();
  std::string inputs = fmt::format("{}", fmt::join(configure_line(recipe), " "));
  for (const fs::path& file : hook_files()) inputs += read_file(file);
  if (source_tree) {
    const std::string version = read_setting(*source_tree / "VERSION").value_or("");
    if (!version.starts_with(recipe.qemu_series + '.')) {
      throw SetupError("{} is not a source tree of QEMU {}", source_tree->string(),
                       recipe.qemu_series);
    }
    inputs += key_of_source_tree(*source_tree);
  }
  return "emulator-" + content_key(inputs);
}

fs::path emulator(const std::optional<fs::path>& source_tree,
                  const std::function<void()>& meanwhile, const arch::Architecture& architecture) {
  const auto fill = [&](const fs::path& into) {
    build_emulator(architecture, source_tree, into, meanwhile);
  };
  return cached(cache_entry_of_emulator(source_tree, architecture), fill) /
         architecture.qemu().binary;
}

std::optional<std::string> emulator_to_build(const std::optional<fs::path>& source_tree,
                                             const arch::Architecture& architecture) {
  if (is_cached(cache_entry_of_emulator(source_tree, architecture))) return std::nullopt;
  return "the lab emulator, to be built from " +
         (source_tree ? source_tree->string()
                      : "Debian's source of QEMU " + architecture.emulator_recipe().qemu_series);
}

libvirt::DomainSpec emulated_machine(const arch::LabCpuConfig& config, std::string_view cpu_model) {
  const arch::Architecture& architecture = arch::architecture_of(config.cpu);
  arch::EmulatorLaunch launch = architecture.emulator_launch(config, cpu_model);
  return {.vm = {.cpu_model = std::move(launch.cpu_model)},
          .accelerator = libvirt::Accelerator::tcg,
          .qemu_arguments = std::move(launch.arguments),
          .qemu_environment = std::move(launch.environment),
          .architecture = &architecture};
}

}  // namespace vpmu::lab
