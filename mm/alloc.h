/* SPDX-License-Identifier: MIT */
/* What the allocators share with each other and with the rest of mm/. */
#pragma once

#include <tally/page.h>
#include <tally/slab.h>

/*
 * As memory runs out, its consumers are turned away in this order, so that a full file system or a
 * fork bomb leaves running programs room to react, and they leave the kernel room to end them.
 * Each value is how many times the reserve must still be free.
 */
enum consumer {
	FOR_FILE_DATA = 3,
	FOR_FORK = 2,
	FOR_PAGE_FAULT = 1,
};

bool memory_available(enum consumer consumer);

/* Gives this CPU's pages back to the pool. Interrupts are off. */
void page_drain_cpu(void);

struct seq_file;

void slab_init(void);
int slab_show(struct seq_file *seq, void *unused);

void vmalloc_init(void);
void *vmalloc(size_t size);
void vfree(const void *address);
void *vmalloc_to_page(const void *address);

static inline bool is_vmalloc(const void *address)
{
	return (unsigned long)address >= VMAP_BASE;
}

/* CONFIG_DEBUG_MEMORY. A free block keeps its first word for the free list. */
#define GUARD_BYTES (IS_ENABLED(CONFIG_DEBUG_MEMORY) ? 16 : 0)

void poison_block(void *block, size_t capacity);
void check_poison(const void *block, size_t capacity);
void guard_object(void *object, size_t size, size_t capacity, u8 site);
/* Returns the object's site. */
u8 check_guard(const void *object, size_t capacity);

/* Count a block for the code at @caller, and take it off again. */
u8 site_get(const void *caller);
void site_put(u8 number);

/* CONFIG_FAIL_ALLOCATION. */
bool fail_nth_is_due(void);

static inline bool allocation_must_fail(void)
{
	return IS_ENABLED(CONFIG_FAIL_ALLOCATION) && fail_nth_is_due();
}

/* Free pages and free objects are chained through their first word. */
struct free_list {
	void *first;
	unsigned long count;
};

static inline void free_list_push(struct free_list *list, void *block)
{
	*(void **)block = list->first;
	list->first = block;
	list->count++;
}

static inline void *free_list_pop(struct free_list *list)
{
	void *block = list->first;

	list->first = *(void **)block;
	list->count--;
	return block;
}
