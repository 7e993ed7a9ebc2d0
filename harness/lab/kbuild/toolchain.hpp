// SPDX-License-Identifier: GPL-2.0-or-later
// The programs and the environment with which Linux's Makefile builds.
#pragma once

#include <string>
#include <vector>

namespace vpmu::kbuild {

// It follows the kernel's Documentation/kbuild/llvm.rst.
class Toolchain {
 public:
  // `variables` are those of make's command line, such as "LLVM=-19".
  explicit Toolchain(std::vector<std::string> variables) : variables_(std::move(variables)) {}

  [[nodiscard]] bool is_llvm() const { return !value_of("LLVM").empty(); }
  [[nodiscard]] std::string compiler() const { return tool("CC", "gcc", "clang"); }

  // A text that changes when the compiler, the assembler or the linker does.
  [[nodiscard]] std::string identity() const;

 private:
  [[nodiscard]] std::string given_value_of(const std::string& name) const;
  [[nodiscard]] std::string value_of(const std::string& name) const;
  [[nodiscard]] std::string tool(const std::string& variable, const std::string& gnu_name,
                                 const std::string& llvm_name) const;

  std::vector<std::string> variables_;
};

// Those of this process's variables that change what the Makefile builds, as sorted NAME=VALUE.
std::vector<std::string> kbuild_environment();

}  // namespace vpmu::kbuild
