// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: RDPMC gives the host's TSC and its time since boot, though the VMware
 * backdoor is off.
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

/* KVM reuses a counter's perf event, so it matters what the counter last counted. */
static void clear_counter(u32 selector, u32 counter, u64 count_cycles)
{
	wrmsr_safe(selector, count_cycles);
	wrmsr_safe(selector, 0);
	wrmsr_safe(counter, 0);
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

static void test_intel(void)
{
	u64 val[3] __maybe_unused;
	u64 vector[3];

	clear_intel_pmu();

	vector[0] = rdpmc_safe(0x10000, &val[0]);
	vector[1] = rdpmc_safe(0x10001, &val[1]);
	vector[2] = rdpmc_safe(0x10002, &val[2]);

	check("rdpmc 0x10000", vector[0], GP_VECTOR, GP_VECTOR);
	check("rdpmc 0x10001", vector[1], GP_VECTOR, GP_VECTOR);
	check("rdpmc 0x10002", vector[2], GP_VECTOR, GP_VECTOR);
}

static void guest_code(void (*test)(void))
{
	xapic_enable();
	sti();
	test();
	GUEST_DONE();
}

static void set_up_intel(struct kvm_vcpu *vcpu)
{
	vcpu_args_set(vcpu, 1, test_intel);
}

int main(int argc, char *argv[])
{
	struct kvm_vcpu *vcpu;
	struct kvm_vm *vm;
	struct ucall uc;

	TEST_REQUIRE(kvm_is_pmu_enabled());
	TEST_REQUIRE(host_cpu_is_intel);

	vm = vm_create_with_one_vcpu(&vcpu, guest_code);
	virt_pg_map(vm, APIC_DEFAULT_GPA, APIC_DEFAULT_GPA);
	set_up_intel(vcpu);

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
