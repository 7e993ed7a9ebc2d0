// SPDX-License-Identifier: GPL-2.0-or-later
// This dialect writes a test for tools/testing/selftests/kvm/x86 of Linux 7.3.
#include <fmt/core.h>

#include "harness/arch/x86/export/dialect.hpp"

namespace vpmu::exporting {
namespace {

constexpr std::array selftest_snippets{
    Snippet{"APIC_LVTPC", R"(#define APIC_LVTPC		0x340
)"},
    Snippet{"VMM_PORT", R"(#define VMM_PORT		0xe8

enum vmm_call { SAVE_AND_RESTORE, ALLOW_EVENTS, DENY_EVENTS };

/* A ucall would add branches, and many instructions. */
static __always_inline void call_vmm(enum vmm_call call, u64 events, u64 fixed)
{
	asm volatile("out %%eax, %[port]"
		     :: [port] "N"(VMM_PORT), "a"(call), "c"(events), "d"(fixed)
		     : "memory");
}
)"},
    Snippet{"call_vmm", R"(static struct kvm_pmu_event_filter *filter;

/* Each 16 bits of @events hold an event select and its unit mask. */
static void set_filter(struct kvm_vm *vm, bool allow, u64 events, u32 fixed)
{
	free(filter);
	filter = calloc(1, sizeof(*filter) + 4 * sizeof(filter->events[0]));
	TEST_ASSERT(filter, "Failed to allocate the event filter");

	filter->action = allow ? KVM_PMU_EVENT_ALLOW : KVM_PMU_EVENT_DENY;
	filter->fixed_counter_bitmap = fixed;
	for (; events; events >>= 16)
		filter->events[filter->nevents++] = events & 0xffff;

	vm_ioctl(vm, KVM_SET_PMU_EVENT_FILTER, filter);
}

static struct kvm_vcpu *save_and_restore(struct kvm_vcpu *vcpu)
{
	struct kvm_x86_state *state = vcpu_save_state(vcpu);
	struct kvm_vm *vm = vcpu->vm;
	struct kvm_lapic_state lapic;

	vcpu_ioctl(vcpu, KVM_GET_LAPIC, &lapic);
	kvm_vm_release(vm);

	vcpu = vm_recreate_with_one_vcpu(vm);
	if (filter)
		vm_ioctl(vm, KVM_SET_PMU_EVENT_FILTER, filter);
	vcpu_sregs_set(vcpu, &state->sregs);
	vcpu_ioctl(vcpu, KVM_SET_LAPIC, &lapic);
	vcpu_load_state(vcpu, state);
	kvm_x86_state_cleanup(state);
	return vcpu;
}

static struct kvm_vcpu *handle_vmm_call(struct kvm_vcpu *vcpu)
{
	struct kvm_regs regs;

	vcpu_regs_get(vcpu, &regs);
	if ((u32)regs.rax == SAVE_AND_RESTORE)
		return save_and_restore(vcpu);

	set_filter(vcpu->vm, (u32)regs.rax == ALLOW_EVENTS, regs.rcx, regs.rdx);
	return vcpu;
}
)"},
    Snippet{"wrmsr_safe_fep", R"(static __always_inline u8 wrmsr_safe_fep(u32 msr, u64 val)
{
	return kvm_asm_safe_fep("wrmsr", "a"(val & -1u), "d"(val >> 32), "c"(msr));
}
)"},
    Snippet{"check", R"(static void check(const char *what, u64 val, u64 min, u64 max)
{
	__GUEST_ASSERT(val >= min && val <= max,
		       "%s: wanted 0x%lx to 0x%lx, got 0x%lx", what, min, max, val);
}
)"}};

std::string requirements_of(const GuestCode& guest) {
  const Needs& needs = guest.needs;
  const bool is_amd = by_vendor(guest.vendor, true, false);
  std::string code;
  const auto require = [&](bool is_needed, const std::string& condition) {
    if (is_needed) code += fmt::format("\tTEST_REQUIRE({});\n", condition);
  };
  const auto property = [](const char* name, const char* relation, unsigned value) {
    return fmt::format("kvm_cpu_property(X86_PROPERTY_PMU_{}) {} {}", name, relation, value);
  };
  const auto capability = [](const char* bits) {
    return fmt::format("kvm_get_feature_msr(MSR_IA32_PERF_CAPABILITIES) & {}", bits);
  };
  require(needs.forced_emulation, "is_forced_emulation_enabled");
  require(needs.of_pmu.contains(PmuNeed::global_control),
          is_amd ? "kvm_cpu_has(X86_FEATURE_PERFMON_V2)" : property("VERSION", ">", 1));
  require(is_amd && needs.core_counters, "kvm_cpu_has(X86_FEATURE_PERFCTR_CORE)");
  if (is_amd) return code;
  require(needs.general_counters > 0, property("NR_GP_COUNTERS", ">=", needs.general_counters));
  require(needs.most_general_counters && !guest.shape.counters,
          property("NR_GP_COUNTERS", "<=", needs.most_general_counters.value_or(0)));
  require(needs.fixed_counters > 0, property("NR_FIXED_COUNTERS", ">=", needs.fixed_counters));
  require(needs.full_width_writes, capability("PMU_CAP_FW_WRITES"));
  require(needs.of_pmu.contains(PmuNeed::lbr), capability("PMU_CAP_LBR_FMT"));
  require(needs.of_pmu.contains(PmuNeed::pebs), capability("GENMASK_ULL(11, 10)") + " /* PEBS */");
  return code;
}

std::string shaping_of(const GuestCode& guest) {
  const PmuShape& shape = guest.shape;
  std::string code;
  const auto set = [&](const char* property, PmuShape::Number value) {
    if (value)
      code +=
          fmt::format("\tvcpu_set_cpuid_property(vcpu, X86_PROPERTY_{}, {});\n", property, *value);
  };
  const auto clear = [&](const char* feature) {
    code += fmt::format("\tvcpu_clear_cpuid_feature(vcpu, X86_FEATURE_{});\n", feature);
  };
  if (by_vendor(guest.vendor, true, false)) {
    const bool is_version_1 = shape.version.value_or(2) < 2;
    if (is_version_1) clear("PERFMON_V2");
    if (is_version_1 && shape.counters.value_or(amd::core_counters) < amd::core_counters)
      clear("PERFCTR_CORE");
    if (is_version_1 || !shape.counters) return code;
    code += "\tTEST_REQUIRE(kvm_cpu_has(X86_FEATURE_PERFMON_V2));\n";
    set("NR_PERFCTR_CORE", shape.counters);
    return code;
  }
  set("PMU_VERSION", shape.version);
  set("PMU_NR_GP_COUNTERS", shape.counters);
  set("PMU_GP_COUNTERS_BIT_WIDTH", shape.width);
  set("PMU_NR_FIXED_COUNTERS", shape.fixed_counters);
  set("PMU_FIXED_COUNTERS_BIT_WIDTH", shape.fixed_width);
  if (shape.hidden_events) {
    code +=
        fmt::format("\tvcpu_get_cpuid_entry(vcpu, 0xa)->ebx |= {:#x};\n\tvcpu_set_cpuid(vcpu);\n",
                    *shape.hidden_events);
  }
  if (shape.tsx == 0U) {
    clear("HLE");
    clear("RTM");
  }
  if (shape.capabilities || shape.version == 0U) {
    code += fmt::format(
        "\tvcpu_set_msr(vcpu, MSR_IA32_PERF_CAPABILITIES,\n"
        "\t\t     kvm_get_feature_msr(MSR_IA32_PERF_CAPABILITIES) & {:#x});\n",
        bits_if(shape.version != 0U, shape.capabilities.value_or(0)));
  }
  return code;
}

std::string main_loop(const std::function<bool(std::string_view)>& uses) {
  std::string other_ports;
  if (uses("call_vmm"))
    other_ports += R"(
		if (vcpu->run->io.port == VMM_PORT) {
			vcpu = handle_vmm_call(vcpu);
			continue;
		}
)";
  if (uses("$0x80"))
    other_ports += R"(
		if (vcpu->run->io.port == 0x80)
			continue;
)";
  return R"(	for (;;) {
		vcpu_run(vcpu);
		TEST_ASSERT_KVM_EXIT_REASON(vcpu, KVM_EXIT_IO);
)" + other_ports +
         R"(
		switch (get_ucall(vcpu, &uc)) {
		case UCALL_ABORT:
			REPORT_GUEST_ASSERT(uc);
		case UCALL_DONE:
			kvm_vm_free(vm);
			return 0;
		default:
			TEST_FAIL("Unexpected ucall: %lu", uc.cmd);
		}
	}
)";
}

