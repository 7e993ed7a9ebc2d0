// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * KVM: the PMI of an overflow on the last instruction before a save is lost.
 * One of these programs overflows on the very instruction that exits to the
 * VMM, however many come before it.
 *
 * Written by vpmucheck export.
 */
#include "test_util.h"
#include "kvm_util.h"
#include "processor.h"
#include "apic.h"
#include "pmu.h"

#define APIC_LVTPC		0x340
#define VMM_PORT		0xe8

enum vmm_call { SAVE_AND_RESTORE, ALLOW_EVENTS, DENY_EVENTS };

/* A ucall would add branches, and many instructions. */
static __always_inline void call_vmm(enum vmm_call call, u64 events, u64 fixed)
{
	asm volatile("out %%eax, %[port]"
		     :: [port] "N"(VMM_PORT), "a"(call), "c"(events), "d"(fixed)
		     : "memory");
}

static struct kvm_vcpu *save_and_restore(struct kvm_vcpu *vcpu)
{
	struct kvm_x86_state *state = vcpu_save_state(vcpu);
	struct kvm_vm *vm = vcpu->vm;
	struct kvm_lapic_state lapic;

	vcpu_ioctl(vcpu, KVM_GET_LAPIC, &lapic);
	kvm_vm_release(vm);

	vcpu = vm_recreate_with_one_vcpu(vm);
	vcpu_sregs_set(vcpu, &state->sregs);
	vcpu_ioctl(vcpu, KVM_SET_LAPIC, &lapic);
	vcpu_load_state(vcpu, state);
	kvm_x86_state_cleanup(state);
	return vcpu;
}

/* Each 16 bits of @events hold an event select and its unit mask. */
static void set_filter(struct kvm_vm *vm, u32 action, u64 events, u32 fixed)
{
	struct kvm_pmu_event_filter *filter;

	filter = calloc(1, sizeof(*filter) + 4 * sizeof(filter->events[0]));
	TEST_ASSERT(filter, "Failed to allocate the event filter");

	filter->action = action;
	filter->fixed_counter_bitmap = fixed;
	for (; events; events >>= 16)
		filter->events[filter->nevents++] = events & 0xffff;

	vm_ioctl(vm, KVM_SET_PMU_EVENT_FILTER, filter);
	free(filter);
}

static struct kvm_vcpu *handle_vmm_call(struct kvm_vcpu *vcpu)
{
	static struct kvm_regs filter = { .rax = DENY_EVENTS };
	struct kvm_regs regs;

	vcpu_regs_get(vcpu, &regs);
	if ((u32)regs.rax == SAVE_AND_RESTORE)
		vcpu = save_and_restore(vcpu);
	else
		filter = regs;

	set_filter(vcpu->vm, (u32)filter.rax == ALLOW_EVENTS ? KVM_PMU_EVENT_ALLOW :
							       KVM_PMU_EVENT_DENY,
		   filter.rcx, filter.rdx);
	return vcpu;
}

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
#define BEFORE_OVERFLOW(n)	(BIT_ULL(48) - (n))
#define PMI_AS_VECTOR		0xf0

/* Each turn is the body, a DEC, and a JNZ that is its only other branch. */
#define LOOP(turns, body)						\
do {									\
	u64 __left = (turns);						\
									\
	asm volatile("1: " body "\n\tdec %0\n\tjnz 1b"			\
		     : "+r"(__left) :: "rax", "rbx", "rcx", "rdx", "memory"); \
} while (0)

#define PMI_STORM		1000

static u64 nr_pmis;
static void (*on_pmi)(void);

static void handle_nmi(struct ex_regs *regs)
{
	if (on_pmi)
		on_pmi();

	WRITE_ONCE(nr_pmis, nr_pmis + 1);
	if (nr_pmis >= PMI_STORM)
		wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_LVT_MASKED);
}

static void handle_pmi(struct ex_regs *regs)
{
	handle_nmi(NULL);
	wrmsr(X2APIC_MSR(APIC_EOI), 0);
}

static __always_inline void count_pmis_anew(void (*handler)(void))
{
	WRITE_ONCE(on_pmi, handler);
	WRITE_ONCE(nr_pmis, 0);
}

static void test_amd_1(void)
{
	enable_all_counters();
	count_pmis_anew(NULL);

	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_2_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_2(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_2_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(2));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_3_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_3(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_3_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(3));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_4_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_4(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_4_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(4));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_5_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_5(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_5_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(5));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_6_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_6(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_6_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(6));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_7_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_7(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_7_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(7));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd_8_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_amd_8(void)
{
	u64 val[1];

	count_pmis_anew(test_amd_8_on_pmi);

	wrmsr(MSR_F15H_PERF_CTR, BEFORE_OVERFLOW(8));
	wrmsr(MSR_F15H_PERF_CTL, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_F15H_PERF_CTL, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_amd(void)
{
	test_amd_1();
	test_amd_2();
	test_amd_3();
	test_amd_4();
	test_amd_5();
	test_amd_6();
	test_amd_7();
	test_amd_8();
}

static void test_intel_1(void)
{
	enable_all_counters();
	count_pmis_anew(NULL);

	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_2_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_2(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_2_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(2));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_3_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_3(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_3_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(3));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_4_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_4(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_4_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(4));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_5_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_5(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_5_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(5));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_6_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_6(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_6_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(6));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_7_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_7(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_7_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(7));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel_8_on_pmi(void)
{
	wrmsr(X2APIC_MSR(APIC_LVTPC), APIC_DM_NMI);
}

static void test_intel_8(void)
{
	u64 val[1];

	count_pmis_anew(test_intel_8_on_pmi);

	wrmsr(MSR_IA32_PMC0, BEFORE_OVERFLOW(8));
	wrmsr(MSR_P6_EVNTSEL0, 0x5300c0);	/* instructions, with a PMI */
	call_vmm(SAVE_AND_RESTORE, 0, 0);
	LOOP(100000, "");
	wrmsr(MSR_P6_EVNTSEL0, 0);
	val[0] = READ_ONCE(nr_pmis);

	check("count-pmis", val[0], 1, 1);
}

static void test_intel(void)
{
	test_intel_1();
	test_intel_2();
	test_intel_3();
	test_intel_4();
	test_intel_5();
	test_intel_6();
	test_intel_7();
	test_intel_8();
}

static void guest_code(void (*test)(void))
{
	x2apic_enable();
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
	vm_install_exception_handler(vm, NMI_VECTOR, handle_nmi);
	vm_install_exception_handler(vm, PMI_AS_VECTOR, handle_pmi);

	if (host_cpu_is_intel)
		set_up_intel(vcpu);
	else
		set_up_amd(vcpu);

	for (;;) {
		vcpu_run(vcpu);
		TEST_ASSERT_KVM_EXIT_REASON(vcpu, KVM_EXIT_IO);

		if (vcpu->run->io.port == VMM_PORT) {
			vcpu = handle_vmm_call(vcpu);
			continue;
		}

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
