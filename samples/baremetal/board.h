/* SPDX-License-Identifier: MIT */
/* What the three files of the example share. */
#pragma once

#include <perf/hooks.h>
#include <perf/pmuv3.h>

struct pt_regs {
	u64 pc;
};

/* start.S */
_Noreturn void power_off(void);
void spin(u64 turns);
extern const char spin_end[];

/* port.c */
extern struct perf_task the_task;
