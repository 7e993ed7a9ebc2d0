// SPDX-License-Identifier: GPL-2.0-or-later
// This dialect writes a test for the folder x86 of kvm-unit-tests.
#include <fmt/core.h>

#include "harness/arch/x86/export/dialect.hpp"

namespace vpmu::exporting {
namespace {

constexpr std::array unit_test_snippets{
    Snippet{"__aligned", R"(#define __aligned(n)		__attribute__((aligned(n)))
)"},
    Snippet{"__maybe_unused", R"(#define __maybe_unused		__attribute__((unused))
)"},
    Snippet{"rdmsr_safe_fep", R"(#define rdmsr_safe_fep		rdmsr_fep_safe
)"},
    Snippet{"wrmsr_safe_fep", R"(#define wrmsr_safe_fep		wrmsr_fep_safe
)"},
    Snippet{"rdpmc_safe_fep",
            R"(#define rdpmc_safe_fep(idx, val) __rdreg64_safe(KVM_FEP, "rdpmc", idx, val)
)"},
    Snippet{"X86_FEATURE_PERFMON_V2", R"(#define X86_FEATURE_PERFMON_V2	X86_FEATURE_AMD_PMU_V2
)"},
    Snippet{"check", R"(static void check(const char *what, u64 val, u64 min, u64 max)
{
	report(val >= min && val <= max, "%s: wanted %#lx to %#lx, got %#lx",
	       what, min, max, val);
}
)"}};

std::vector<std::string> conditions_of(const Needs& needs, Vendor vendor) {
  std::vector<std::string> conditions;
  const auto require = [&](bool is_needed, const std::string& condition) {
    if (is_needed) conditions.push_back(condition);
  };
  require(needs.forced_emulation, "is_fep_available");
  require(needs.of_pmu.contains(PmuNeed::global_control), "this_cpu_has_perf_global_ctrl()");
  require(vendor == Vendor::amd && needs.core_counters, "this_cpu_has(X86_FEATURE_PERFCTR_CORE)");
  require(needs.general_counters > 0,
          fmt::format("pmu.nr_gp_counters >= {}", needs.general_counters));
  require(needs.most_general_counters.has_value(),
          fmt::format("pmu.nr_gp_counters <= {}", needs.most_general_counters.value_or(0)));
  require(needs.fixed_counters > 0,
          fmt::format("pmu.nr_fixed_counters >= {}", needs.fixed_counters));
  require(needs.full_width_writes, "pmu_has_full_writes()");
  require(needs.of_pmu.contains(PmuNeed::lbr), "pmu_lbr_version()");
  require(needs.of_pmu.contains(PmuNeed::pebs), "pmu_pebs_format() >= 4");
  return conditions;
}

std::string unit_test_ending(const std::vector<GuestCode>& guests,
                             const std::function<bool(std::string_view)>& uses) {
  std::string code = R"(#define REQUIRE(condition)						\
do {									\
	if (!(condition)) {						\
		report_skip("needs " #condition);			\
		exit(report_summary());					\
	}								\
} while (0)

int main(int ac, char **av)
{
	REQUIRE(this_cpu_has_pmu());
)";
  if (guests.size() == 1)
    code += fmt::format("\tREQUIRE({}pmu.is_intel);\n", by_vendor(guests.front().vendor, "!", ""));
  code += "\n\treset_apic();\n";
  if (uses("count_pmis_anew"))
    code +=
        "\thandle_exception(NMI_VECTOR, handle_nmi);\n\thandle_irq(PMI_AS_VECTOR, "
        "handle_pmi);\n";
  if (uses("halt_for")) code += "\thandle_irq(WAKE_VECTOR, handle_timer);\n\tset_up_timer();\n";
  code += "\tsti();\n\n";
  const std::string indent = guests.size() == 1 ? "\t" : "\t\t";
  for (const GuestCode& guest : guests) {
    if (guests.size() > 1)
      code += by_vendor(guest.vendor, "\tif (!pmu.is_intel) {\n", "\t} else {\n");
    for (const std::string& condition : conditions_of(guest.needs, guest.vendor))
      code += fmt::format("{}REQUIRE({});\n", indent, condition);
    code += fmt::format("{}{}();\n", indent, guest.function);
  }
  if (guests.size() > 1) code += "\t}\n";
  if (!uses("check")) code += "\treport_pass(\"no step faults\");\n";
  return code + "\n\treturn report_summary();\n}\n";
}

}  // namespace

const Dialect& unit_test_dialect() {
  static constexpr Dialect dialect{.project = "kvm-unit-tests",
                                   .has_a_vmm = false,
                                   .zeroes_counters = true,
                                   .irq_regs = "isr_regs_t",
                                   .includes = R"(#include "libcflat.h"
#include "bitops.h"
#include "x86/apic.h"
#include "x86/desc.h"
#include "x86/isr.h"
#include "x86/msr.h"
#include "x86/pmu.h"
#include "x86/processor.h"
)",
                                   .snippets = unit_test_snippets,
                                   .ending = unit_test_ending};
  return dialect;
}

}  // namespace vpmu::exporting
