// SPDX-License-Identifier: MIT
/*
 * Allocations of more than a page: single pages, mapped side by side with an unmapped one behind.
 * It is an address space like a process's, with the same tree of areas and the same page tables.
 *
 * Locking: vmalloc_lock guards both. It is dropped between pages, to let interrupts in.
 */
#include "alloc.h"
#include "area_tree.h"

#include <tally/printk.h>
#include <tally/spinlock.h>

static spinlock_t vmalloc_lock;
static struct vm_area *areas;
static struct pgtable table;

void vmalloc_init(void)
{
	pgtable_init_kernel(&table);
}

static bool reserve_addresses(struct vm_area *area, size_t size)
{
	guard(spinlock_irqsave)(&vmalloc_lock);
	area->start = area_tree_find_gap(areas, size + PAGE_SIZE, VMAP_BASE, VMAP_END);
	area->end = area->start + size + PAGE_SIZE;
	if (area->start)
		area_tree_insert(&areas, area);
	return area->start;
}

static bool add_page(unsigned long address)
{
	void *page = page_alloc();

	if (!page)
		return false;
	guard(spinlock_irqsave)(&vmalloc_lock);
	if (!pgtable_map(&table, address, page, MAP_PAGE_READ | MAP_PAGE_WRITE | MAP_PAGE_OWNED))
		return true;
	page_free(page);
	return false;
}

void *vmalloc(size_t size)
{
	struct vm_area *area;

	/* A hopeless request must not starve the others while it finds that out. */
	if (size / PAGE_SIZE >= nr_free_pages())
		return NULL;
	area = kmalloc(sizeof(*area));
	if (!area || !reserve_addresses(area, PAGE_ALIGN(size))) {
		kfree(area);
		return NULL;
	}
	for (size_t done = 0; done < size; done += PAGE_SIZE) {
		if (!add_page(area->start + done)) {
			vfree((void *)area->start);
			return NULL;
		}
	}
	return (void *)area->start;
}

void vfree(const void *address)
{
	struct vm_area *area;

	scoped_guard(spinlock_irqsave, &vmalloc_lock) {
		area = area_tree_find(areas, (unsigned long)address);
		BUG_ON(!area || area->start != (unsigned long)address);
		pgtable_unmap(&table, area->start, area->end);
		area_tree_remove(&areas, area);
	}
	kfree(area);
}

void *vmalloc_to_page(const void *address)
{
	unsigned int flags;

	guard(spinlock_irqsave)(&vmalloc_lock);
	return pgtable_lookup(&table, (unsigned long)address, &flags);
}
