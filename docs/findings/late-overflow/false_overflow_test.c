// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: a running counter that is zeroed overflows falsely, after as many
 * events again.
 *
 * Written by vpmucheck export.
 */
#include "test_util.h"
#include "kvm_util.h"
#include "processor.h"
#include "apic.h"
#include "pmu.h"

#define APIC_LVTPC		0x340

static void check(const char *what, u64 val, u64 min, u64 max)
{
	__GUEST_ASSERT(val >= min && val <= max,
		       "%s: wanted 0x%lx to 0x%lx, got 0x%lx", what, min, max, val);
}

#define XAPIC(reg)		((u32 *)(0xfee00000ul + (reg)))
#define PMI_AS_VECTOR		0xf0

/* Each turn is the body, a DEC, and a JNZ that is its only other branch. */
#define LOOP(turns, body)						\
do {									\
	u64 __left = (turns);						\
									\
	asm volatile("1: " body "\n\tdec %0\n\tjnz 1b"			\
		     : "+r"(__left) :: "rax", "rbx", "rcx", "rdx", "memory"); \
} while (0)

/* KVM reuses a counter's perf event, so it matters what the counter last counted. */
static void clear_counter(u32 selector, u32 counter, u64 count_cycles)
{
	wrmsr_safe(selector, count_cycles);
	wrmsr_safe(selector, 0);
	wrmsr_safe(counter, 0);
}

static void clear_amd_pmu(void)
{
	bool has_core = this_cpu_has(X86_FEATURE_PERFCTR_CORE);
	bool has_v2 = this_cpu_has(X86_FEATURE_PERFMON_V2);
	u32 i, nr = has_core ? 6 : 4;

	WRITE_ONCE(*XAPIC(APIC_LVTPC), APIC_LVT_MASKED | PMI_AS_VECTOR);
	if (has_v2) {
		nr = this_cpu_property(X86_PROPERTY_NR_PERFCTR_CORE);
		wrmsr_safe(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, BIT_ULL(nr) - 1);
	}
	for (i = 0; i < nr; i++)
		clear_counter(has_core ? MSR_F15H_PERF_CTL + 2 * i : MSR_K7_EVNTSEL0 + i,
			      has_core ? MSR_F15H_PERF_CTR + 2 * i : MSR_K7_PERFCTR0 + i,
			      0x430076);
	if (has_v2)
		wrmsr_safe(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR, BIT_ULL(nr) - 1);
}

static void clear_intel_pmu(void)
{
	u32 i, nr = this_cpu_property(X86_PROPERTY_PMU_NR_GP_COUNTERS);
	u32 nr_fixed = this_cpu_property(X86_PROPERTY_PMU_NR_FIXED_COUNTERS);
	u64 all = (BIT_ULL(nr) - 1) | (BIT_ULL(nr_fixed) - 1) << 32;
	bool has_v2 = this_cpu_property(X86_PROPERTY_PMU_VERSION) > 1;

	WRITE_ONCE(*XAPIC(APIC_LVTPC), APIC_LVT_MASKED | PMI_AS_VECTOR);
	if (has_v2)
		wrmsr_safe(MSR_CORE_PERF_GLOBAL_CTRL, all);
	for (i = 0; i < nr; i++)
		clear_counter(MSR_P6_EVNTSEL0 + i, MSR_IA32_PERFCTR0 + i, 0x43003c);
	if (has_v2)
		wrmsr_safe(MSR_CORE_PERF_GLOBAL_OVF_CTRL, all);
}

#define PMI_STORM		1000

static u64 nr_pmis, earlier_pmis;
static void (*on_pmi)(void);

static void handle_nmi(struct ex_regs *regs)
{
	WRITE_ONCE(nr_pmis, nr_pmis + 1);
	if (on_pmi)
		on_pmi();

	if (nr_pmis >= PMI_STORM)
		WRITE_ONCE(*XAPIC(APIC_LVTPC), APIC_LVT_MASKED);
}

static void handle_pmi(struct ex_regs *regs)
{
	handle_nmi(NULL);
	WRITE_ONCE(*XAPIC(APIC_EOI), 0);
}

static __always_inline void count_pmis_anew(void (*handler)(void))
{
	earlier_pmis += READ_ONCE(nr_pmis);
	WRITE_ONCE(nr_pmis, 0);
	WRITE_ONCE(on_pmi, handler);
}

static void test_amd(void)
{
	u64 val[1];

	clear_amd_pmu();
	count_pmis_anew(NULL);

	WRITE_ONCE(*XAPIC(APIC_LVTPC), APIC_DM_NMI);
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c2);	/* branches, with a PMI */
	LOOP(10, "");
	wrmsr(MSR_F15H_PERF_CTR, 0);
	LOOP(100000, "");
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 0, 0);
}

static void test_intel(void)
{
	u64 val[1];

	clear_intel_pmu();
	count_pmis_anew(NULL);

	WRITE_ONCE(*XAPIC(APIC_LVTPC), APIC_DM_NMI);
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c4);	/* branches, with a PMI */
	LOOP(10, "");
	wrmsr(MSR_IA32_PMC0, 0);
	LOOP(100000, "");
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 0, 0);
}

static void guest_code(void (*test)(void))
{
	xapic_enable();
	sti();
	test();
	GUEST_DONE();
}

static void set_up_amd(struct kvm_vcpu *vcpu)
{
	TEST_REQUIRE(kvm_cpu_has(X86_FEATURE_PERFCTR_CORE));

	vcpu_args_set(vcpu, 1, test_amd);
}

static void set_up_intel(struct kvm_vcpu *vcpu)
{
	TEST_REQUIRE(kvm_cpu_property(X86_PROPERTY_PMU_NR_GP_COUNTERS) >= 1);
	TEST_REQUIRE(kvm_get_feature_msr(MSR_IA32_PERF_CAPABILITIES) & PMU_CAP_FW_WRITES);

	vcpu_args_set(vcpu, 1, test_intel);
}

int main(int argc, char *argv[])
{
	struct kvm_vcpu *vcpu;
	struct kvm_vm *vm;
	struct ucall uc;

	TEST_REQUIRE(kvm_is_pmu_enabled());

	vm = vm_create_with_one_vcpu(&vcpu, guest_code);
	virt_pg_map(vm, APIC_DEFAULT_GPA, APIC_DEFAULT_GPA);
	vm_install_exception_handler(vm, NMI_VECTOR, handle_nmi);
	vm_install_exception_handler(vm, PMI_AS_VECTOR, handle_pmi);

	if (host_cpu_is_intel)
		set_up_intel(vcpu);
	else
		set_up_amd(vcpu);

	for (;;) {
		vcpu_run(vcpu);
		TEST_ASSERT_KVM_EXIT_REASON(vcpu, KVM_EXIT_IO);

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
}
