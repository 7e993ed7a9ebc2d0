// SPDX-License-Identifier: GPL-2.0-or-later
// What differs between the projects that a test can be written for.
#pragma once

#include <functional>
#include <span>

#include "harness/arch/x86/export/needs.hpp"

namespace vpmu::exporting {

// Code that goes into the test only if something uses `name`. A later one may use an earlier one.
struct Snippet {
  std::string_view name;
  std::string_view code;
};

// One vendor's part of the test.
struct GuestCode {
  Vendor vendor;
  std::string function;  // runs all of it
  Needs needs;
  PmuShape shape;
};

struct Dialect {
  std::string_view project;
  bool has_a_vmm;             // of the test's own
  bool zeroes_counters;       // and their selectors, before the test starts
  std::string_view irq_regs;  // the type that stands for IRQ_REGS in a snippet
  std::string_view includes;
  std::span<const Snippet> snippets;
  // All that follows the guest's code. `uses` says whether that code has a word.
  std::string (*ending)(const std::vector<GuestCode>& parts,
                        const std::function<bool(std::string_view)>& uses);
};

const Dialect& selftest_dialect();
const Dialect& unit_test_dialect();

// Those that both projects' libraries can compile. They come after the dialect's own.
std::span<const Snippet> common_snippets();

}  // namespace vpmu::exporting
