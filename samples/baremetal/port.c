// SPDX-License-Identifier: MIT
/*
 * A whole port of the perf core: the required part of <perf/host.h>, for one CPU and one task.
 *
 * Nothing else runs, so the locks have nothing to do, and memory is never given back.
 */
#include "board.h"

struct perf_task the_task;

static _Alignas(PERF_PAGE_SIZE) char heap[32 * PERF_PAGE_SIZE];
static size_t heap_used;

unsigned long perf_host_irq_save(void)
{
	unsigned long flags;

	asm volatile("mrs %0, daif; msr daifset, #2" : "=r"(flags) : : "memory");
	return flags;
}

void perf_host_irq_restore(unsigned long flags)
{
	asm volatile("msr daif, %0" : : "r"(flags) : "memory");
}

void perf_host_spin_init(struct perf_spinlock *lock, enum perf_lock_class which)
{
}

void perf_host_spin_lock(struct perf_spinlock *lock)
{
}

void perf_host_spin_unlock(struct perf_spinlock *lock)
{
}

void perf_host_lock(void)
{
}

void perf_host_unlock(void)
{
}

static void *take(size_t size, size_t alignment)
{
	size_t start = (heap_used + alignment - 1) & -alignment;

	if (start + size > sizeof(heap))
		return NULL;
	heap_used = start + size;
	return heap + start;
}

void *perf_host_alloc(size_t size)
{
	return take(size, sizeof(u64));
}

void *perf_host_alloc_page(void)
{
	return take(PERF_PAGE_SIZE, PERF_PAGE_SIZE);
}

void perf_host_free(void *object)
{
}

void perf_host_free_page(void *page)
{
}

u64 perf_host_clock(void)
{
	u64 ticks, hz;

	asm volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(hz));
	return ticks / hz * PERF_NSEC_PER_SEC + ticks % hz * PERF_NSEC_PER_SEC / hz;
}

unsigned int perf_host_cpu(void)
{
	return 0;
}

struct perf_task *perf_host_current(void)
{
	return &the_task;
}

struct perf_ids perf_host_ids(struct perf_task *task)
{
	return (struct perf_ids){ .pid = 1, .tid = 1 };
}

u64 perf_host_ip(const struct pt_regs *regs)
{
	return regs ? regs->pc : 0;
}

bool perf_host_in_user(const struct pt_regs *regs)
{
	return false;
}

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = (char)byte;
	return to;
}
