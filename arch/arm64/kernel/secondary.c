// SPDX-License-Identifier: MIT
/* Starts the other CPUs, one at a time, so that those that start have consecutive numbers. */
#include <asm/boot.h>
#include <tally/irq.h>
#include <tally/power.h>
#include <tally/printk.h>
#include <tally/sched.h>
#include <tally/smp.h>

#define MPIDR_AFFINITY	 0xff00ffffffULL
#define START_TIME_LIMIT (60 * NSEC_PER_SEC)

/* What head.S loads once the new CPU's MMU is on. */
struct cpu_start {
	void *stack;
	struct task *idle;
	unsigned long cpu;
};

void secondary_start(void)
{
	cpu_init();
	irq_init_cpu();
	counter_init_cpu();
	sched_init_cpu();
	store_release(&nr_cpus, cpu_id() + 1);
	sched_idle();
}

static void start_cpu(u64 mpidr)
{
	unsigned int cpu = nr_cpus;
	struct cpu_start start = { stack_alloc(), &idle_tasks[cpu], cpu };
	u64 deadline = ktime_get() + START_TIME_LIMIT;
	int error;

	if (!start.stack)
		boot_fail("out of memory");
	dsb(ishst); /* the new CPU reads @start */
	error = psci_cpu_on(mpidr, image_to_phys(secondary_entry), &start);
	if (error) {
		printk("CPU %#llx does not start: PSCI error %d\n", mpidr, error);
		stack_free(start.stack);
		return;
	}
	while (load_acquire(&nr_cpus) == cpu) {
		if (ktime_get() > deadline)
			boot_fail("CPU %#llx was started, but did not arrive", mpidr);
		cpu_relax();
	}
}

void smp_boot(void)
{
	fdt_node_t node = fdt_first_child(fdt_find_path("/cpus"));
	u64 mpidr;

	for (; node != FDT_NONE && nr_cpus < NR_CPUS; node = fdt_next_sibling(node)) {
		if (fdt_string_is(node, "enable-method", "psci") && fdt_is_enabled(node) &&
		    fdt_number(node, "reg", &mpidr) &&
		    mpidr != (cpu_info[0].mpidr & MPIDR_AFFINITY))
			start_cpu(mpidr);
	}
}
