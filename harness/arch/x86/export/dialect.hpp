// SPDX-License-Identifier: GPL-2.0-or-later
// A Dialect holds what differs between the projects that a test can be exported to.
#pragma once

#include <functional>
#include <span>

#include "harness/arch/x86/export/needs.hpp"

namespace vpmu::exporting {

// A snippet goes into the test only if something uses its `name`. A later snippet may use an
// earlier one.
struct Snippet {
  std::string_view name;
  std::string_view code;
};

// GuestCode is the code that one vendor's guest runs.
struct GuestCode {
  Vendor vendor;
  std::string function;  // This function runs all of the code.
  Needs needs;
  PmuShape shape;
};

struct Dialect {
  std::string_view project;
  bool has_a_vmm;  // The test has a VMM of its own.
  // The project's library zeroes the counters and their selectors before the test starts.
  bool zeroes_counters;
  std::string_view irq_regs;  // This type replaces IRQ_REGS in a snippet.
  std::string_view includes;
  std::span<const Snippet> snippets;
  // Returns all that follows the guest's code. `uses` says whether that code contains a word.
  std::string (*ending)(const std::vector<GuestCode>& guests,
                        const std::function<bool(std::string_view)>& uses);
};

const Dialect& selftest_dialect();
const Dialect& unit_test_dialect();

// Returns the snippets that both projects' libraries can compile. They come after the dialect's
// own.
std::span<const Snippet> common_snippets();

}  // namespace vpmu::exporting
