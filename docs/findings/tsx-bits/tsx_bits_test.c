// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: on a host with TSX, a guest without it may set a selector's bits for
 * transactions.
 *
 * Written by vpmucheck export.
 */
#include "test_util.h"
#include "kvm_util.h"
#include "processor.h"
#include "apic.h"
#include "pmu.h"

static void enable_all_counters(void)
{
	u64 gp = BIT_ULL(this_cpu_property(X86_PROPERTY_PMU_NR_GP_COUNTERS)) - 1;
	u64 fixed = BIT_ULL(this_cpu_property(X86_PROPERTY_PMU_NR_FIXED_COUNTERS)) - 1;

	/* AMD has only general counters, which are enabled at RESET. */
	if (host_cpu_is_intel && this_cpu_property(X86_PROPERTY_PMU_VERSION) > 1)
		wrmsr(MSR_CORE_PERF_GLOBAL_CTRL, gp | (fixed << 32));
}

static void check(const char *what, u64 val, u64 min, u64 max)
{
	__GUEST_ASSERT(val >= min && val <= max,
		       "%s: wanted 0x%lx to 0x%lx, got 0x%lx", what, min, max, val);
}

static void test_intel(void)
{
	u64 vector[2];

	enable_all_counters();

	wrmsr(MSR_P6_EVNTSEL0 + 2, 0);
	vector[0] = wrmsr_safe(MSR_P6_EVNTSEL0 + 2, 0x100000000);
	vector[1] = wrmsr_safe(MSR_P6_EVNTSEL0 + 2, 0x200000000);

	check("wrmsr IA32_PERFEVTSEL2 0x100000000", vector[0], GP_VECTOR, GP_VECTOR);
	check("wrmsr IA32_PERFEVTSEL2 0x200000000", vector[1], GP_VECTOR, GP_VECTOR);
}

static void guest_code(void (*test)(void))
{
	x2apic_enable();
	sti();
	test();
	GUEST_DONE();
}

static void set_up_intel(struct kvm_vcpu *vcpu)
{
	TEST_REQUIRE(kvm_cpu_property(X86_PROPERTY_PMU_NR_GP_COUNTERS) >= 3);
	vcpu_clear_cpuid_feature(vcpu, X86_FEATURE_HLE);
	vcpu_clear_cpuid_feature(vcpu, X86_FEATURE_RTM);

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
