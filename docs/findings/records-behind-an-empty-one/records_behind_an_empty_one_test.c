// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: when a vCPU is descheduled, the branch records that are older than an
 * empty one are lost.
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

#define X2APIC_MSR(reg)		(APIC_BASE_MSR + ((reg) >> 4))
#define WAKE_VECTOR		0xf8

/* The vCPU's thread sleeps inside KVM, and so is scheduled out. */
static __always_inline void halt_for(u64 microseconds)
{
	cli();
	wrmsr(X2APIC_MSR(APIC_TMICT), microseconds * 1000);
	safe_halt();
}

static void handle_timer(struct ex_regs *regs)
{
	wrmsr(X2APIC_MSR(APIC_EOI), 0);
}

static void set_up_timer(void)
{
	wrmsr(X2APIC_MSR(APIC_TDCR), 0xb);	/* divide by 1 */
	wrmsr(X2APIC_MSR(APIC_LVTT), WAKE_VECTOR);
}

static void test_intel(void)
{
	u64 val[1];

	enable_all_counters();

	wrmsr(MSR_IA32_DEBUGCTLMSR, 1);
	wrmsr(MSR_LBR_SELECT, 3);
	wrmsr(MSR_LBR_TOS, 1);
	wrmsr(MSR_LBR_NHM_FROM + 1, 0);
	wrmsr(MSR_LBR_NHM_FROM, 0x1234);
	halt_for(10000);
	val[0] = rdmsr(MSR_LBR_NHM_FROM);
	wrmsr(MSR_IA32_DEBUGCTLMSR, 0);

	check("rdmsr MSR_LBR_FROM0", val[0], 0x1234, 0x1234);
}

static void guest_code(void (*test)(void))
{
	x2apic_enable();
	set_up_timer();
	sti();
	test();
	GUEST_DONE();
}

static void set_up_intel(struct kvm_vcpu *vcpu)
{
	TEST_REQUIRE(kvm_get_feature_msr(MSR_IA32_PERF_CAPABILITIES) & PMU_CAP_LBR_FMT);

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
	vm_install_exception_handler(vm, WAKE_VECTOR, handle_timer);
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
