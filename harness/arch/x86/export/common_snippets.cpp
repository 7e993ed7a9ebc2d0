// SPDX-License-Identifier: GPL-2.0-or-later
// These snippets implement steps in C. None has a branch of its own, since a counter would count
// it.
#include "harness/arch/x86/export/dialect.hpp"

namespace vpmu::exporting {

std::span<const Snippet> common_snippets() {
  static constexpr std::array snippets{
      Snippet{"XAPIC", R"(#define XAPIC(reg)		((u32 *)(0xfee00000ul + (reg)))
)"},
      Snippet{"BEFORE_OVERFLOW", R"(#define BEFORE_OVERFLOW(n)	(BIT_ULL(48) - (n))
)"},
      Snippet{"PMI_AS_VECTOR", R"(#define PMI_AS_VECTOR		0xf0
)"},
      Snippet{"WAKE_VECTOR", R"(#define WAKE_VECTOR		0xf8
)"},
      Snippet{"SCRATCH", R"(#define SCRATCH(offset)		((u64 *)&scratch[offset])

static u8 scratch[0x10000] __aligned(0x1000);
)"},
      Snippet{"LOOP",
              R"(/* Each turn is the body, a DEC, and a JNZ that is its only other branch. */
#define LOOP(turns, body)						\
do {									\
	u64 __left = (turns);						\
									\
	asm volatile("1: " body "\n\tdec %0\n\tjnz 1b"			\
		     : "+r"(__left) :: "rax", "rbx", "rcx", "rdx", "memory"); \
} while (0)
)"},
      Snippet{"read_pmc", R"(static __always_inline u64 read_pmc(u32 index)
{
	u32 a, d;

	asm volatile("rdpmc" : "=a"(a), "=d"(d) : "c"(index) : "memory");
	return a | ((u64)d << 32);
}
)"},
      Snippet{"emulated_read_pmc", R"(static __always_inline u64 emulated_read_pmc(u32 index)
{
	u32 a, d;

	asm volatile(KVM_FEP "rdpmc" : "=a"(a), "=d"(d) : "c"(index) : "memory");
	return a | ((u64)d << 32);
}
)"},
      Snippet{"emulated_rdmsr", R"(static __always_inline u64 emulated_rdmsr(u32 msr)
{
	u32 a, d;

	asm volatile(KVM_FEP "rdmsr" : "=a"(a), "=d"(d) : "c"(msr) : "memory");
	return a | ((u64)d << 32);
}
)"},
      Snippet{"emulated_wrmsr", R"(static __always_inline void emulated_wrmsr(u32 msr, u64 val)
{
	asm volatile(KVM_FEP "wrmsr"
		     :: "a"((u32)val), "d"((u32)(val >> 32)), "c"(msr) : "memory");
}
)"},
      Snippet{"CPUID_EDX_EAX",
              R"c(#define CPUID_EDX_EAX(fep, leaf, subleaf)				\
({									\
	u32 __a = (leaf), __c = (subleaf), __d;				\
									\
	asm volatile(fep "cpuid" : "+a"(__a), "+c"(__c), "=d"(__d) :: "rbx"); \
	__a | ((u64)__d << 32);						\
})
)c"},
      Snippet{"allow_user_rdpmc", R"(static __always_inline void allow_user_rdpmc(bool allowed)
{
	u64 cr4;

	asm volatile("mov %%cr4, %0" : "=r"(cr4));
	cr4 = (cr4 & ~X86_CR4_PCE) | (allowed * X86_CR4_PCE);
	asm volatile("mov %0, %%cr4" :: "r"(cr4) : "memory");
}
)"},
      Snippet{
          "clear_counter",
          R"(/* KVM reuses a counter's perf event, so it matters what the counter last counted. */
static void clear_counter(u32 selector, u32 counter, u64 count_cycles)
{
	wrmsr_safe(selector, count_cycles);
	wrmsr_safe(selector, 0);
	wrmsr_safe(counter, 0);
}
)"},
      Snippet{"clear_amd_pmu", R"(static void clear_amd_pmu(void)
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
)"},
      Snippet{"clear_intel_pmu", R"(static void clear_intel_pmu(void)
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
)"},
      Snippet{"halt_for", R"(/* The vCPU's thread sleeps inside KVM, and so is scheduled out. */
static __always_inline void halt_for(u64 microseconds)
{
	cli();
	WRITE_ONCE(*XAPIC(APIC_TMICT), microseconds * 1000);
	safe_halt();
}

static void handle_timer(IRQ_REGS *regs)
{
	WRITE_ONCE(*XAPIC(APIC_EOI), 0);
}

static void set_up_timer(void)
{
	WRITE_ONCE(*XAPIC(APIC_TDCR), 0xb);	/* divide by 1 */
	WRITE_ONCE(*XAPIC(APIC_LVTT), WAKE_VECTOR);
}
)"},
      Snippet{"count_pmis_anew", R"(#define PMI_STORM		1000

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

static void handle_pmi(IRQ_REGS *regs)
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
)"}};
  return snippets;
}

}  // namespace vpmu::exporting
