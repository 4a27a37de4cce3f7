/* SPDX-License-Identifier: MIT */
/* The registers of PMUv3. Interrupts are masked around every access. */
#pragma once

#include <perf/base.h>

#define pmuv3_read(name)                                           \
	({                                                         \
		u64 value_;                                        \
                                                                   \
		__asm__ volatile("mrs %0, " #name : "=r"(value_)); \
		value_;                                            \
	})
#define pmuv3_write(name, value) __asm__ volatile("msr " #name ", %x0" : : "rZ"((u64)(value)))
#define pmuv3_isb()		 __asm__ volatile("isb" : : : "memory")

#define PMCR_E	     (1U << 0) /* counters that are enabled count */
#define PMCR_P	     (1U << 1) /* zeroes the event counters */
#define PMCR_C	     (1U << 2) /* zeroes the cycle counter */
#define PMCR_LC	     (1U << 6) /* the cycle counter overflows at 64 bits */
#define PMCR_LP	     (1U << 7) /* so do the event counters */
#define PMCR_N(pmcr) ((pmcr) >> 11 & 0x1f)

#define PMEVTYPER_EVENT	  0xffffU
#define PMEVTYPER_EL2	  (1U << 27)
#define PMEVTYPER_NOT_EL0 (1U << 30)
#define PMEVTYPER_NOT_EL1 (1U << 31)

#define PMUSERENR_CR (1U << 2) /* EL0 reads the cycle counter */
#define PMUSERENR_ER (1U << 3) /* and the event counters */

#define PMUV3_CYCLE_COUNTER 31
#define PMUV3_NR_COUNTERS   32

#define PMUV3_INST_RETIRED 0x08
#define PMUV3_CPU_CYCLES   0x11

/* Each counter has registers of its own. Selecting one through PMSELR would need an ISB. */
/* clang-format off */
#define FOR_EVENT_COUNTERS(CASE)                                                \
	CASE(0)  CASE(1)  CASE(2)  CASE(3)  CASE(4)  CASE(5)  CASE(6)  CASE(7)  \
	CASE(8)  CASE(9)  CASE(10) CASE(11) CASE(12) CASE(13) CASE(14) CASE(15) \
	CASE(16) CASE(17) CASE(18) CASE(19) CASE(20) CASE(21) CASE(22) CASE(23) \
	CASE(24) CASE(25) CASE(26) CASE(27) CASE(28) CASE(29) CASE(30)
/* clang-format on */

#define CASE_READ(n) \
	case n:      \
		return pmuv3_read(pmevcntr##n##_el0);

PERF_INLINE u64 pmuv3_read_counter(unsigned int counter)
{
	switch (counter) {
		FOR_EVENT_COUNTERS(CASE_READ)
	case PMUV3_CYCLE_COUNTER:
		return pmuv3_read(pmccntr_el0);
	default:
		__builtin_unreachable();
	}
}

#define CASE_PROGRAM(n)                                \
	case n:                                        \
		pmuv3_write(pmevtyper##n##_el0, type); \
		pmuv3_write(pmevcntr##n##_el0, value); \
		return;

/* The counter is not counting. A 32-bit one ignores the top half of @value. */
PERF_INLINE void pmuv3_program_counter(unsigned int counter, u32 type, u64 value)
{
	switch (counter) {
		FOR_EVENT_COUNTERS(CASE_PROGRAM)
	case PMUV3_CYCLE_COUNTER:
		pmuv3_write(pmccfiltr_el0, type & ~PMEVTYPER_EVENT);
		pmuv3_write(pmccntr_el0, value);
		return;
	default:
		__builtin_unreachable();
	}
}

PERF_INLINE void pmuv3_enable_counters(u32 counters)
{
	pmuv3_isb(); /* or a counter may start before its type and value are in force */
	pmuv3_write(pmcntenset_el0, counters);
}

/* Their overflows are forgotten, so that none reaches a counter's next owner. */
PERF_INLINE void pmuv3_disable_counters(u32 counters)
{
	pmuv3_write(pmcntenclr_el0, counters);
	pmuv3_isb(); /* or a counter may still move, and overflow again */
	pmuv3_write(pmovsclr_el0, counters);
}

/* @pmcr is the register's value while the PMU runs. */
PERF_INLINE void pmuv3_pause(u32 pmcr)
{
	pmuv3_write(pmcr_el0, pmcr & ~PMCR_E);
	pmuv3_isb(); /* or the counters may still move while they are read */
}

PERF_INLINE void pmuv3_resume(u32 pmcr)
{
	pmuv3_isb(); /* or a counter may go on before its new value is in force */
	pmuv3_write(pmcr_el0, pmcr);
}
