// SPDX-License-Identifier: MIT
/*
 * The PL011 UART as the console. Output is polled; input comes by interrupt. The firmware has
 * chosen the baud rate.
 *
 * Locking: output_lock keeps writers apart. Only the interrupt's CPU reads.
 */
#include <asm/io.h>
#include <asm/memory.h>
#include <tally/console.h>
#include <tally/irq.h>
#include <tally/printk.h>
#include <tally/spinlock.h>
#include <tally/tty.h>

#define UART_DATA	   0x00
#define UART_FLAGS	   0x18
#define UART_FLAG_RX_EMPTY BIT(4)
#define UART_FLAG_TX_FULL  BIT(5)
#define UART_CONTROL	   0x30
#define UART_CONTROL_ON	   (BIT(0) | BIT(8) | BIT(9))
#define UART_IRQ_MASK	   0x38
#define UART_IRQ_RX	   (BIT(4) | BIT(6)) /* the FIFO is filling, or has been left waiting */

/* Where QEMU's virt board has its UART. Used only to say that the device tree is unusable. */
#define LAST_RESORT_UART 0x09000000

static fdt_node_t node;
static void __iomem *uart;
static spinlock_t output_lock;
static bool taken_over;

static void send(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		while (mmio_read32(uart + UART_FLAGS) & UART_FLAG_TX_FULL)
			cpu_relax();
		mmio_write32(uart + UART_DATA, (u8)bytes[i]);
	}
}

void console_write(const char *bytes, size_t size)
{
	if (unlikely(taken_over))
		return send(bytes, size);

	guard(spinlock_irqsave)(&output_lock);
	send(bytes, size);
}

/* For the last words: the lock's holder may have been stopped. */
void console_take_over(void)
{
	taken_over = true;
	if (!uart)
		uart = ioremap(
			(struct phys_range){ LAST_RESORT_UART, LAST_RESORT_UART + PAGE_SIZE });
}

void console_resume_input(void)
{
	mmio_write32(uart + UART_IRQ_MASK, UART_IRQ_RX);
}

static void pl011_interrupt(struct pt_regs *regs)
{
	while (!(mmio_read32(uart + UART_FLAGS) & UART_FLAG_RX_EMPTY)) {
		if (!tty_can_receive()) {
			/* Ask again once masked, or this could undo a console_resume_input(). */
			mmio_write32(uart + UART_IRQ_MASK, 0);
			dsb(sy);
			if (!tty_can_receive())
				return;
			console_resume_input();
		}
		tty_receive(mmio_read32(uart + UART_DATA));
	}
}

void console_init_input(void)
{
	int irq = irq_request(node, 0, pl011_interrupt, "uart-pl011");

	if (irq < 0)
		boot_fail("device tree: the console has no interrupt");
	console_resume_input();
	irq_enable(irq);
}

void console_init(void)
{
	struct phys_range range;

	node = fdt_find_path(fdt_string(fdt_find_path("/chosen"), "stdout-path") ?: "/");
	if (!fdt_is_compatible(node, "arm,pl011"))
		node = fdt_find_compatible(FDT_NONE, "arm,pl011");
	if (!fdt_reg(node, 0, &range) || range.end - range.start <= UART_IRQ_MASK)
		boot_fail("device tree: no console (PL011)");

	uart = ioremap(range);
	mmio_write32(uart + UART_IRQ_MASK, 0);
	mmio_write32(uart + UART_CONTROL, mmio_read32(uart + UART_CONTROL) | UART_CONTROL_ON);
}
