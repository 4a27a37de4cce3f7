// SPDX-License-Identifier: MIT
/*
 * rdpmc: reads a counter from EL0, with no system call.
 *
 * It needs "echo 1 > /proc/sys/kernel/perf_user_access". The metadata page says which hardware
 * counter holds the event now, and what to add to it. The kernel changes both when it moves the
 * event, so the reader tries again whenever the page's sequence count has changed under it.
 */
#include "sample.h"

#define CONFIG1_RDPMC	    2
#define CYCLE_COUNTER_INDEX 32

#define barrier() __asm__ volatile("" : : : "memory")

#define READ_REGISTER(name)                                      \
	({                                                       \
		uint64_t value;                                  \
		__asm__ volatile("mrs %0, " name : "=r"(value)); \
		value;                                           \
	})

/* The register's name is part of the instruction, so each counter needs an instruction. */
#define COUNTER(n)    \
	case (n) + 1: \
		return READ_REGISTER("pmevcntr" #n "_el0")

static uint64_t read_hardware(uint32_t index)
{
	switch (index) {
		COUNTER(0);
		COUNTER(1);
		COUNTER(2);
		COUNTER(3);
		COUNTER(4);
		COUNTER(5);
	case CYCLE_COUNTER_INDEX:
		return READ_REGISTER("pmccntr_el0");
	default:
		errx(1, "this sample knows only six event counters");
	}
}

static uint64_t read_from_el0(const volatile struct perf_event_mmap_page *page)
{
	uint32_t sequence, index;
	uint64_t count;

	do {
		sequence = page->lock;
		barrier();
		index = page->index;
		count = page->offset;
		/* With index 0 the event is off the PMU, and the offset is its whole count. */
		if (index) {
			int unused_bits = 64 - page->pmc_width;

			count += (int64_t)(read_hardware(index) << unused_bits) >> unused_bits;
		}
		barrier();
	} while (page->lock != sequence);
	return count;
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.config1 = CONFIG1_RDPMC,
		.exclude_kernel = 1,
	};
	const struct perf_event_mmap_page *page = map_event(open_event(&attr, 0, -1), 0);

	if (!page->cap_user_rdpmc || !page->index)
		errx(1, "no access: write 1 to /proc/sys/kernel/perf_user_access");

	for (uint64_t instructions = 100; instructions <= 1000000; instructions *= 100) {
		uint64_t before = read_from_el0(page), after;

		spin(instructions / 2);
		after = read_from_el0(page);
		printf("a loop of %7lu instructions, and one read: %7lu\n", instructions,
		       after - before);
	}
	return 0;
}
