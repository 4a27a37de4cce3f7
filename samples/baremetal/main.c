// SPDX-License-Identifier: MIT
/*
 * The perf core and the PMUv3 driver without the rest of Tally: counts a loop, and samples it.
 *
 *	make baremetal && scripts/tally boot --icount --gic 2 --kernel build/samples/baremetal.elf
 *
 * The addresses are those of QEMU's virt board with a GICv2.
 */
#include "board.h"

#define REGISTER(address) (*(volatile u32 *)(address))

#define UART_DATA	     REGISTER(0x09000000)
#define GIC_DISTRIBUTOR_ON   REGISTER(0x08000000)
#define GIC_ENABLE	     REGISTER(0x08000100)
#define GIC_CPU_ON	     REGISTER(0x08010000)
#define GIC_PRIORITY_MASK    REGISTER(0x08010004)
#define GIC_ACKNOWLEDGE	     REGISTER(0x0801000c)
#define GIC_END_OF_INTERRUPT REGISTER(0x08010010)

#define PMU_INTERRUPT 23

#define TURNS  5000000
#define PERIOD 100000

struct sample {
	struct perf_event_header header;
	u64 ip;
};

static void print(const char *text)
{
	while (*text)
		UART_DATA = *text++;
}

static void report(const char *what, u64 number)
{
	char digits[22] = { [20] = '\n' }, *first = &digits[20];

	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	print(what);
	print(first);
}

static void insist(bool condition, const char *otherwise)
{
	if (condition)
		return;
	print(otherwise);
	power_off();
}

void fault(void)
{
	insist(false, "an unexpected fault\n");
}

void interrupt(struct pt_regs *regs)
{
	u32 number = GIC_ACKNOWLEDGE;

	if (number == PMU_INTERRUPT)
		perf_pmu_interrupt(regs);
	GIC_END_OF_INTERRUPT = number;
}

static struct perf_event *open_instructions(u64 period)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP,
		.disabled = 1,
	};
	const struct perf_request request = { .attr = &attr,
					      .task = &the_task,
					      .cpu = PERF_ANY_CPU };
	struct perf_event *event;

	insist(!perf_event_open(&request, &event), "no instruction counter: QEMU needs -icount\n");
	return event;
}

static u64 measure(struct perf_event *event, u64 turns)
{
	u64 count;

	perf_event_reset(event, false);
	perf_event_enable(event, false);
	spin(turns);
	perf_event_disable(event, false);
	perf_event_read(event, &count, sizeof(count));
	return count;
}

static void count(void)
{
	struct perf_event *event = open_instructions(0);
	u64 overhead = measure(event, 1);

	report("instructions in the loop: ", measure(event, 1 + TURNS) - overhead);
	perf_event_close(event);
}

/* The samples fit in the ring's one page, so this reader needs no tail. */
static void sample(void)
{
	struct perf_event *event = open_instructions(PERIOD);
	const struct perf_event_mmap_page *page;
	const struct sample *samples;
	u64 total, in_loop = 0;

	insist(!perf_event_map(event, 1, false), "no memory for the ring\n");
	page = perf_event_page(event, 0);
	samples = perf_event_page(event, 1);
	measure(event, TURNS);

	total = perf_load_acquire(page->data_head) / sizeof(*samples);
	for (u64 i = 0; i < total; i++)
		in_loop += samples[i].ip >= (u64)spin && samples[i].ip < (u64)spin_end;
	report("samples: ", total);
	report("samples in the loop: ", in_loop);
	perf_event_unmap(event);
	perf_event_close(event);
}

int main(void)
{
	perf_init(1);
	insist(pmuv3_probe(true), "no PMU\n");

	GIC_ENABLE = 1U << PMU_INTERRUPT;
	GIC_PRIORITY_MASK = 0xff;
	GIC_DISTRIBUTOR_ON = 1;
	GIC_CPU_ON = 1;
	asm volatile("msr daifclr, #2" : : : "memory");

	count();
	sample();
	return 0;
}
