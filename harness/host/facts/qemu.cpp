// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/host/facts/qemu.hpp"

#include <map>
#include <mutex>

#include "harness/arch/architecture.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/process.hpp"

namespace vpmu::host {
namespace {

// QEMU takes a second to start in a lab host, so its answers are cached.
Outcome ask_qemu_once(const std::vector<std::string>& line) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, Outcome> answers;
  const std::scoped_lock lock(mutex);
  if (!answers.contains(line))
    answers.emplace(line, run_command({.arguments = line, .errors = Stderr::apart}));
  return answers.at(line);
}

}  // namespace

Qemu Qemu::inspect(const std::optional<fs::path>& name) {
  const arch::QemuLayout& layout = arch::native().qemu();
  auto binary = find_program(name.value_or(layout.binary));
  // RHEL has only the second of these names. libvirt looks for both.
  for (const char* other : {"qemu-kvm", "/usr/libexec/qemu-kvm"}) {
    if (!binary && !name) binary = find_program(other);
  }
  if (!binary && name) throw SetupError("the QEMU {} is missing or not executable", name->string());
  if (!binary) throw SetupError("{} is not installed (Debian: {})", layout.binary, layout.package);

  constexpr std::string_view greeting = "QEMU emulator version ";
  const Outcome answer = ask_qemu_once({*binary, "--version"});
  const std::size_t found = answer.output.find(greeting);
  const auto version = found == std::string::npos
                           ? std::nullopt
                           : parse_version(answer.output.substr(found + greeting.size()));
  if (answer.status != 0 || !version) {
    throw SetupError("{} is not a working QEMU: --version gave status {} and '{}'",
                     binary->string(), answer.status,
                     last_lines(answer.output + answer.errors, 20));
  }
  return {*binary, *version};
}

std::vector<fs::path> Qemu::firmware_folders() const {
  const Outcome answer = ask_qemu_once({binary, "-L", "help"});
  if (answer.status != 0) {
    throw SetupError("{} -L help failed: {}", binary.string(),
                     last_lines(answer.output + answer.errors, 20));
  }
  const auto own = split(answer.output, '\n');
  std::vector<fs::path> folders(own.begin(), own.end());
  folders.emplace_back("/usr/share/qemu");
  for (const std::string& folder : arch::native().qemu().firmware_folders)
    folders.push_back(fs::path("/") / folder);
  return folders;
}

std::optional<fs::path> find_firmware(const std::vector<fs::path>& folders, std::string_view name) {
  for (const fs::path& folder : folders) {
    if (access((folder / name).c_str(), R_OK) == 0) return fs::canonical(folder / name);
  }
  return std::nullopt;
}

}  // namespace vpmu::host