std::string selftest_ending(const std::vector<GuestCode>& guests,
                            const std::function<bool(std::string_view)>& uses) {
  std::string code = "static void guest_code(void (*test)(void))\n{\n\txapic_enable();\n";
  if (uses("halt_for")) code += "\tset_up_timer();\n";
  code += "\tsti();\n\ttest();\n\tGUEST_DONE();\n}\n\n";
  for (const GuestCode& guest : guests) {
    const std::string set_up = requirements_of(guest) + shaping_of(guest);
    code += fmt::format(
        "static void set_up_{}(struct kvm_vcpu *vcpu)\n{{\n{}{}\tvcpu_args_set(vcpu, 1, "
        "{});\n}}\n\n",
        name_of(guest.vendor), set_up, set_up.empty() ? "" : "\n", guest.function);
  }
  code += R"(int main(int argc, char *argv[])
{
	struct kvm_vcpu *vcpu;
	struct kvm_vm *vm;
	struct ucall uc;

	TEST_REQUIRE(kvm_is_pmu_enabled());
)";
  if (guests.size() == 1) {
    code += fmt::format("\tTEST_REQUIRE(host_cpu_is_{});\n",
                        by_vendor(guests.front().vendor, "amd_compatible", "intel"));
  }
  code += "\n\tvm = vm_create_with_one_vcpu(&vcpu, guest_code);\n";
  code += "\tvirt_pg_map(vm, APIC_DEFAULT_GPA, APIC_DEFAULT_GPA);\n";
  const auto install = [&](const char* vector, const char* handler) {
    code += fmt::format("\tvm_install_exception_handler(vm, {}, {});\n", vector, handler);
  };
  if (uses("count_pmis_anew")) install("NMI_VECTOR", "handle_nmi");
  if (uses("count_pmis_anew")) install("PMI_AS_VECTOR", "handle_pmi");
  if (uses("halt_for")) install("WAKE_VECTOR", "handle_timer");
  code +=
      guests.size() == 1
          ? fmt::format("\tset_up_{}(vcpu);\n", name_of(guests.front().vendor))
          : "\n\tif (host_cpu_is_intel)\n\t\tset_up_intel(vcpu);\n\telse\n\t\tset_up_amd(vcpu);\n";
  return code + '\n' + main_loop(uses) + "}\n";
}

}  // namespace

const Dialect& selftest_dialect() {
  static constexpr Dialect dialect{.project = "a KVM selftest",
                                   .has_a_vmm = true,
                                   .zeroes_counters = false,
                                   .irq_regs = "struct ex_regs",
                                   .includes = R"(#include "test_util.h"
#include "kvm_util.h"
#include "processor.h"
#include "apic.h"
#include "pmu.h"
)",
                                   .snippets = selftest_snippets,
                                   .ending = selftest_ending};
  return dialect;
}

}  // namespace vpmu::exporting
