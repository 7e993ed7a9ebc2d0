// SPDX-License-Identifier: GPL-2.0-or-later
// Steps as C. None has a branch of its own, since a counter would count that.
#include "harness/export/dialect.hpp"

namespace vpmu::exporting {

std::span<const Snippet> common_snippets() {
  static constexpr std::array snippets{
      Snippet{"X2APIC_MSR", R"(#define X2APIC_MSR(reg)		(APIC_BASE_MSR + ((reg) >> 4))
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
              R"c(#define CPUID_EDX_EAX(fep, leaf)					\
({									\
	u32 __a = (leaf), __c = 0, __d;					\
									\
	asm volatile(fep "cpuid" : "+a"(__a), "+c"(__c), "=d"(__d) :: "rbx"); \
	__a | ((u64)__d << 32);						\
})
)c"},
      Snippet{"halt_for", R"(/* The vCPU's thread sleeps inside KVM, and so is scheduled out. */
static __always_inline void halt_for(u64 microseconds)
{
	cli();
	wrmsr(X2APIC_MSR(APIC_TMICT), microseconds * 1000);
	safe_halt();
}

static void handle_timer(IRQ_REGS *regs)
{
	wrmsr(X2APIC_MSR(APIC_EOI), 0);
}

static void set_up_timer(void)
{
	wrmsr(X2APIC_MSR(APIC_TDCR), 0xb);	/* divide by 1 */
	wrmsr(X2APIC_MSR(APIC_LVTT), WAKE_VECTOR);
}
)"},
      Snippet{"count_pmis_anew", R"(#define PMI_STORM		1000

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

static void handle_pmi(IRQ_REGS *regs)
{
	handle_nmi(NULL);
	wrmsr(X2APIC_MSR(APIC_EOI), 0);
}

static __always_inline void count_pmis_anew(void (*handler)(void))
{
	WRITE_ONCE(on_pmi, handler);
	WRITE_ONCE(nr_pmis, 0);
}
)"}};
  return snippets;
}

}  // namespace vpmu::exporting
