// SPDX-License-Identifier: MIT
/* The firmware's Power State Coordination Interface, version 0.2 or later. */
#include <asm/cpu.h>
#include <tally/fdt.h>
#include <tally/power.h>
#include <tally/printk.h>

#define PSCI_CPU_ON	  0xc4000003
#define PSCI_SYSTEM_OFF	  0x84000008
#define PSCI_SYSTEM_RESET 0x84000009

#define SMCCC_CLOBBERS                                                                       \
	"x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", \
		"x17", "memory"

static bool use_smc;

static long psci_call(unsigned long function, unsigned long a, unsigned long b, unsigned long c)
{
	register unsigned long x0 __asm__("x0") = function;
	register unsigned long x1 __asm__("x1") = a;
	register unsigned long x2 __asm__("x2") = b;
	register unsigned long x3 __asm__("x3") = c;

	if (use_smc)
		__asm__ volatile("smc #0"
				 : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)
				 :
				 : SMCCC_CLOBBERS);
	else
		__asm__ volatile("hvc #0"
				 : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)
				 :
				 : SMCCC_CLOBBERS);
	return x0;
}

int psci_cpu_on(u64 mpidr, phys_addr_t entry, void *argument)
{
	return psci_call(PSCI_CPU_ON, mpidr, entry, (unsigned long)argument);
}

static void __noreturn stop_machine(unsigned long function)
{
	local_irq_disable();
	psci_call(function, 0, 0, 0);
	for (;;)
		wait_for_interrupt();
}

void machine_power_off(void)
{
	stop_machine(PSCI_SYSTEM_OFF);
}

void machine_restart(void)
{
	stop_machine(PSCI_SYSTEM_RESET);
}

void psci_assume(bool started_at_el2)
{
	use_smc = started_at_el2; /* the firmware is one level above where we started */
}

void psci_init(void)
{
	fdt_node_t node = fdt_find_compatible(FDT_NONE, "arm,psci-0.2");

	if (node == FDT_NONE)
		node = fdt_find_compatible(FDT_NONE, "arm,psci-1.0");
	if (node == FDT_NONE)
		boot_fail("device tree: no PSCI");
	if (!fdt_string_is(node, "method", "smc") && !fdt_string_is(node, "method", "hvc"))
		boot_fail("device tree: PSCI's method is neither smc nor hvc");
	use_smc = fdt_string_is(node, "method", "smc");
}
