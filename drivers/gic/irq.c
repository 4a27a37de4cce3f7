// SPDX-License-Identifier: MIT
/* Interrupts: who handles which, and the path from the exception to the handler. */
#include <asm/memory.h>
#include <tally/errno.h>
#include <tally/irq.h>
#include <tally/perf.h>
#include <tally/printk.h>
#include <tally/smp.h>
#include <tally/time.h>
#include <tally/tracepoints.h>

#include "gic.h"

#define IRQ_TYPE_SPI   0
#define IRQ_TYPE_PPI   1
#define IRQ_FLAGS_EDGE 3
#define GICC_IAR_IRQ   0x3ff

static const struct gic *gic;
static void __iomem *distributor;
static void __iomem *private_registers[NR_CPUS];
static u32 cells_per_irq;

/* Written only while the interrupt is masked. */
static struct irq_action {
	irq_handler_t *handler;
	const char *name;
} actions[GIC_MAX_IRQS];

static bool handling[NR_CPUS];

bool in_interrupt(void)
{
	return handling[cpu_id()];
}

void irq_overhead_end(u64 started_at)
{
	u64 now = ktime_get();

	timers_hold(now + (now - started_at));
	perf_hook_interrupt_overhead(now - started_at);
}

/* Apart, so that an interrupt that nobody traces need not save registers for these calls. */
static __noinline void run_traced(unsigned int irq, struct pt_regs *regs)
{
	u64 started_at = ktime_get();

	trace_irq_handler_entry(irq, actions[irq].name);
	actions[irq].handler(regs);
	trace_irq_handler_exit(irq);
	irq_overhead_end(started_at); /* with the handler: little else is then left out */
}

static __always_inline void run_handler(unsigned int irq, struct pt_regs *regs)
{
	if (IS_ENABLED(CONFIG_DEBUG_LOCKS))
		handling[cpu_id()] = true;
	if (unlikely(trace_irq_handler_entry_enabled() || trace_irq_handler_exit_enabled()))
		run_traced(irq, regs);
	else
		actions[irq].handler(regs);
	if (IS_ENABLED(CONFIG_DEBUG_LOCKS))
		handling[cpu_id()] = false;
}

static __noinline void dispatch_v2(struct pt_regs *regs)
{
	u32 token = mmio_read32(gic_v2_cpu_interface + GICC_IAR);

	if (unlikely((token & GICC_IAR_IRQ) >= GIC_MAX_IRQS))
		return;
	run_handler(token & GICC_IAR_IRQ, regs);
	mmio_write32(gic_v2_cpu_interface + GICC_EOIR, token);
}

void irq_dispatch(struct pt_regs *regs)
{
	unsigned long irq;

	if (gic_v2_cpu_interface)
		return dispatch_v2(regs);

	irq = read_sysreg(icc_iar1_el1);
	if (unlikely(irq >= GIC_MAX_IRQS))
		return;
	dsb(sy); /* the acknowledgement takes effect before the handler looks at its device */
	run_handler(irq, regs);
	write_sysreg(irq, icc_eoir1_el1); /* the exception return synchronises it */
}

static void set_trigger(unsigned int irq, bool edge)
{
	void __iomem *config = distributor + GICD_ICFGR + irq / 16 * 4UL;
	u32 edge_bit = 2U << irq % 16 * 2;

	mmio_write32(config, (mmio_read32(config) & ~edge_bit) | (edge ? edge_bit : 0));
}

int irq_request(fdt_node_t node, unsigned int index, irq_handler_t *handler, const char *name)
{
	u32 cells[3];
	unsigned int irq;

	for (unsigned int i = 0; i < ARRAY_SIZE(cells); i++) {
		if (!fdt_cell(node, "interrupts", index * cells_per_irq + i, &cells[i]))
			return -ENOENT;
	}

	if (cells[0] == IRQ_TYPE_PPI && cells[1] < GIC_FIRST_SPI - GIC_FIRST_PPI) {
		irq = GIC_FIRST_PPI + cells[1];
	} else if (cells[0] == IRQ_TYPE_SPI &&
		   cells[1] < min(gic_nr_spis(distributor), GIC_MAX_IRQS - GIC_FIRST_SPI + 0U)) {
		irq = GIC_FIRST_SPI + cells[1];
		set_trigger(irq, cells[2] & IRQ_FLAGS_EDGE);
	} else {
		return -ENOENT;
	}
	if (actions[irq].handler)
		return -EBUSY;
	actions[irq] = (struct irq_action){ handler, name };
	return irq;
}

void irq_enable(unsigned int irq)
{
	void __iomem *registers = irq < GIC_FIRST_SPI ? private_registers[cpu_id()] : distributor;

	if (irq >= GIC_FIRST_SPI)
		gic->route(irq);
	dsb(ishst); /* the handler is in place first */
	mmio_write32(registers + GICD_ISENABLER + irq / 32 * 4UL, BIT(irq % 32));
}

void irq_send_ipi(unsigned int cpu)
{
	dsb(ishst); /* what the interrupt announces is visible first */
	gic->send_ipi(cpu);
}

void __iomem *gic_map(fdt_node_t node, unsigned int index, size_t *size)
{
	struct phys_range range;

	if (!fdt_reg(node, index, &range) || range.end - range.start < PAGE_SIZE)
		boot_fail("device tree: the interrupt controller lacks its registers");
	if (size)
		*size = range.end - range.start;
	return ioremap(range);
}

void gic_reset_irqs(void __iomem *registers, unsigned int first, unsigned int count)
{
	for (unsigned int irq = first; irq < first + count; irq += 32) {
		mmio_write32(registers + GICD_ICENABLER + irq / 8, ~0U);
		mmio_write32(registers + GICD_ICACTIVER + irq / 8, ~0U);
	}
	for (unsigned int irq = first; irq < first + count; irq += 4)
		mmio_write32(registers + GICD_IPRIORITYR + irq, GIC_PRIORITIES);
}

void irq_init_cpu(void)
{
	private_registers[cpu_id()] = gic->init_cpu();
	irq_enable(GIC_IPI);
}

static fdt_node_t find_controller(const struct gic *candidate)
{
	fdt_node_t node = FDT_NONE;

	for (const char *const *name = candidate->compatible; *name && node == FDT_NONE; name++)
		node = fdt_find_compatible(FDT_NONE, *name);
	gic = candidate;
	return node;
}

void irq_init(void)
{
	fdt_node_t node = find_controller(&gic_v3);

	if (node == FDT_NONE)
		node = find_controller(&gic_v2);
	if (node == FDT_NONE)
		boot_fail("device tree: no interrupt controller (GICv2 or GICv3)");
	if (!fdt_cell(node, "#interrupt-cells", 0, &cells_per_irq) || cells_per_irq < 3)
		boot_fail("device tree: the interrupt controller has too few #interrupt-cells");

	distributor = gic_map(node, 0, NULL);
	gic->init(node, distributor);
	actions[GIC_IPI] = (struct irq_action){ smp_interrupt, "IPI" };
	irq_init_cpu();
}
