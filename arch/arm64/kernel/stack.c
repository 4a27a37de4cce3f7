// SPDX-License-Identifier: MIT
/*
 * Kernel stacks. Each is the upper half of a slot whose lower half stays unmapped, so an overflow
 * faults. Unmapping one costs a TLB flush on every CPU, so each CPU keeps a few for reuse.
 *
 * Locking: slots_lock covers the bitmap; a cache is its CPU's, with interrupts off.
 */
#include <asm/memory.h>
#include <tally/page.h>
#include <tally/smp.h>
#include <tally/task.h>

#define SLOT_SIZE     (2 * STACK_SIZE)
#define NR_SLOTS      PID_MAX
#define CACHED_STACKS 2

static unsigned long used_slots[NR_SLOTS / 64];
static spinlock_t slots_lock;

static struct stack_cache {
	unsigned int count;
	void *tops[CACHED_STACKS];
} __cacheline_aligned caches[NR_CPUS];

/* Returns the top of the slot, or 0. */
static unsigned long claim_slot(void)
{
	guard(spinlock_irqsave)(&slots_lock);
	for (unsigned long word = 0; word < ARRAY_SIZE(used_slots); word++) {
		for_each_bit(bit, ~used_slots[word]) {
			used_slots[word] |= BIT(bit);
			return STACKS_BASE + (word * 64 + bit + 1) * SLOT_SIZE;
		}
	}
	return 0;
}

static void release_slot(unsigned long top)
{
	unsigned long slot = (top - STACKS_BASE) / SLOT_SIZE - 1;

	for (unsigned long address = top - STACK_SIZE; address < top; address += PAGE_SIZE)
		page_free(kernel_unmap_page(address));

	guard(spinlock_irqsave)(&slots_lock);
	used_slots[slot / 64] &= ~BIT(slot % 64);
}

static void *take_cached(void)
{
	guard(irqsave)();
	struct stack_cache *cache = &caches[cpu_id()];

	return cache->count ? cache->tops[--cache->count] : NULL;
}

void *stack_alloc(void)
{
	void *cached = take_cached();
	unsigned long top;

	if (cached)
		return cached;
	top = claim_slot();
	if (!top)
		return NULL;

	for (unsigned long address = top - STACK_SIZE; address < top; address += PAGE_SIZE) {
		void *page = page_alloc();

		if (!page || kernel_map_page(address, page)) {
			page_free(page);
			release_slot(top);
			return NULL;
		}
	}
	return (void *)top;
}

void stack_free(void *top)
{
	guard(irqsave)();
	struct stack_cache *cache = &caches[cpu_id()];

	if (cache->count < CACHED_STACKS)
		cache->tops[cache->count++] = top;
	else
		release_slot((unsigned long)top);
}

static void drain_this_cpu(void *unused)
{
	void *top;

	while ((top = take_cached()))
		release_slot((unsigned long)top);
}

void stack_drain(void)
{
	smp_call_all(drain_this_cpu, NULL);
}
