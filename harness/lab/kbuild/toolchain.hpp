// SPDX-License-Identifier: GPL-2.0-or-later
// This file identifies the programs and the environment with which Linux's Makefile builds.
#pragma once

#include <string>
#include <vector>

namespace vpmu::kbuild {

// This class chooses tools by the rules of the kernel's Documentation/kbuild/llvm.rst.
class Toolchain {
 public:
  // `variables` are those of make's command line, such as "LLVM=-19".
  explicit Toolchain(std::vector<std::string> variables) : variables_(std::move(variables)) {}

  [[nodiscard]] bool is_llvm() const { return !value_of("LLVM").empty(); }
  [[nodiscard]] std::string compiler() const { return tool("CC", "gcc", "clang"); }

  // Returns a text that changes when the compiler, the assembler or the linker does.
  [[nodiscard]] std::string identity() const;

 private:
  [[nodiscard]] std::string given_value_of(const std::string& name) const;
  [[nodiscard]] std::string value_of(const std::string& name) const;
  [[nodiscard]] std::string tool(const std::string& variable, const std::string& gnu_name,
                                 const std::string& llvm_name) const;

  std::vector<std::string> variables_;
};

// Returns the environment variables that affect the Makefile's build, as sorted NAME=VALUE strings.
std::vector<std::string> kbuild_environment();

}  // namespace vpmu::kbuild
