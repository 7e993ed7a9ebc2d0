// SPDX-License-Identifier: GPL-2.0-or-later
// This header describes how a VM died, and holds the evidence.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>

namespace vpmu {

// `dead_qemu` stands for any VMM that could not go on.
enum class CauseOfDeath { hang, triple_fault, panic, dead_qemu, garbled_reply };

// Every death's evidence has this file.
inline constexpr const char* console_evidence = "console.txt";

// A VM stopped answering as it should. That is a failure of the system under test, and not of the
// harness.
class VmDied : public std::runtime_error {
 public:
  // The evidence maps a file's name to its content. It has the console and, where they could be
  // read, the domain XML and the registers.
  using Evidence = std::map<std::string, std::string>;

  VmDied(CauseOfDeath cause, const std::string& verdict, Evidence evidence)
      : std::runtime_error(verdict), cause_(cause), evidence_(std::move(evidence)) {}

  [[nodiscard]] CauseOfDeath cause() const { return cause_; }
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

 private:
  CauseOfDeath cause_;
  Evidence evidence_;
};

// Returns the verdict if a Linux console shows a panic. libvirt sees a panic only as a reset or an
// exit.
std::optional<std::string> linux_panic_in(const std::string& console);

}  // namespace vpmu
