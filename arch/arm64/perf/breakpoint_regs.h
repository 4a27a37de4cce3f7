/* SPDX-License-Identifier: MIT */
/* What the breakpoint PMU (breakpoint.c) needs of the debug registers (breakpoint_regs.c). */
#pragma once

#include <perf/pmu.h>

enum debug_bank {
	BREAKPOINTS,
	WATCHPOINTS,
	NR_BANKS,
};

/* @length bytes of user memory within one aligned doubleword, or one instruction. */
struct debug_point {
	unsigned long address;
	u8 length;
	u8 accesses; /* HW_BREAKPOINT_* */
};

/* How many registers of each bank every CPU has. */
extern unsigned int debug_bank_size[NR_BANKS];

enum debug_bank debug_bank_of(const struct debug_point *point);

/* On this CPU, with interrupts masked. Hits go to @member. */
void debug_arm(struct perf_member *member, const struct debug_point *point);
void debug_disarm(struct perf_member *member);
