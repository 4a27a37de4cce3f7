/* SPDX-License-Identifier: MIT */
/*
 * What the exception entry calls with CONFIG_HW_BREAKPOINTS, while interrupts are still masked.
 *
 * A task that steps over a breakpoint has PSTATE_I set in its frame, which it can get no other
 * way. It returns to user space without rescheduling or taking signals.
 */
#pragma once

#include <asm/regs.h>

/* A breakpoint or a watchpoint trapped at EL0. Begins a step, or adds to the one under way. */
void breakpoint_trap(struct pt_regs *regs, unsigned long esr, unsigned long far);

/* A stepping task took any other exception, which is then handled as usual. */
void breakpoint_end_step(struct pt_regs *regs, unsigned long esr);
