// SPDX-License-Identifier: MIT
/*
 * Finds stuck CPUs. A CPU is making progress while it is idle, runs user code or offers to
 * reschedule. Each tick looks at every CPU, so one that has masked its interrupts is found too;
 * for that, idle CPUs keep ticking.
 * Time is counted in the watcher's own ticks, which stand still when an emulator is not running.
 */
#include <asm/regs.h>
#include <tally/printk.h>
#include <tally/smp.h>

#include "sched/sched.h"

#define STUCK_SECONDS 20

static unsigned long progress[NR_CPUS];

static struct watch {
	unsigned long progress, ticks;
} watches[NR_CPUS][NR_CPUS]; /* by watcher, then by watched */

void watchdog_touch(void)
{
	WRITE_ONCE(progress[cpu_id()], progress[cpu_id()] + 1);
}

void watchdog_tick(struct pt_regs *regs)
{
	if (user_mode(regs))
		watchdog_touch();
	for_each_cpu(cpu) {
		struct watch *watch = &watches[cpu_id()][cpu];
		unsigned long seen = READ_ONCE(progress[cpu]);

		if (seen != watch->progress || !READ_ONCE(run_queues[cpu].nr_runnable))
			*watch = (struct watch){ .progress = seen };
		else if (++watch->ticks * TICK > (STUCK_SECONDS + (cpu != cpu_id())) * NSEC_PER_SEC)
			die(regs, "CPU %u has been stuck in the kernel for %d seconds", cpu,
			    STUCK_SECONDS);
	}
}
