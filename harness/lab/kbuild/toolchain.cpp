// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/kbuild/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "harness/base/process.hpp"

namespace vpmu::kbuild {
namespace {

// A compiler that is being worked on keeps its version, so its file counts too, as it does in
// ccache. `command` may have several words, such as "ccache gcc".
std::string identity_of_tool(const std::string& command) {
  std::vector<std::string> line = split(command, ' ');
  std::string files;
  for (const std::string& word : line) {
    if (const auto program = find_program(word)) {
      files += fmt::format("{} {} {}\n", program->string(), fs::file_size(*program),
                           fs::last_write_time(*program).time_since_epoch().count());
    }
  }
  if (line.empty() || !find_program(line.front())) return files + command;  // make reports this.
  line.emplace_back("--version");
  return files + run_command({.arguments = line, .environment = {{"LC_ALL", "C"}}}).output;
}

}  // namespace

std::string Toolchain::given_value_of(const std::string& name) const {
  std::string value;
  for (const std::string& word : variables_) {
    if (word.starts_with(name + '=')) value = word.substr(name.size() + 1);
  }
  return value;
}

std::string Toolchain::value_of(const std::string& name) const {
  const bool is_given = std::ranges::any_of(
      variables_, [&](const std::string& word) { return word.starts_with(name + '='); });
  const char* inherited = std::getenv(name.c_str());
  return is_given || inherited == nullptr ? given_value_of(name) : inherited;
}

// The Makefile sets CC and LD itself, so the environment cannot.
std::string Toolchain::tool(const std::string& variable, const std::string& gnu_name,
                            const std::string& llvm_name) const {
  if (std::string given = given_value_of(variable); !given.empty()) return given;
  const std::string llvm = value_of("LLVM");
  if (llvm.empty()) return value_of("CROSS_COMPILE") + gnu_name;
  if (llvm.ends_with('/')) return llvm + llvm_name;
  return llvm.starts_with('-') ? llvm_name + llvm : llvm_name;
}

std::string Toolchain::identity() const {
  return identity_of_tool(compiler()) + identity_of_tool(tool("AS", "as", "clang")) +
         identity_of_tool(tool("LD", "ld", "ld.lld"));
}

std::vector<std::string> kbuild_environment() {
  constexpr std::array starts{"KAFLAGS=", "KCFLAGS=", "KCPPFLAGS=",     "KRUSTFLAGS=",
                              "KBUILD_",  "KCONFIG_", "CROSS_COMPILE=", "LLVM"};
  std::vector<std::string> settings;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string_view text = *setting;
    if (std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); }))
      settings.emplace_back(text);
  }
  std::ranges::sort(settings);
  return settings;
}

}  // namespace vpmu::kbuild
