// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: without the mediated PMU, a selector's GuestOnly and HostOnly bits are
 * dropped. The guest must be offered SVM.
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

static void test_amd(void)
{
	u64 val[3];

	clear_amd_pmu();

	wrmsr(MSR_F15H_PERF_CTL, 0x100004300c2);	/* branches */
	LOOP(100000, "");
	val[0] = rdmsr(MSR_F15H_PERF_CTR);
	val[1] = rdmsr(MSR_F15H_PERF_CTL);
	wrmsr(MSR_F15H_PERF_CTL, 0x20000000000);
	val[2] = rdmsr(MSR_F15H_PERF_CTL);

	check("rdmsr PERF_CTR0", val[0], 0, 0);
	check("rdmsr PERF_CTL0", val[1], 0x100004300c2, 0x100004300c2);
	check("rdmsr PERF_CTL0", val[2], 0x20000000000, 0x20000000000);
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

int main(int argc, char *argv[])
{
	struct kvm_vcpu *vcpu;
	struct kvm_vm *vm;
	struct ucall uc;

	TEST_REQUIRE(kvm_is_pmu_enabled());
	TEST_REQUIRE(host_cpu_is_amd_compatible);

	vm = vm_create_with_one_vcpu(&vcpu, guest_code);
	virt_pg_map(vm, APIC_DEFAULT_GPA, APIC_DEFAULT_GPA);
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
